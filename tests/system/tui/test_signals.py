"""Signals from the full screen. Each screen lists only processes that its test has started."""
import pathlib
import re
import signal

import pytest

from harness import NOBODY, wait_for


def state_of(process):
    """The letter that ps shows, or Z once it is gone."""
    try:
        return pathlib.Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def expect_state(process, state):
    wait_for(lambda: state_of(process) == state, f"the state {state}")


@pytest.fixture
def victim(workloads):
    return workloads.tasks("idle", "victim")


@pytest.fixture
def aimed(screen, victim):
    def start(*args, **how):
        terminal = screen("-d", 3600, "-p", victim.pid, *args, **how)
        terminal.wait_for(re.compile(f"▸ *{victim.pid} "))
        return terminal

    return start


def test_the_target_is_named_and_gets_term_unless_cancelled(aimed, victim):
    terminal = aimed(size=(120, 24))
    terminal.wait_for("F9 Kill")
    terminal.press("F9")
    terminal.wait_for(re.compile(rf"victim +PID {victim.pid} +user \w+(?s:.*)▸ 15  TERM"))
    terminal.press("Escape")
    terminal.wait_for("F1 Help")
    assert state_of(victim) == "S"
    terminal.press("k", "Enter")
    terminal.wait_for(f"Sent TERM to victim ({victim.pid}).")
    expect_state(victim, "Z")


def test_a_signal_is_chosen_by_name_number_or_wheel(aimed, victim):
    terminal = aimed()
    terminal.press("k", "k", "Enter")
    terminal.wait_for("There is no signal 'k'")
    terminal.press("C-u", "sigStop", "Enter")
    expect_state(victim, "T")
    terminal.press("k", str(int(signal.SIGCONT)), "Enter")
    expect_state(victim, "S")
    terminal.press("k")
    terminal.wheel(10, 12)
    terminal.wait_for("Signal [HUP]")


def test_a_target_that_exits_while_the_pane_is_open_is_not_signalled(aimed, victim):
    terminal = aimed()
    terminal.press("k")
    terminal.wait_for("Send a signal")
    victim.stop()
    terminal.press("Enter")
    terminal.wait_for(f"Cannot send TERM to victim ({victim.pid}): it has exited.")
    terminal.press("k")
    terminal.wait_for("victim has exited.")
    terminal.press("e")
    terminal.wait_for(re.compile(r"\d\d:\d\d:\d\d +Cannot send TERM"))


def test_a_thread_stands_for_its_process(screen, workloads):
    process = workloads.burn("leader", "follower")
    terminal = screen("-d", 3600, "-H", "-p", process.pid, "--sort", "name")
    terminal.wait_for("follower")
    terminal.press("Home", "k")
    terminal.wait_for(re.compile(rf"leader +PID {process.pid}.*\n.*the whole process"))
    terminal.press("Enter")
    expect_state(process, "Z")


def test_a_signal_that_is_not_permitted_says_so(aimed, victim):
    terminal = aimed(user=NOBODY)
    terminal.press("k", "Enter")
    terminal.wait_for(f"({victim.pid}): Operation not permitted.")
    assert state_of(victim) == "S"


def test_readonly_forbids_signals(aimed, victim):
    terminal = aimed("--readonly", size=(120, 24))
    terminal.press("k")
    assert "F9" not in terminal.wait_for("forbidden (--readonly)")
    assert state_of(victim) == "S"


def test_a_cpu_takes_no_signal(screen):
    terminal = screen("-d", 3600, "--view", "cpus", "-i")
    terminal.wait_for("▸")
    terminal.press("k")
    terminal.wait_for("not to a CPU")
