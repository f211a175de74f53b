"""Without a PMU, the table tells a process that waits for memory from one that computes."""
import pathlib
import re
import subprocess

import pytest

from harness import NOBODY, sanitizer
from harness.stage import TOP

ESTIMATES = ("est_memory_pct", "est_memory_high_pct")
SOFTWARE = ("--counters", "software")

pytestmark = pytest.mark.usefixtures("needs_estimates")


def rings(pid):
    return pathlib.Path(f"/proc/{pid}/maps").read_text().count("[perf_event]")


def judged(stream, *processes):
    return stream.until(lambda report: all(
        row["verdict"] for process in processes for row in report.find(pid=process.pid)))


@pytest.mark.serial
@pytest.mark.parametrize("user", [None, NOBODY])
def test_a_chase_is_told_from_a_division_and_labelled_an_estimate(stalltop, workloads, user):
    chase = workloads.kernel("chase", "256M", user=user)
    divide = workloads.kernel("div", user=user)
    report = judged(stalltop.stream(*SOFTWARE, "--sort", "est_memory_pct", user=user),
                    chase, divide)
    assert report.column("pid")[0] == chase.pid
    assert report.row(pid=divide.pid)["verdict"] == "likely_cpu"
    row = report.row(pid=chase.pid)
    assert row["verdict"] == "likely_memory"
    assert 50 <= row["est_memory_pct"] <= row["est_memory_high_pct"] <= 100
    assert {row["quality"][key] for key in (*ESTIMATES, "verdict")} == {"estimated"}
    assert row["ipc"] is None and row["llc_mpki"] is None


@pytest.fixture
def half_pmu(stalltop):
    """The environment of a guest that counts only cycles and instructions, at an IPC of 1."""
    if sanitizer.built_in():
        pytest.skip("a sanitizer's runtime has to be the first library")
    library = pathlib.Path(stalltop.path).with_name("half-pmu.so")
    subprocess.check_call(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                           TOP / "tests/workloads/half-pmu.c", "-ldl"])
    return {"LD_PRELOAD": str(library)}


@pytest.mark.serial
def test_the_estimate_fills_in_where_the_cache_events_are_dead(stalltop, workloads, half_pmu):
    chase = workloads.kernel("chase", "256M")
    report = stalltop.stream(env=half_pmu).until(lambda report: any(
        row["est_memory_pct"] and row["ipc"] for row in report.find(pid=chase.pid)))
    row = report.row(pid=chase.pid)
    assert (report["counters"], report["backend_basis"]) == ("hardware", None)
    assert (row["verdict"], row["llc_mpki"]) == ("likely_memory", None)
    assert row["est_memory_pct"] >= 50
    assert "~MEMORY" in stalltop.batch(env=half_pmu)
    assert re.search(r"^Estimate +~\d+%",
                     stalltop.output("stat", "-p", chase.pid, "-d", 0.5, env=half_pmu), re.M)
    assert "~MEMORY" in stalltop.output("profile", "-p", chase.pid, "-d", 0.5, env=half_pmu)


@pytest.mark.serial
@pytest.mark.threads
def test_the_screen_marks_it_and_the_pane_explains(screen, workloads):
    chase = workloads.kernel("chase", "256M")
    terminal = screen(*SOFTWARE, "-d", 1, size=(120, 50))
    terminal.wait_for(re.compile(rf"\({chase.pid}\).* probably stalls? on cache misses(?s:.*)"
                                 rf"{chase.pid} .*~\d+%.*~ memory\?"))
    terminal.press("Enter")
    text = " ".join(terminal.wait_for("It probably stalls on cache misses").split())
    assert "scattered" in text
    assert "of data" in text


@pytest.mark.serial
@pytest.mark.threads
def test_an_inspected_process_has_its_own_timer_only_while_the_pane_is_open(screen, workloads):
    busy = workloads.kernel("div")
    terminal = screen(*SOFTWARE, "-d", 0.2, "-p", busy.pid, size=(120, 50))
    terminal.wait_for(re.compile(rf"{busy.pid} .*cpu\?.*kernels"))
    before = rings(terminal.pid)
    terminal.press("Enter")
    terminal.wait_for(re.compile(r"cpu\?(?s:.*)Busiest functions(?s:.*)k_div"))
    assert rings(terminal.pid) == before + 1
    terminal.press("Escape")
    terminal.wait_until(lambda _: rings(terminal.pid) == before, "the timer to be closed")


@pytest.mark.serial
def test_a_process_in_another_mount_namespace_is_estimated(stalltop, workloads, machine):
    chase = workloads.start("unshare", "--mount", machine.program("kernels"), "chase", "256M", 300)
    machine.wait_for(lambda: "ready" in chase.output(), "the chase")
    report = judged(stalltop.stream(*SOFTWARE), chase)
    assert report.row(pid=chase.pid)["verdict"] == "likely_memory"


def test_another_users_process_is_denied(stalltop, workloads):
    busy = workloads.kernel("alu")
    row = stalltop.report(*SOFTWARE, user=NOBODY).row(pid=busy.pid)
    assert row["est_memory_pct"] is None
    assert row["quality"]["est_memory_pct"] == "denied"


def test_it_can_be_turned_off(stalltop, workloads):
    busy = workloads.kernel("alu")
    row = stalltop.report(*SOFTWARE, "--estimate", "off", "-d", 1).row(pid=busy.pid)
    assert row["verdict"] is None
    assert row["quality"]["est_memory_pct"] == "unsupported"
