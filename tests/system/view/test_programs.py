"""The programs view, collapsed branches, and the parent of short-lived processes."""
import contextlib
import json
import re

import pytest
from pytest import approx

from harness.cgroups import Cgroups
from harness.machine import NOBODY, skip_or_fail

# The parent of each `true` is short-lived too.
STORM = ("sh", "-c", "while :; do sh -c '/bin/true; :'; done")


def test_a_program_is_a_name_in_a_cgroup_live_and_in_a_replay(stalltop, workloads, machine,
                                                              tmp_path):
    with contextlib.closing(Cgroups(machine)) as cgroups:
        blue, _, green = (cgroups.put(workloads.burn("namesake"), name)
                          for name in ("blue", "blue", "green"))
        live = stalltop.report("--view", "programs")
        stalltop.output("record", "-n", 1, "-d", 0.5, tmp_path / "run.st")
    assert live["view"] == "programs"
    assert live.row(name="namesake", cgroup=blue)["processes"] == 2
    assert live.row(name="namesake", cgroup=green)["processes"] == 1

    def replayed(*options):
        return stalltop.output("replay", "-b", "-p", "namesake", *options, tmp_path / "run.st")

    def cpu_in_blue(view):
        rows = json.loads(replayed("--view", view, "--columns", "cgroup,cpu_pct",
                                   "--format", "json"))["rows"]
        return [row["cpu_pct"] for row in rows if row["cgroup"] == blue]

    assert cpu_in_blue("programs") == [approx(sum(cpu_in_blue("processes")), abs=0.05)]
    assert re.search(r"^ +2 .* namesake \(blue\)$", replayed("--view", "programs"), re.M)


def test_a_recording_of_threads_has_programs(stalltop, workloads, tmp_path):
    pool = workloads.burn("pool", "worker")
    stalltop.output("record", "-H", "-p", pool.pid, "-n", 1, "-d", 0.3, tmp_path / "run.st")
    rows = json.loads(stalltop.output("replay", "--view", "programs", "--format", "json",
                                      tmp_path / "run.st"))["rows"]
    assert [(row["name"], row["processes"]) for row in rows] == [("pool", 1)]


def test_a_programs_pane_leads_to_its_members_and_back(screen, workloads):
    pids = [workloads.burn("swarm").pid for _ in range(2)]
    terminal = screen("-d", 0.3, "-p", "swarm", size=(100, 40))
    terminal.wait_for("PID")
    terminal.press("5")
    terminal.wait_for(re.compile(r"PROCS(?s:.*) 2 .* swarm"))
    terminal.press("k")
    terminal.wait_for("not to a program")
    terminal.press("Enter")
    text = terminal.wait_for(re.compile(r"\A 2 processes  swarm(?s:.*)Busiest members"))
    assert all(f"{pid} swarm" in text for pid in pids)
    terminal.press("m")
    text = terminal.wait_for("program: swarm (Esc leaves)")
    assert all(re.search(rf"\b{pid} .* swarm", text) for pid in pids)
    terminal.press("Escape")
    terminal.wait_for("PROCS")


def test_v_collapses_a_branch_into_its_sum(screen, workloads, machine):
    shell = workloads.start("sh", "-c", '"$0" -r 300 frond; :', machine.program("burn"))
    terminal = screen("-d", 0.3, "--tree", "--columns", "pid,cpu_pct,name", size=(100, 50))
    child = re.compile(r"[-─]frond")
    terminal.wait_for(child)
    terminal.press("/")
    terminal.type(str(shell.pid))
    terminal.press("Enter", "v")
    text = terminal.wait_for(re.compile(rf"\b{shell.pid} +[1-9][\d.]* .*\[\+1\] sh"))
    assert not child.search(text)
    terminal.press("v")
    terminal.wait_for(child)


@pytest.mark.serial
@pytest.mark.parametrize("engine, user", [("task", NOBODY), ("bpf", None)])
def test_a_storm_names_its_lasting_parent(stalltop, workloads, engine, user):
    tried = stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", engine)
    if tried.returncode:
        skip_or_fail(tried.stderr)
    shell = workloads.start(*STORM, user=user)
    report = stalltop.stream("--engine", engine, "-d", 0.5, user=user).until(
        lambda report: (report["short_lived"] or {}).get("parent_pid") == shell.pid)
    assert report["short_lived"]["parent_name"] == "sh"
    if engine == "bpf":
        assert report["short_lived"]["processes"] > 2
