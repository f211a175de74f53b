"""The choice of counters on this machine, with or without a PMU. rigs/ has machines of both."""
import pathlib

import pytest

from harness import NOBODY

HARDWARE_COLUMNS = ("ipc", "backend_pct", "llc_miss_pct", "llc_mpki", "llc_misses_per_s")


def test_hardware_counters_are_used_or_their_absence_is_explained(stalltop):
    report = stalltop.report()
    insisted = stalltop.run("-b", "-n", 1, "-d", 0.1, "--counters", "hardware")
    if report["counters"] == "hardware":
        assert insisted.returncode == 0
    else:
        cause = "PMU" if report["counters"] == "software" else "perf"
        assert any(cause in note for note in report["notes"])
        assert (insisted.returncode, insisted.stdout) == (1, "")
        assert cause in insisted.stderr


@pytest.mark.parametrize("counters", ["software", "proc"])
def test_other_counters_give_their_own_figures_and_invent_none(stalltop, workloads, counters):
    faulting, napping = workloads.tasks("churn", "faulting"), workloads.tasks("naps", 1000)
    report = stalltop.report("-i", "--counters", counters)
    assert report["counters"] == counters
    assert report["system"]["ipc"] is None

    row = report.row(pid=faulting.pid)
    assert row["faults_per_s"] > 1000
    assert 0 < row["sys_pct"]
    assert all(row[column] is None for column in HARDWARE_COLUMNS)
    assert not row["low_ipc"]

    row = report.row(pid=napping.pid)
    assert row["faults_per_s"] == 0
    assert 10 < row["switches_per_s"] < 2200


def test_waiting_for_a_cpu_shows(stalltop, workloads, machine):
    rivals = [workloads.burn("rival") for _ in range(3)]
    cpu = pathlib.Path("/proc/self/stat").read_text().split()[38]
    for rival in rivals:
        machine.output(["taskset", "-pc", cpu, rival.pid])
    row = stalltop.report("-d", 1).row(pid=rivals[0].pid)
    assert row["cpu_pct"] < 50 < row["runq_pct"] < 120


def test_a_user_sees_the_processes_of_others_without_their_counters(stalltop, workloads):
    other = workloads.burn("other")
    row = stalltop.report(user=NOBODY).row(pid=other.pid)
    assert row["user"] == "root"
    assert row["cpu_pct"] > 0
    for column in HARDWARE_COLUMNS:
        assert row[column] is None
        assert row["quality"][column] in ("denied", "unsupported")


@pytest.mark.parametrize("owner", [NOBODY, None], ids=["own", "another's"])
def test_a_user_sees_context_switches_although_the_event_reads_zero(stalltop, workloads, owner):
    process = workloads.tasks("naps", 1000, user=owner)
    assert stalltop.report("-i", user=NOBODY).row(pid=process.pid)["switches_per_s"] > 10


def test_a_seccomp_filter_leaves_proc_and_gets_the_blame(stalltop, workloads, machine):
    process = workloads.burn("burn")
    report = stalltop.report(under=[machine.program("without-perf")])
    assert report["counters"] == "proc"
    assert any("seccomp" in note for note in report["notes"])
    row = report.row(pid=process.pid)
    assert row["cpu_pct"] > 0
    assert (row["ipc"], row["quality"]["ipc"]) == (None, "denied")


@pytest.mark.parametrize("counters", ["hardware", "software"])
def test_insisting_on_denied_counters_is_an_error(stalltop, machine, counters):
    result = stalltop.run("-b", "-n", 1, "--counters", counters,
                          under=[machine.program("without-perf")])
    assert (result.returncode, result.stdout) == (1, "")
    assert "seccomp" in result.stderr
