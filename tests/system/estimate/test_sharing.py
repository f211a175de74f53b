"""Contended cache lines and spin loops, from real samples of two workers that run at once."""
import os

import pytest

from harness import NOBODY, skip_or_fail

pytestmark = pytest.mark.serial


@pytest.fixture(autouse=True)
def two_cpus(needs_estimates):
    if len(os.sched_getaffinity(0)) < 2:
        skip_or_fail("threads cannot contend on one CPU")


def programs(stalltop, **how):
    return stalltop.stream("--counters", "software", "--view", "programs", "-p", "sharing",
                           "--columns", "name,verdict,cpu_pct,wasted_cpu_pct,est_contended_pct",
                           **how)


def busy_row(stream, condition):
    """The program's row, from an interval in which both workers had a CPU."""
    def met(report):
        return any(row["cpu_pct"] > 160 and condition(row) for row in report.find(name="sharing"))

    return stream.until(met).row(name="sharing")


@pytest.mark.parametrize("arguments, verdict, user", [
    (["false_atomic", "packed"], "false_sharing", None),
    (["false_reader", "packed", "heap"], "false_sharing", NOBODY),
    (["true_atomic", "packed", "processes"], "contention", None),
    (["mutex", "packed"], "contention", NOBODY),
    (["spinlock", "packed"], "spinning", None),
])
def test_each_way_to_contend_is_named_as_an_estimate(stalltop, workloads, arguments, verdict, user):
    workloads.sharing(*arguments, user=user)
    row = busy_row(programs(stalltop, user=user), lambda row: row["verdict"] == verdict)
    assert row["quality"]["verdict"] == "estimated"
    assert 0.2 * row["cpu_pct"] < row["wasted_cpu_pct"] <= row["cpu_pct"]


@pytest.mark.parametrize("arguments", [
    ["false_atomic", "padded", "processes"], ["read_only", "packed"], ["work_items", "packed"]])
def test_a_twin_or_a_look_alike_computes(stalltop, workloads, arguments):
    workloads.sharing(*arguments)
    row = busy_row(programs(stalltop), lambda row: row["verdict"])
    assert row["verdict"] == "likely_cpu"


def test_threads_on_one_cpu_do_not_contend(stalltop, workloads):
    process = workloads.sharing("false_atomic", "packed")
    for thread in os.listdir(f"/proc/{process.pid}/task"):
        os.sched_setaffinity(int(thread), {min(os.sched_getaffinity(0))})
    report = programs(stalltop).until(lambda report: report.row(name="sharing")["verdict"])
    row = report.row(name="sharing")
    assert (row["verdict"], row["est_contended_pct"]) == ("likely_cpu", 0)


def test_stat_finds_a_line_that_two_programs_share_and_divides_the_time(stalltop, machine):
    def report():
        text = stalltop.run("stat", "--counters", "software", "--", machine.program("sharing"),
                            "false_atomic", "packed", 0.5, "programs").stderr
        return "~ false sharing" in text and text

    text = machine.wait_for(report, "stat to find the line")
    for part in "Computing", "Memory", "> Contention", "Kernel", "alignas(64)":
        assert part in text
