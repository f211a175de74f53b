"""The detail pane, with the counters that every machine has."""
import os
import pwd
import re

import pytest


@pytest.fixture
def details(screen):
    """Opens the pane for the first of some processes, by PID."""
    def start(*processes, options=(), **how):
        pids = ",".join(str(process.pid) for process in processes)
        terminal = screen("-d", 0.2, "-p", pids, "--sort", "pid", *options, **how)
        terminal.wait_for("%CPU")
        terminal.press("Enter")
        terminal.wait_for("Esc Close")
        return terminal

    return start


def expect_title(terminal, pattern):
    return terminal.wait_for(re.compile(rf"\A {pattern}"))


@pytest.mark.parametrize("key", ["Escape", "Enter"])
def test_enter_opens_the_selected_row_until_it_is_closed(details, workloads, key):
    process = workloads.burn("toiler")
    terminal = details(process)
    user = pwd.getpwuid(os.getuid()).pw_name
    expect_title(terminal, rf"PID {process.pid}  toiler  user {user} .*%CPU [1-9]")
    terminal.press(key)
    terminal.wait_for(re.compile(rf"▸ *{process.pid} (?s:.*)Enter Details"))


def test_without_a_pmu_it_shows_what_the_kernel_knows_and_no_tree(details, workloads):
    terminal = details(workloads.burn("toiler"), options=["--counters", "proc"])
    text = terminal.wait_for(re.compile(r"%CPU +[\d.]+ to [\d.]+.*\n ·+[▁-█]{2}"))
    assert re.search(r"Resident memory +[\d.]+[KM]", text) and "/proc only" in text
    for unwanted in "Where the time goes", "MPKI", "Busiest":
        assert unwanted not in text


def test_arrows_step_through_the_rows_and_the_table_follows(details, workloads):
    first, second = sorted((workloads.tasks("idle", "sleeper") for _ in range(2)),
                           key=lambda process: process.pid)
    terminal = details(first, second)
    expect_title(terminal, f"PID {first.pid} ")
    terminal.press("Left")
    terminal.wait_for("There is no previous row")
    terminal.press("Right")
    expect_title(terminal, f"PID {second.pid} ")
    terminal.press("Escape")
    terminal.wait_for(re.compile(rf"▸ *{second.pid} "))


@pytest.mark.threads
def test_the_busiest_threads_are_those_of_the_row_shown(details, workloads):
    terminal = details(workloads.burn("leader", "follower"), size=(130, 40))
    terminal.wait_for(re.compile(r"Busiest of 2 threads(?s:.*)\d+ follower +[▇·]+ +[1-9]\d*%"))


def test_a_thread_is_named_by_its_tid(details, workloads):
    terminal = details(workloads.burn("leader", "follower"), options=["-H"])
    expect_title(terminal, r"TID \d+  (leader|follower)")


@pytest.mark.threads
def test_a_task_that_exits_keeps_its_last_figures(details, workloads):
    process, other = workloads.burn("mortal"), workloads.tasks("idle", "survivor")
    terminal = details(process, other)
    expect_title(terminal, f"PID {process.pid} ")
    process.stop()
    text = terminal.wait_for("This process has exited")
    assert "mortal" in text and re.search(r"Resident memory +[1-9]", text)
    terminal.press("Escape")
    terminal.wait_gone("mortal")
    terminal.press("Home", "Enter")
    assert "exited" not in expect_title(terminal, f"PID {other.pid} ")


def test_a_small_window_scrolls_under_the_title(details, workloads):
    terminal = details(workloads.tasks("idle", "sleeper"), size=(76, 8))
    assert "How it was counted" not in terminal.wait_for("lines 1-6 of")
    terminal.press("Down")
    terminal.wait_for("lines 2-7 of")
    terminal.press("End")
    assert "sleeper" in terminal.wait_for("How it was counted")


def test_an_ascii_locale_gets_ascii_sparklines(details, workloads):
    terminal = details(workloads.burn("toiler"), env={"LANG": "C"}, size=(80, 60))
    assert terminal.wait_for(re.compile(r"\n \.{9,}[_,:=+*#-]{2}")).isascii()


def test_enter_on_an_empty_table_says_so(screen):
    terminal = screen("-p", "no-such-name")
    terminal.wait_for("%CPU")
    terminal.press("Enter")
    terminal.wait_for("No row is selected")
