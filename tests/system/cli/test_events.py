"""The events that a user defines, as far as they need no PMU."""
import json
import os

import pytest
from pytest import approx

from harness.machine import skip_or_fail

CONFIG = """
[events]
run_ns = task-clock
minor  = type=1 config=0x5
csw    = context-switches
ghost  = nowhere/event=0x3c/

[column run_pct]
formula = run_ns / seconds / 1e7
[column run_total]
formula = total(run_ns)
[column run]
formula = run_ns
[column minor]
formula = minor
[column csw]
formula = csw
[column ghost]
formula = ghost
"""


@pytest.fixture
def config(machine):
    path = machine.new_path("config")
    path.write_text(CONFIG)
    return "--config", path


@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_a_software_event_has_a_value_in_the_first_refresh(stalltop, workloads, config, engine):
    if engine == "bpf" and stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", "bpf").returncode:
        skip_or_fail("the BPF engine cannot run here")
    pid = workloads.burn("busy").pid
    first, second = (report.row(pid=pid) for report in stalltop.reports(
        *config, "--engine", engine, "--columns", "pid,cpu_pct,run_pct,run,run_total,ghost",
        refreshes=2))
    assert first["run_pct"] == approx(first["cpu_pct"], rel=0.25)
    assert second["run_total"] == approx(first["run"] + second["run"], rel=1e-4)
    assert (second["ghost"], second["quality"]["ghost"]) == (None, "unsupported")


def test_switches_are_denied_and_not_zero_without_kernel_mode(stalltop, workloads, config):
    pid = workloads.burn("busy").pid
    row = stalltop.report(*config, "--user-only", "--columns", "pid,run,csw").row(pid=pid)
    assert row["run"] > 0
    assert (row["csw"], row["quality"]["csw"]) == (None, "denied")


def test_only_the_events_of_shown_columns_are_opened(stalltop, workloads, config):
    pid = workloads.burn("busy").pid

    def descriptors(columns):
        stream = stalltop.stream(*config, "--counters", "software", "--estimate", "off",
                                 "-p", pid, "--columns", columns)
        stream.next()
        folder = f"/proc/{stream.process.pid}/fd"
        return sum("perf_event" in os.path.realpath(f"{folder}/{fd}") for fd in os.listdir(folder))

    assert descriptors("pid,run,minor") == descriptors("pid") + 2


def test_last_cpu_is_the_one_that_a_task_is_bound_to(stalltop, workloads):
    pid, cpu = workloads.burn("busy").pid, max(os.sched_getaffinity(0))
    os.sched_setaffinity(pid, {cpu})
    for view in "processes", "threads":
        report = stalltop.report("--view", view, "-d", 0.1, "--columns", "pid,last_cpu", "-p", pid)
        assert report.row(pid=pid)["last_cpu"] == cpu


def test_a_recording_replays_with_its_events_and_without(stalltop, workloads, machine, config):
    pid, path = workloads.burn("busy").pid, machine.new_path("recording")
    config[1].write_text(CONFIG + "[screen default]\nhardware = run\nsoftware = run\n")
    stalltop.output("record", *config, "-d", 0.3, "-n", 1, "-p", pid, path)

    def replayed(*args):
        return json.loads(stalltop.output("replay", "--format", "json", *args, path))["rows"][0]

    assert replayed(*config)["run"] > 0
    assert replayed()["cpu_pct"] > 0
    config[1].write_text(CONFIG.replace("task-clock", "page-faults"))
    assert replayed(*config, "--columns", "run")["run"] is None


def test_an_unknown_event_is_an_error_with_the_nearest_name(stalltop, config):
    config[1].write_text("[events]\nmine = task-clok\n")
    result = stalltop.run(*config, "-b", "-n", 1)
    assert result.returncode != 0
    assert f"{config[1]}:2: unknown event 'task-clok'; did you mean 'task-clock'?" in result.stderr


def test_each_event_that_cannot_be_counted_is_named_as_it_was_typed(stalltop):
    text = stalltop.run("-bn1", "-d", 0.1, "--counters", "software", "-e", "r1a2,r1a3").stdout
    assert "The events r1a2, r1a3 cannot be counted here." in text


@pytest.mark.parametrize("typed, status, said", [
    ("sched:sched_wakup", 2, "'sched:sched_wakup'; did you mean 'sched:sched_wakeup'?"),
    ("shed:sched_wakeup", 2, "'shed:sched_wakeup'; did you mean 'sched:sched_wakeup'?"),
    ("sched:nonsense", 2, "'sched:nonsense'; /sys/kernel/tracing/events/sched lists them"),
    ("module:unloaded", 0, "The event module:unloaded cannot be counted here."),
])
def test_a_mistyped_tracepoint_is_an_error(stalltop, machine, tmp_path, typed, status, said):
    (tmp_path / "events/sched/sched_wakeup").mkdir(parents=True)
    (tmp_path / "events/sched/sched_wakeup/id").write_text("1\n")
    under = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /sys/kernel/tracing && exec "$@"',
             tmp_path]
    if machine.run([*under, "true"]).returncode != 0:
        skip_or_fail("it takes a mount namespace")
    result = stalltop.run("-bn1", "-d", 0.1, "-e", typed, under=under)
    assert result.returncode == status
    assert said in (result.stderr if status else result.stdout)
