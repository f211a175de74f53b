"""stalltop stat gives the rigs' known answers."""
import json

import pytest
from pytest import approx

from harness.rigs import ANSWERS

LEVEL_1 = {"retiring_pct": "retiring", "bad_speculation_pct": "bad-spec",
           "frontend_pct": "frontend", "backend_slots_pct": "backend"}
MPKI = {"l1d_mpki": "l1d-miss", "l2_mpki": "l2-miss", "llc_mpki": "llc-miss",
        "dtlb_mpki": "dtlb-walk", "branch_mpki": "branch-miss"}


def stat(stalltop, *args):
    return json.loads(stalltop.output("stat", "--format", "json", "-o", "-", *args))


@pytest.fixture
def membound(machine):
    """A command that has the profile from its exec on, and forks a second one."""
    machine.output(["cp", machine.program("burn"), "/var/tmp/membound"])
    return ["/var/tmp/membound", "-f", 1.2, "membound", "membound"]


@pytest.mark.rig("icelake", "hybrid")
def test_a_memory_bound_command_gets_its_known_figures(stalltop, membound):
    report = stat(stalltop, "--", *membound)
    metrics, answer = report["metrics"], ANSWERS["membound"]
    assert report["verdict"] == "memory"
    assert metrics["ipc"] == approx(answer["ipc"], rel=0.03)
    assert metrics["ghz"] == approx(3, rel=0.2)
    for column, heading in LEVEL_1.items():
        assert metrics[column] == approx(answer[heading], abs=2), column
    for column, heading in MPKI.items():
        assert metrics[column] == approx(answer[heading], rel=0.1), column
    main = [group["counted_pct"] for group in report["groups"] if group["always_on"]]
    assert min(share for share in main if share is not None) > 35


@pytest.mark.rig("icelake")
def test_the_processes_of_one_name_are_counted_together(stalltop, workloads):
    for name in ("membound", "membound", "membound", "cpubound"):
        workloads.burn(name)
    report = stat(stalltop, "-p", "membound", "-d", 1)
    metrics, answer = report["metrics"], ANSWERS["membound"]
    assert (report["subject"], report["verdict"]) == ("membound (3 processes)", "memory")
    assert metrics["ipc"] == approx(answer["ipc"], rel=0.03)
    assert metrics["ghz"] == approx(3, rel=0.2)
    assert metrics["llc_mpki"] == approx(answer["llc-miss"], rel=0.1)


@pytest.mark.rig("icelake")
def test_the_page_of_a_running_process_points_at_the_cause(stalltop, workloads):
    page = stalltop.output("stat", "-p", workloads.burn("membound").pid, "-d", 1,
                           env={"LANG": "C"})
    assert page.isascii() and max(map(len, page.splitlines())) <= 80
    for part in ("IPC       0.25 (low)", "! memory", "Where the time goes\n", "\n> ", "MPKI",
                 "What to try", "Counted   main"):
        assert part in page


@pytest.mark.rig("icelake")
def test_a_short_run_says_what_was_never_scheduled(stalltop):
    report = stat(stalltop, "--", "true")
    assert 0 in [group["counted_pct"] for group in report["groups"]]
    assert "never scheduled" in " ".join(report["notes"])
    assert "not_scheduled" in report["quality"].values()


@pytest.mark.rig("arm64")
def test_the_instructions_of_all_threads_are_exact(stalltop):
    report = stat(stalltop, "--user-only", "--", "known", "-t", 4, 100_000_000)
    assert "instructions" not in report["quality"], report["groups"]
    assert 0 < report["metrics"]["instructions"] - 400_000_000 < 40_000
