"""Counts are whole and counted once, whatever the tasks and the other users of the PMU do."""
import signal

import pytest
from pytest import approx

from harness import NOBODY
from harness.rigs import ANSWERS, CYCLES_PER_S

pytestmark = pytest.mark.rig("zen4")

COUNTS = ("--columns", "pid,name,cpu_pct,cycles,ipc,measured_pct")
MEMBOUND_IPC = approx(ANSWERS["membound"]["ipc"], rel=0.02)


def counted_share(reports, pid):
    """Cycles counted, over those that the process's CPU time holds on the rig's clock."""
    rows = [(report.row(pid=pid), report["interval_s"]) for report in reports]
    cpu_s = sum(row["cpu_pct"] / 100 * interval_s for row, interval_s in rows)
    return sum(row["cycles"] for row, _ in rows) / (cpu_s * CYCLES_PER_S)


def has_membound_ipc(pid):
    return lambda report: report.find(pid=pid, ipc=MEMBOUND_IPC)


@pytest.mark.parametrize("pattern", [("workers", "membound", "membound", "membound"),
                                     ("churn", "membound")], ids=lambda pattern: pattern[0])
def test_all_threads_are_counted_once_while_the_main_one_sleeps(stalltop, workloads, pattern):
    process = workloads.tasks(*pattern)
    stream = stalltop.stream(*COUNTS)
    # Under emulation, threads can start faster than groups open, which puts attaching off.
    stream.until(has_membound_ipc(process.pid))
    reports = [stream.next() for _ in range(3)]
    assert counted_share(reports, process.pid) == approx(1, abs=0.15)
    assert reports[-1].row(pid=process.pid)["ipc"] == MEMBOUND_IPC


def test_a_busy_thread_among_300_is_counted_within_1024_descriptors(stalltop, workloads):
    process = workloads.tasks("sleepers", 300)
    stream = stalltop.stream(*COUNTS, "-p", process.pid, under=["prlimit", "--nofile=1024"])
    assert counted_share([stream.next(), stream.next()], process.pid) == approx(1, abs=0.15)

    process.signal(signal.SIGUSR1)
    stream.until(lambda report: report.row(pid=process.pid)["cpu_pct"] > 130
                 and counted_share([report], process.pid) == approx(1, abs=0.15))


def test_scarce_descriptors_go_to_the_busiest_and_the_rest_say_so(stalltop, workloads):
    workloads.crowd(30, 1, 30)
    process = workloads.burn("membound")
    stream = stalltop.stream("-i", under=["prlimit", "--nofile=64"])
    report = stream.until(has_membound_ipc(process.pid))
    assert "no_descriptors" in [row["quality"].get("ipc") for row in report["rows"]]
    assert any("descriptor" in note for note in report["notes"])


def test_a_process_is_still_counted_after_exec(stalltop, workloads, machine):
    process = workloads.tasks("exec", machine.program("burn"), 300, "membound")
    stream = stalltop.stream("-p", process.pid)
    assert stream.next().row(pid=process.pid)["ipc"] == approx(ANSWERS["default"]["ipc"], rel=0.02)
    process.signal(signal.SIGUSR1)
    assert stream.until(has_membound_ipc(process.pid)).row(pid=process.pid)["name"] == "membound"


@pytest.mark.parametrize("options, kernel_mode", [([], True), (["-K"], True),
                                                  (["--user-only"], False)])
def test_kernel_mode_is_counted_unless_left_out(stalltop, workloads, options, kernel_mode):
    process = workloads.burn("syscall")
    reports = stalltop.reports(*COUNTS, *options, refreshes=2)
    share = 1 if kernel_mode else 1 - ANSWERS["syscall"]["kernel"] / 100
    assert reports[0]["kernel_mode"] is kernel_mode
    assert counted_share(reports, process.pid) == approx(share, rel=0.15)


@pytest.mark.rig("icelake", "generic")
def test_a_user_gets_counters_for_their_own_processes_only(stalltop, workloads):
    own, other = workloads.burn("membound", user=NOBODY), workloads.burn("cpubound")
    report = stalltop.report(user=NOBODY)
    assert (report["counters"], report["kernel_mode"]) == ("hardware", False)
    assert report.row(pid=own.pid)["ipc"] == MEMBOUND_IPC
    row = report.row(pid=other.pid)
    assert row["cpu_pct"] > 0
    assert (row["ipc"], row["verdict"], row["quality"]["ipc"]) == (None, None, "denied")


def test_a_user_who_insists_on_kernel_mode_is_told_why_not(stalltop):
    result = stalltop.run("-b", "-n", 1, "-K", user=NOBODY)
    assert (result.returncode, result.stdout) == (1, "")
    assert "kernel" in result.stderr


@pytest.mark.parametrize("held_from_the_start", [False, True])
def test_counters_that_another_tool_holds_come_back(stalltop, workloads, machine,
                                                    held_from_the_start):
    def hold_all_counters():
        holder = workloads.start("sh", "-c", "exec perf stat -a -I 200 -e $0 2>&1",
                                 ",".join(["branches:D"] * 6))
        machine.wait_for(lambda: "branches" in holder.output(), "perf to count")
        return holder

    process = workloads.burn("membound")
    if held_from_the_start:
        holder = hold_all_counters()
    stream = stalltop.stream("-p", process.pid)
    if not held_from_the_start:
        stream.until(has_membound_ipc(process.pid))
        holder = hold_all_counters()

    starved = stream.until(lambda report: report.row(pid=process.pid)["ipc"] is None)
    assert starved.row(pid=process.pid)["quality"]["ipc"] == "not_scheduled"
    holder.stop()
    stream.until(lambda report: report.find(pid=process.pid, ipc=MEMBOUND_IPC, verdict="memory"))


@pytest.mark.rig("scarce")
def test_ipc_survives_with_one_free_counter(stalltop, workloads):
    process = workloads.burn("membound")
    row = stalltop.report().row(pid=process.pid)
    assert row["ipc"] == MEMBOUND_IPC
    assert row["low_ipc"] is True
    # Whatever else found room is right; what did not has a reason.
    for column, heading in ("backend_pct", "backend"), ("llc_miss_pct", "llc-miss-%"):
        if row[column] is None:
            assert row["quality"][column] in ("not_scheduled", "unsupported")
        else:
            assert row[column] == approx(ANSWERS["membound"][heading], abs=2)


@pytest.mark.rig("hybrid")
def test_a_task_is_counted_once_on_either_kind_of_core(stalltop, workloads, machine):
    process = workloads.burn("membound")
    stream = stalltop.stream(*COUNTS, "-p", process.pid)
    for cpu, clock_share in (0, 1), (1, 2 / 3), (0, 1):
        machine.output(["taskset", "-pc", cpu, process.pid])
        report = stream.until(lambda report: counted_share([report], process.pid)
                              == approx(clock_share, rel=0.1))
        assert report.row(pid=process.pid)["ipc"] == MEMBOUND_IPC


def test_rates_are_unmoved_when_the_date_is_set(stalltop, workloads, machine):
    process = workloads.burn("membound")
    stream = stalltop.stream(*COUNTS, "-p", process.pid)
    year = stream.next()["time"][:4]
    machine.output(["date", "--set", "1 year ago"])
    try:
        report = stream.until(lambda report: report["time"][:4] != year)
    finally:
        machine.output(["date", "--set", "1 year"])
    assert 0.9 < report["interval_s"] < machine.patience_s
    assert 0 < report.row(pid=process.pid, ipc=MEMBOUND_IPC)["cpu_pct"] < 120


def test_counting_goes_on_while_a_cpu_leaves_and_returns(stalltop, workloads, machine):
    def set_online(state):
        machine.output(["sh", "-c", f"echo {state} >/sys/devices/system/cpu/cpu1/online"])

    process = workloads.burn("membound", "membound")
    stream = stalltop.stream()
    stream.next()
    set_online(0)
    try:
        report = stream.until(lambda report: report.row(pid=process.pid)["cpu_pct"] < 105)
        assert report.row(pid=process.pid)["ipc"] == MEMBOUND_IPC
    finally:
        set_online(1)
    report = stream.until(lambda report: report.row(pid=process.pid)["cpu_pct"] > 130)
    assert report.row(pid=process.pid)["ipc"] == MEMBOUND_IPC
