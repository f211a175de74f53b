"""The headline and ranges in each output, from a recording whose one sample is made up."""
import json
import re

import pytest
from pytest import approx


def task(pid, name, cpu_seconds, low, high, samples):
    estimates = {"est_memory_seconds": low * cpu_seconds, "est_kernel_seconds": 0,
                 "est_memory_high_seconds": high * cpu_seconds, "est_samples": samples}
    figures = {key: [number, "estimated"] for key, number in estimates.items()}
    return {"pid": pid, "start_ticks": 1, "user": "dba", "name": name, "cgroup": "/db",
            "state": "R", "threads": 1, "ran": True,
            "figures": {"cpu_seconds": cpu_seconds, **figures}}


@pytest.fixture(scope="module")
def recording(machine):
    real, path = machine.new_path("real"), machine.new_path("made-up")
    machine.output([machine.program("stalltop"), "record", "--counters", "software", "-d", 0.1,
                    "-n", 1, real])
    tasks = [task(100 + number, "postgres", 0.02, 0.75, 0.8, 5) for number in range(64)]
    tasks += [task(7, "job", 1, 0, 0, 250), task(8, "vague", 0.2, 0, 0.9, 50)]
    sample = {"time_ns": 1772323200 * 10**9, "interval_ns": 10**9, "engine": "task",
              "cgroups": True, "cpu_count": 4, "busy_seconds": 2.48, "tasks": tasks}
    lines = machine.output(["zstd", "-dc", real]).splitlines()[:2]
    path.write_text("\n".join([*lines, json.dumps(sample), ""]))
    return path


@pytest.mark.parametrize("view", ["processes", "programs", "cgroups"])
def test_json_names_the_program_in_every_view(stalltop, recording, view):
    summary = json.loads(stalltop.output("replay", "--format", "json", "--view", view,
                                         recording))["summary"]
    assert summary["text"].startswith("postgres (64 processes) probably stalls on cache misses")
    assert summary["judged_pct"] == approx(100 * 2.28 / 2.48, abs=0.1)
    assert summary["culprit"] == {
        "name": "postgres", "cgroup": "/db", "verdict": "likely_memory", "processes": 64,
        "wasted_cpu_pct": approx(96), "quality": {"wasted_cpu_pct": "estimated"}}


def test_text_shows_a_range_and_keeps_light_rows_quiet(stalltop, recording):
    text = stalltop.output("replay", "-b", recording)
    # The recording has no run-queue time, so no limit is known.
    assert re.search(r"~0-93% +- ~ unclear +- +vague$", text, re.MULTILINE)
    assert len(re.findall(r"- +- +postgres$", text, re.MULTILINE)) == 64


def test_the_screen_leads_from_a_swarm_to_its_evidence(screen, recording):
    terminal = screen("replay", recording, size=(120, 30))
    assert "~0-93%" in terminal.wait_for("Key 5 shows it.")
    terminal.press("5")
    terminal.wait_for("Enter shows why.")
    terminal.press("Enter")
    assert re.search(r"~MEMORY +~73% to ~82%",
                     terminal.wait_for("It probably stalls on cache misses"))
