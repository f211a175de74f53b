"""Without the system calls that came after Linux 4.18: pidfds and openat2 among them."""
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import wait_for
from harness.stage import TOP


@pytest.fixture
def old(machine):
    return [machine.program("old-kernel")]


def test_the_wrapper_takes_pidfds_away(old):
    result = subprocess.run([*old, sys.executable, "-c", "import os; os.pidfd_open(os.getpid())"],
                            capture_output=True, text=True)
    assert "Function not implemented" in result.stderr


def test_a_busy_process_is_measured(stalltop, workloads, old):
    busy = workloads.burn("burn")
    assert stalltop.report("-p", busy.pid, under=old).row(pid=busy.pid)["cpu_pct"] > 0


def test_a_signal_is_sent(screen, workloads, old):
    victim = workloads.start("sleep", 3600)
    terminal = screen("-d", 3600, "-p", victim.pid, under=old)
    terminal.wait_for(f"{victim.pid} ")
    terminal.press("k", "Enter")
    assert victim.wait() == -signal.SIGTERM


def test_stat_ends_with_the_process_that_it_follows(stalltop, workloads, old):
    target = workloads.start("sleep", 3600)
    watcher = workloads.start(*old, stalltop.path, "stat", "-p", target.pid, "-d", 3000)
    wait_for(lambda: "poll" in Path(f"/proc/{watcher.pid}/wchan").read_text(), "stat to wait")
    target.stop()
    assert watcher.wait() == 0


def test_functions_are_named(machine, stalltop, workloads, old):
    program = machine.new_path("hotspot")
    machine.output(["cc", "-O1", "-pthread", TOP / "tests/workloads/hotspot.c", "-o", program])
    process = workloads.start(program)
    wait_for(lambda: "ready" in process.output(), "the program to be ready")
    report = stalltop.output("profile", "-p", process.pid, "-d", 0.4, "--format", "json", under=old)
    assert json.loads(report)["functions"][0]["name"] == "hot"
