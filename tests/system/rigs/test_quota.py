"""CPU quotas, in a guest, whose cgroups are ours to change."""
import pytest

pytestmark = pytest.mark.rig("zen4")

COLUMNS = ("--columns", "pid,cpu_pct,quota_pct,throttled_pct")


def test_a_process_held_back_by_its_parent_cgroup_is_named(stalltop, workloads, machine):
    held, free = workloads.burn("held"), workloads.burn("free")
    machine.output(["sh", "-ec", f"""
        cd /sys/fs/cgroup
        mkdir -p limited/inner
        echo 20000 100000 > limited/cpu.max
        echo {held.pid} > limited/inner/cgroup.procs"""])
    report = stalltop.stream(*COLUMNS).until(
        lambda report: (report.row(pid=held.pid)["throttled_pct"] or 0) > 50)
    assert report.row(pid=held.pid)["quota_pct"] == 20
    assert any(f"held ({held.pid}) is held back" in note for note in report["notes"])
    assert report.row(pid=free.pid)["quota_pct"] is None
    assert report.row(pid=free.pid)["throttled_pct"] == 0
