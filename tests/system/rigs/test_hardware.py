"""On each kind of PMU, the figures are those that the rig was told to count."""
import json
import re

import pytest
from pytest import approx

from harness.rigs import ANSWERS, WORKING_PMUS

pytestmark = pytest.mark.rig(*WORKING_PMUS)


@pytest.fixture
def pair(workloads):
    """The stalled one starts last, so that order by PID does not put it first."""
    return {name: workloads.burn(name).pid for name in ("cpubound", "membound")}


def test_one_refresh_gives_ipc_stalls_and_misses_of_running_processes(stalltop, pair):
    report = stalltop.report()
    assert report["counters"] == "hardware"
    assert report["backend_basis"] in ("slots", "cycles")
    for name, pid in pair.items():
        row, answer = report.row(pid=pid), ANSWERS[name]
        assert row["ipc"] == approx(answer["ipc"], rel=0.02)
        assert row["backend_pct"] == approx(answer["backend"], abs=2)
        assert row["llc_miss_pct"] == approx(answer["llc-miss-%"], abs=2)
        assert row["llc_mpki"] == approx(answer["llc-miss"], rel=0.02, abs=0.01)
        assert row["stalled_cpu_pct"] == approx(row["cpu_pct"] * row["backend_pct"] / 100, abs=0.2)
    assert ANSWERS["membound"]["ipc"] < report["system"]["ipc"] < ANSWERS["cpubound"]["ipc"]


def test_the_memory_bound_process_has_most_misses_and_alone_is_flagged(stalltop, pair):
    report = stalltop.report("--sort", "llc_misses_per_s")
    assert report.column("pid")[0] == pair["membound"]
    assert [row["pid"] for row in report.find(low_ipc=True)] == [pair["membound"]]
    assert report.row(pid=pair["membound"])["verdict"] == "memory"
    assert report.row(pid=pair["cpubound"])["verdict"] == "ok"


def test_the_full_screen_shows_the_same(screen, pair):
    terminal = screen("-d", 1, "--sort", "llc_misses_per_s", size=(100, 24))
    # The test's own polling can leave the guest short of CPUs.
    text = terminal.wait_for(re.compile(
        r"COMMAND.*\n"
        rf"\W*{pair['membound']} .* ~?0\.25! .*\b(7[89]|8[012])\b.*! memory +(cpus +)?membound"
        rf"(?s:.*)\n\W*{pair['cpubound']} .* ~?3\.0\d .* ok +(cpus +)?cpubound"))
    assert "hardware counters" in text
    assert len(re.findall(r"^\W*\d+ root .*!", text, re.MULTILINE)) == 1
    terminal.press("q")
    assert terminal.wait_exit() == 0


@pytest.mark.rig("zen4", "hybrid")
def test_each_thread_has_its_own_figures_in_the_thread_view(stalltop, workloads):
    process = workloads.tasks("workers", "membound", "cpubound")
    report = stalltop.report("-H", "-p", process.pid)
    for name in "membound", "cpubound":
        assert report.row(name=name)["ipc"] == approx(ANSWERS[name]["ipc"], rel=0.02)


@pytest.mark.rig("skylake")
def test_a_stand_in_for_the_stall_event_is_marked_as_an_estimate(stalltop, pair):
    row = stalltop.report().row(pid=pair["membound"])
    assert row["quality"]["backend_pct"] == "estimated"


@pytest.mark.rig("generic")
def test_low_ipc_without_misses_is_flagged_but_not_called_memory(stalltop, workloads):
    process = workloads.burn("branchy")
    row = stalltop.report().row(pid=process.pid)
    assert row["low_ipc"] is True
    assert row["verdict"] not in ("memory", "ok")


@pytest.mark.rig("zen4")
def test_the_threshold_decides_which_rows_are_flagged(stalltop, pair):
    # Under emulation, stalltop itself is busy with system calls.
    both = ",".join(map(str, pair.values()))
    assert stalltop.report("--flagged", "-p", both).column("pid") == [pair["membound"]]
    assert stalltop.report("--ipc-threshold", 3.5).row(pid=pair["cpubound"])["low_ipc"] is True
    assert stalltop.report("--ipc-threshold", 0.2).row(pid=pair["membound"])["low_ipc"] is False


@pytest.mark.rig("zen4")
def test_a_sleeping_process_has_no_ipc_and_no_verdict_and_sorts_last(stalltop, workloads, pair):
    sleeper = workloads.tasks("idle", "membound-idle")
    for direction in [], ["--reverse"]:
        report = stalltop.report("-i", "-p", f"{sleeper.pid},{pair['cpubound']}",
                                 "--sort", "ipc", *direction)
        assert report.column("pid") == [pair["cpubound"], sleeper.pid]
        row = report.row(pid=sleeper.pid)
        assert (row["ipc"], row["verdict"]) == (None, None)
        assert not row["low_ipc"]


def test_a_profile_gives_misses_by_function(machine, stalltop):
    """The rig makes misses by a thread's name, so a function's are those of the thread it is in."""
    cold, hot = machine.new_path("cold") / "cpubound", machine.new_path("hot") / "membound"
    for link in cold, hot:
        link.parent.mkdir()
        link.symlink_to(machine.program("kernels"))
    result = stalltop.run("profile", "--format", "json", "--", "sh", "-c",
                          f"{cold} div 16K 1 && {hot} chase 16K 1")
    functions = {function["name"]: function for function in json.loads(result.stderr)["functions"]}
    chase, div = functions["k_chase"], functions["k_div"]
    assert chase["llc_misses_pct"] > 50 and div["llc_misses_pct"] < 5 < div["time_pct"]
    assert chase["est_memory_pct"] is None


@pytest.mark.rig("zen4", "hybrid")
def test_the_functions_pane_has_misses(screen, workloads):
    terminal = screen("-d", 1, "-p", workloads.burn("membound").pid)
    terminal.wait_for(re.compile(r"COMMAND(?s:.*)membound"))
    terminal.press("f")
    terminal.wait_for(re.compile(r"TIME +MISSES .*\n\D*[\d.]+% +[\d.]+% "))
