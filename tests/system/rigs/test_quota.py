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


def test_of_nested_quotas_the_worst_is_named(stalltop, workloads, machine):
    first, second = workloads.burn("first"), workloads.burn("second")
    machine.output(["sh", "-ec", f"""
        cd /sys/fs/cgroup
        mkdir -p nest/a nest/b
        echo +cpu > cgroup.subtree_control
        echo +cpu > nest/cgroup.subtree_control
        echo 30000 100000 > nest/cpu.max
        for child in a b; do echo 25000 100000 > nest/$child/cpu.max; done
        echo {first.pid} > nest/a/cgroup.procs
        echo {second.pid} > nest/b/cgroup.procs"""])
    flagged = ("--flagged", "--columns", "pid,limited_by,quota_cgroup")
    stalltop.stream(*flagged).until(lambda report: any(
        (row["limited_by"], row["quota_cgroup"]) == ("quota", "/nest") for row in report["rows"]))


def test_a_cgroup_has_its_memory_quota_and_throttling(stalltop, workloads, machine):
    machine.output(["sh", "-ec", """
        cd /sys/fs/cgroup
        echo +cpu +memory > cgroup.subtree_control
        mkdir -p boxed/inner
        echo 20000 100000 > boxed/cpu.max"""])
    member = workloads.start("sh", "-c", 'echo $$ >"$0"; exec "$1" -r 300 boxed',
                             "/sys/fs/cgroup/boxed/inner/cgroup.procs", machine.program("burn"))
    machine.wait_for(lambda: "ready" in member.output(), "the member")
    report = stalltop.report("--view", "cgroups")
    root, boxed, inner = (report.row(cgroup=path) for path in ("/", "/boxed", "/boxed/inner"))
    assert [row["quota_pct"] for row in (root, boxed, inner)] == [None, 20, 20]
    assert boxed["throttled_pct"] > 50 and root["throttled_pct"] == 0
    assert boxed["cgroup_memory_bytes"] >= 4096
    # The memory controller is not enabled below /boxed.
    assert inner["quality"]["cgroup_memory_bytes"] == "unsupported"
