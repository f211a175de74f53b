"""Pools of light threads and swarms of light processes are counted whole."""
import json

import pytest
from pytest import approx

from harness.machine import NOBODY
from harness.rigs import ANSWERS

LEVEL_1 = {"retiring_pct": "retiring", "bad_speculation_pct": "bad-spec",
           "frontend_pct": "frontend", "backend_slots_pct": "backend"}
GUESTS = ("icelake", "zen4", "hybrid", "scarce")

# Each default guest takes one engine, which keeps the tests short.
ENGINES = {"icelake": ["task"], "zen4": ["bpf"]}


def is_blend(figures):
    """The always-on IPC tells how the time was divided between the pool's two profiles."""
    assert sum(figures[column] or 0 for column in LEVEL_1) <= 100.1
    if any(figures[column] is None for column in ("ipc", *LEVEL_1)):
        return False
    one, other = ANSWERS["frontend"], ANSWERS["membound"]
    share = (figures["ipc"] - other["ipc"]) / (one["ipc"] - other["ipc"])
    return 0.05 < share < 0.95 and all(
        figures[column] == approx(share * one[key] + (1 - share) * other[key], abs=5)
        for column, key in LEVEL_1.items())


@pytest.mark.rig(*GUESTS)
@pytest.mark.parametrize("hot, light", [("frontend", "membound"), ("membound", "frontend")])
def test_a_pool_behind_a_hot_thread_is_a_blend(stalltop, workloads, boot, hot, light):
    pool = workloads.tasks("pool", hot, light)
    for engine in ENGINES.get(boot, ["task", "bpf"]):
        # Emulation can make a switch so dear that only a named pool gets a drill-down.
        stream = stalltop.stream("--engine", engine, "-p", pool.pid,
                                 "--columns", ",".join(["pid,ipc", *LEVEL_1]))
        stream.until(lambda report: any(map(is_blend, report.find(pid=pool.pid))))
        stream.process.stop()


@pytest.mark.rig("skylake", "hybrid")
def test_stat_blends_a_pool(stalltop, workloads, machine):
    pool = workloads.tasks("pool", "frontend", "membound")
    stat = ["stat", "--format", "json", "-o", "-", "-p", pool.pid, "-d", 2]
    machine.wait_for(lambda: is_blend(json.loads(stalltop.output(*stat))["metrics"]), "a blend")


@pytest.mark.rig("hybrid")
def test_a_large_server_with_a_thread_for_each_request_is_counted(stalltop, workloads):
    server = workloads.tasks("requests", "membound", user=NOBODY)
    stream = stalltop.stream("-p", server.pid, user=NOBODY)
    # The first intervals lose the time that it takes to open a group on every thread.
    report = stream.until(lambda report: (report.row(pid=server.pid)["measured_pct"] or 0) > 90)
    row = report.row(pid=server.pid)
    assert row["backend_pct"] == approx(ANSWERS["membound"]["backend"], abs=10)


def cpu_seconds_of(machine, name):
    script = f"for pid in $(pgrep -x {name}); do read ns _ </proc/$pid/schedstat; echo $ns; done"
    return sum(map(int, machine.output(["sh", "-c", script]).split())) / 1e9


@pytest.mark.rig(*GUESTS)
def test_a_swarm_is_one_row_with_the_right_total(stalltop, workloads, machine, boot):
    for engine in ENGINES.get(boot, ["task", "bpf"]):
        stream = stalltop.stream("--engine", engine, "--view", "programs", "--columns",
                                 "name,processes,cpu_pct,wasted_cpu_pct,verdict")
        stream.next()
        swarm, seconds = workloads.tasks("swarm", "membound"), []
        # The program starts under another name, so this much may be in another row.
        start_s = int(machine.output(["cat", f"/proc/{swarm.pid}/schedstat"]).split()[0]) / 1e9

        def rows_of(report):
            rows = report.find(name="membound")
            seconds.extend(row["cpu_pct"] / 100 * report["interval_s"] for row in rows)
            return rows

        def is_right(row):
            wasted = row["cpu_pct"] * ANSWERS["membound"]["backend"] / 100
            return (row["processes"], row["verdict"], row["wasted_cpu_pct"]) == (
                50, "memory", approx(wasted, rel=0.05))

        report = stream.until(lambda report: any(map(is_right, rows_of(report))))
        row, culprit = report.row(name="membound"), report["summary"]["culprit"]
        for key in ("name", "verdict", "wasted_cpu_pct"):
            assert culprit[key] == row[key]

        machine.output(["sh", "-c", f"kill -STOP -{swarm.pid}"])
        stream.until(lambda report: not rows_of(report))
        total_s = cpu_seconds_of(machine, "membound")
        assert 0.95 * (total_s - start_s) <= sum(seconds) <= 1.05 * total_s
        swarm.stop()
        stream.process.stop()


@pytest.mark.rig("icelake", "hybrid")
def test_a_users_swarm_gets_the_drill_down_that_its_sum_calls_for(stalltop, workloads):
    workloads.tasks("swarm", "tlbheavy", user=NOBODY)
    stalltop.stream(user=NOBODY).until(
        lambda report: (report["summary"]["culprit"] or {}).get("verdict") == "tlb")
