"""Without a PMU, a program is judged as a whole, however its work is divided."""
import json
import os

import pytest

from harness import NOBODY, Report
from test_estimate import SOFTWARE, rings

pytestmark = [pytest.mark.serial, pytest.mark.usefixtures("needs_estimates")]

COLUMNS = ("--columns", "pid,name,cpu_pct,est_memory_pct,verdict")
PROGRAMS = (*SOFTWARE, "--view", "programs")
# On a core of any speed, these accesses take most of the time.
WAITING = ("-s", "256M", "-c", 40)


def has_verdict(name):
    return lambda report: any(row["verdict"] for row in report.find(name=name))


def is_culprit(name):
    return lambda report: (report["summary"]["culprit"] or {}).get("name") == name


@pytest.mark.parametrize("kind, user", [("swarm_memory", None), ("pool_memory", NOBODY),
                                        ("per_request", NOBODY)])
def test_a_divided_program_is_the_culprit_beside_an_innocent_job(stalltop, workloads, kind, user):
    workloads.kernel("alu", user=user)
    workloads.incident(kind, user=user)
    # A worker's first touch of each shared page is a fault, so the swarm begins with those.
    report = stalltop.stream(*PROGRAMS, user=user).until(
        lambda report: is_culprit(kind)(report) and report.row(name=kind)["verdict"] != "faults")
    assert report.row(name=kind)["verdict"] == "likely_memory"
    assert report.row(name="kernels")["verdict"] == "likely_cpu"


@pytest.mark.threads
@pytest.mark.parametrize("kind, user", [("swarm_cpu", NOBODY), ("pool_cpu", None)])
def test_a_divided_program_that_computes_is_not_accused(stalltop, workloads, kind, user):
    workloads.incident(kind, user=user)
    report = stalltop.stream(*PROGRAMS, "-p", kind, user=user).until(
        lambda report: any(row["est_memory_pct"] is not None for row in report["rows"]))
    assert report.row(name=kind)["est_memory_pct"] < 25
    assert report["summary"]["culprit"] is None


@pytest.mark.parametrize("user", [None, NOBODY])
@pytest.mark.parametrize("model, view", [("request-processes", "processes"),
                                         ("request-threads", "threads")])
def test_tasks_that_no_scan_saw_have_a_row_with_a_verdict(stalltop, workloads, user, model, view):
    workloads.workers(model, "-n", "requests", "-p", 20, *WAITING, user=user)
    report = stalltop.stream(*SOFTWARE, *COLUMNS, "--view", view, user=user).until(
        has_verdict("requests"))
    row = report.row(name="requests", pid=None)
    assert (row["verdict"], row["quality"]["cpu_pct"]) == ("likely_memory", "estimated")
    assert 0 < row["cpu_pct"] < 100


@pytest.mark.parametrize("user", [None, NOBODY])
def test_a_launched_commands_child_is_judged_though_it_ends_before_any_refresh(stalltop, machine,
                                                                               user):
    text = stalltop.output("-b", "-d", 60, "--engine", "task", "--format", "json", *PROGRAMS, "--",
                           "sh", "-c", '"$0" div 16K 0.7 >/dev/null; true',
                           machine.program("kernels"), user=user)
    assert Report.parse(text).row(name="kernels")["verdict"] == "likely_cpu"


def test_each_cpu_has_the_verdict_of_what_runs_on_it(stalltop, workloads, machine):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("it takes two CPUs")
    os.sched_setaffinity(workloads.kernel("chase", "256M").pid, cpus[:1])
    os.sched_setaffinity(workloads.kernel("alu").pid, cpus[1:2])
    stalltop.stream(*SOFTWARE, "--view", "cpus").until(
        lambda report: [report.row(cpu=cpu)["verdict"] for cpu in cpus[:2]]
        == ["likely_memory", "likely_cpu"])


def test_stat_and_profile_judge_workers_that_are_each_too_light(stalltop, workloads):
    workloads.workers("processes", "-n", "light", "-w", 48, *WAITING)
    options = "-p", "light", "-d", 1, "--format", "json"
    stat, profile = (json.loads(stalltop.output(command, *options))
                     for command in ("stat", "profile"))
    if stat["counters"] == "hardware":
        pytest.skip("this machine has a PMU")
    assert stat["verdict"] == "likely_memory"
    assert profile["functions"][0]["est_memory_pct"] > 50


def test_sampling_ends_when_nothing_is_busy(stalltop, workloads, machine):
    busy = workloads.workers("threads", "-n", "pausing", "-s", "16K")
    stream = stalltop.stream(*PROGRAMS, "-p", "pausing")
    stream.until(has_verdict("pausing"))
    assert rings(stream.process.pid) > 0
    busy.stop()
    machine.wait_for(lambda: rings(stream.process.pid) == 0, "the timers to be closed")


def test_an_isolated_cpu_is_not_sampled(stalltop, workloads, machine):
    online = os.sysconf("SC_NPROCESSORS_ONLN")
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("it takes two CPUs")
    isolated = machine.new_path("isolated")
    isolated.write_text(f"{cpus[0]}\n")
    apart, other = workloads.kernel("alu"), workloads.kernel("alu")
    os.sched_setaffinity(apart.pid, cpus[:1])
    os.sched_setaffinity(other.pid, cpus[1:2])
    stream = stalltop.stream(*SOFTWARE, under=[
        "unshare", "--mount", "sh", "-ec",
        f'mount --bind {isolated} /sys/devices/system/cpu/isolated; exec "$@"', "sh"])
    report = stream.until(lambda report: report.row(pid=other.pid)["verdict"])
    assert report.row(pid=apart.pid)["quality"]["est_memory_pct"] == "unsupported"
    assert rings(stream.process.pid) == online - 1
