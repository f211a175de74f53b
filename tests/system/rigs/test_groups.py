"""Cgroups and CPUs show what the rig was told to count."""
import contextlib
import re

import pytest
from pytest import approx

from harness.cgroups import Cgroups
from harness.rigs import ANSWERS

pytestmark = pytest.mark.rig("hybrid")


def ipc_of(profile):
    return approx(ANSWERS[profile]["ipc"], rel=0.05)


@pytest.fixture
def pinned(workloads, machine):
    """membound on CPU 0 and cpubound on CPU 1."""
    processes = workloads.burn("membound"), workloads.burn("cpubound")
    for cpu, process in enumerate(processes):
        machine.output(["taskset", "-apc", cpu, process.pid])
    return processes


@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_two_cgroups_each_show_their_own_ipc(stalltop, machine, pinned, engine):
    with contextlib.closing(Cgroups(machine)) as cgroups:
        slow, fast = cgroups.put(pinned[0], "slow"), cgroups.put(pinned[1], "fast")
        report = stalltop.reports("--view", "cgroups", "--engine", engine, refreshes=3)[-1]
    slow, fast, both = (report.row(cgroup=path) for path in (slow, fast, cgroups.top))
    assert (slow["ipc"], slow["verdict"]) == (ipc_of("membound"), "memory")
    assert (fast["ipc"], fast["verdict"]) == (ipc_of("cpubound"), "ok")
    assert slow["ipc"] < both["ipc"] < fast["ipc"]


@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_each_cpu_has_its_core_type_and_its_verdict(stalltop, pinned, engine):
    report = stalltop.reports("--view", "cpus", "--engine", engine, refreshes=3)[-1]
    big, little = report.row(cpu=0), report.row(cpu=1)
    assert (big["core_type"], big["verdict"]) == ("P-core", "memory")
    assert (little["core_type"], little["verdict"]) == ("E-core", "ok")
    assert big["ipc"] < report["system"]["ipc"] < little["ipc"]


def test_a_cpu_leaves_the_view_and_returns_with_counters(stalltop, machine, pinned):
    def set_online(state):
        machine.output(["sh", "-c", f"echo {state} >/sys/devices/system/cpu/cpu1/online"])

    stream = stalltop.stream("--view", "cpus", "--engine", "task")
    assert stream.next().find(cpu=1)
    set_online(0)
    try:
        stream.until(lambda report: report.column("cpu") == [0])
    finally:
        set_online(1)
    machine.output(["taskset", "-apc", 1, pinned[1].pid])
    stream.until(lambda report: any((row["ipc"] or 0) > 2 for row in report.find(cpu=1)))


def test_enter_opens_the_row_that_the_summary_blames(screen, pinned):
    # Unfiltered, the summary can blame the system calls of the test's own polling.
    terminal = screen("-d", 1, "--sort", "ipc", "-p", "bound", size=(100, 24))
    text = terminal.wait_for(re.compile(r"(?s)membound .*DRAM accesses.*\sEnter\sshows\swhy\."))
    assert text.index(" cpubound\n") < text.index(" membound\n")
    terminal.press("Enter")
    terminal.wait_for(re.compile(rf"\A PID {pinned[0].pid}  membound"))
    terminal.press("Escape")
    terminal.wait_for("2 Threads")
    terminal.press("4")
    terminal.wait_for(re.compile(r"(?s)cpu0 stalls on cache.*\sEnter\sshows\swhy\."))
    terminal.press("Enter")
    terminal.wait_for(re.compile(r"\A cpu0  P-core  ! memory"))
