"""Quotas and too few CPUs, on real processes. Cgroup v2 is tested in a rig."""
import contextlib
import json
import os

import pytest

from harness.cgroups import Cgroups


@pytest.fixture
def cpu(machine):
    with contextlib.closing(Cgroups(machine, "cgroup", "cpu")) as cgroups:
        cgroups.set("limited", "cpu.cfs_quota_us", 2000)
        yield cgroups


def test_a_throttled_process_is_flagged_live_and_in_replay(stalltop, workloads, machine, cpu):
    held = workloads.burn("held")
    cpu.put(held, "limited/below")
    report = stalltop.stream("--flagged", "-p", held.pid).until(
        lambda report: [row["limited_by"] for row in report["rows"]] == ["quota"])
    assert report["summary"]["throttled"] == {"name": "held", "quota_cgroup": f"{cpu.top}/limited"}
    recording = machine.new_path("recording")
    stalltop.output("record", "-n", 1, "-d", 0.8, "-p", held.pid, recording)
    assert "! quota" in stalltop.output("replay", "-b", "--flagged", recording)


def test_stat_follows_a_command_into_its_quota(stalltop, machine, cpu):
    path = machine.new_path("report")
    # It ends once the quota has run out in five periods.
    script = """echo $$ >"$0/cgroup.procs"
        while :; do
            while read -r key count; do
                [ "$key" = nr_throttled ] && [ "$count" -ge 5 ] && exit 0
            done <"$0/cpu.stat"
        done"""
    stalltop.output("stat", "--format", "json", "-o", path, "--", "sh", "-c", script,
                    f"{cpu.directory}/limited")
    report = json.loads(machine.output(["cat", path]))
    assert (report["limited_by"], report["quota_cgroup"]) == ("quota", f"{cpu.top}/limited")
    assert report["advice"][0].endswith(f"to {cpu.directory}/limited/cpu.cfs_quota_us.")


def test_two_programs_on_one_cpu_wait_for_each_other(stalltop, workloads):
    first, second = workloads.burn("first"), workloads.burn("second")
    for process in first, second:
        os.sched_setaffinity(process.pid, {min(os.sched_getaffinity(0))})
    stalltop.stream("-p", first.pid).until(
        lambda report: report.row(pid=first.pid)["limited_by"] == "cpus")
    report = json.loads(stalltop.output("stat", "--format", "json", "-p", first.pid, "-d", 0.8))
    assert report["limited_by"] == "cpus" and report["competing_programs"]
