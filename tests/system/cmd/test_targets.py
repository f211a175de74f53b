"""What -p and --cgroup select for stat and profile."""
import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

from harness import NOBODY, wait_for
from harness.cgroups import Cgroups

both = pytest.mark.parametrize("command", ["stat", "profile"])


@pytest.fixture
def name():
    """No other test's processes have it."""
    return f"tg{os.getpid()}x"


def measure(stalltop, command, *args, **how):
    return json.loads(stalltop.output(command, "--format", "json", "-d", 0.3, *args, **how))


def cpu_seconds(report):
    return report["metrics"]["cpu_s"] if "metrics" in report else report["cpu_seconds"]


def charged(*processes):
    return sum(int(path.read_text().split()[0]) / 1e9 for process in processes
               for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))


def shell(workloads, name, script="", **how):
    """A shell with that name, which runs the script and waits."""
    process = workloads.start("sh", "-c", f"printf {name} >/proc/$$/comm\n{script}\n"
                              "echo ready; kill -STOP $$", **how)
    wait_for(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text(), "the shell to stop")
    return process


def watch(stalltop, workloads, *args):
    watcher = workloads.start(stalltop.path, "stat", "--format", "json", "-d", 3000, *args)
    wait_for(lambda: "poll" in Path(f"/proc/{watcher.pid}/wchan").read_text(), "the run to begin")
    return watcher


@both
def test_a_name_selects_what_the_table_lists(stalltop, workloads, name, command):
    workloads.burn(name)
    shell(workloads, name, "sleep 300 &")
    report = measure(stalltop, command, "-p", name.upper())
    table = stalltop.output("-b", "-n", 1, "-d", 0.1, "-i", "--format", "json", "-p", name.upper())
    assert report["selection"]["processes"] == len(json.loads(table)["rows"]) == 2
    assert report["subject"] == f"{name} (2 processes)" and cpu_seconds(report) > 0
    assert any("1 process with another name" in note for note in report["notes"])


@both
def test_nothing_is_measured_twice(stalltop, workloads, name, command):
    burner, parent = workloads.burn(name, "second"), shell(workloads, "up", "sleep 300 & echo $!")
    ids = [*os.listdir(f"/proc/{burner.pid}/task"), str(parent.pid), parent.output().split()[0]]
    before = charged(burner)
    report = measure(stalltop, command, "-p", ",".join(ids), "-p", burner.pid, "-d", 0.5)
    assert report["selection"]["processes"] == 3
    assert 0 < cpu_seconds(report) < 1.4 * (charged(burner) - before)


@both
def test_a_cgroup_is_measured_with_those_below_it(stalltop, machine, workloads, name, command):
    with contextlib.closing(Cgroups(machine)) as cgroups:
        cgroups.put(workloads.burn(name), "a/b")
        cgroups.put(shell(workloads, "idle", "sleep 300 &"), "a")
        outside = shell(workloads, name)
        report = measure(stalltop, command, "--cgroup", f"{cgroups.directory}/a/")
        assert report["subject"] == f"cgroup {cgroups.top}/a (2 processes)"
        report = measure(stalltop, command, "--cgroup", cgroups.top[1:], "-p", name, "-d", 0.1)
        assert report["subject"] == f"{name} in cgroup {cgroups.top} (1 process)"
        result = stalltop.run(command, "--cgroup", cgroups.top, "-p", outside.pid)
        assert result.returncode == 1 and "no process of -p is running in" in result.stderr


@both
def test_a_user_measures_their_own_and_is_told_of_the_rest(stalltop, workloads, name, command):
    workloads.burn(name)
    workloads.burn(name, user=NOBODY)
    report = measure(stalltop, command, "-p", name, user=NOBODY)
    assert report["subject"] == f"{name} (1 of 2 processes)"
    assert report["selection"]["left_out"] == 1 and report["selection"]["covered_pct"] < 100
    assert any("same user or root" in note for note in report["notes"])


def test_too_few_descriptors_leave_processes_out_with_a_note(stalltop, workloads, name):
    parent = shell(workloads, name, "for i in $(seq 80); do sleep 300 & done")
    report = measure(stalltop, "stat", "-p", parent.pid, under=["prlimit", "--nofile=300:300"])
    selection = report["selection"]
    assert 0 < selection["left_out"] == 81 - selection["processes"]
    assert any("file descriptors" in note for note in report["notes"])


@pytest.mark.parametrize("counters", ["auto", "proc"])
def test_the_run_ends_with_the_last_process_and_keeps_the_time_of_all(
        stalltop, workloads, name, counters):
    burner, last = workloads.burn(name), shell(workloads, name)
    watcher = watch(stalltop, workloads, "-p", name, "--counters", counters)
    before = charged(burner)
    wait_for(lambda: charged(burner) > before + 0.3, "some work")
    burner.stop()
    shell(workloads, name)
    last.stop()
    assert watcher.wait() == 0
    report = json.loads(watcher.output())
    assert cpu_seconds(report) > 0.1
    assert any("1 more process came to match" in note for note in report["notes"])


def test_stat_names_the_quota_that_holds_its_target_back(stalltop, machine, workloads, name):
    with contextlib.closing(Cgroups(machine, "cgroup", "cpu")) as cgroups:
        burner = workloads.burn(name)
        cgroups.set("limited", "cpu.cfs_quota_us", 1000)
        cgroups.put(burner, "limited/below")
        watcher = watch(stalltop, workloads, "-p", name)
        figures = Path(cgroups.directory, "limited/cpu.stat")

        def throttled():
            return next(line for line in figures.read_text().splitlines() if "nr_thr" in line)

        before = throttled()
        wait_for(lambda: throttled() != before, "the quota to run out")
        watcher.signal(signal.SIGINT)
        watcher.wait()
        # It is said under Limit, or in a note if the run was too short for a limit.
        text = " ".join(watcher.output().split())
        assert sum(text.count(f"{cgroups.top}/limited {words} quota of 1%")
                   for words in ("has a", "was held back by a CPU")) == 1


def test_stalltop_never_measures_itself(stalltop):
    result = stalltop.run("stat", "-p", under=["sh", "-c", 'exec "$@" $$', "sh"])
    assert result.returncode == 1 and "stalltop itself" in result.stderr


@pytest.mark.parametrize("args, status, cause", [
    (["-p", "no-such-name"], 1, "no running process has 'no-such-name' in its name"),
    (["-p", "1,4194304"], 1, "PID 4194304"), (["-p", 1, "-p", "init"], 2, "PIDs or one name"),
    (["--cgroup", "/no/such"], 1, "no cgroup '/no/such'"),
    (["--cgroup", "/", "--", "true"], 2, "not both"),
])
def test_a_mistake_is_named(stalltop, args, status, cause):
    result = stalltop.run("stat", *args)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr
