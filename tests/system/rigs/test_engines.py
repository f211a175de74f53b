"""Both engines count the same."""
import pytest
from pytest import approx

from harness.rigs import ANSWERS

VERDICTS = {"membound": "memory", "cpubound": "ok", "tlbheavy": "tlb"}
PROFILE = "branchy"


@pytest.mark.rig("hybrid", "zen4")
def test_bpf_gives_the_same_ipc_and_verdicts(stalltop, workloads):
    pids = {name: workloads.burn(name).pid for name in VERDICTS}
    report = stalltop.reports("--engine", "bpf", refreshes=3)[-1]
    assert report["engine"] == "bpf"
    for name, pid in pids.items():
        assert report.row(pid=pid)["ipc"] == approx(ANSWERS[name]["ipc"], rel=0.02)
        assert report.row(pid=pid)["backend_pct"] == approx(ANSWERS[name]["backend"], abs=2)
        assert report.row(pid=pid)["verdict"] == VERDICTS[name]


def true_instructions(machine):
    header, *lines = machine.output(["cat", "/proc/scripted_pmu"]).splitlines()
    column = header.split().index("instructions")
    return sum(int(line.split()[column]) for line in lines if PROFILE in line.split())


@pytest.mark.rig("hybrid")
@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_totals_agree_with_what_the_pmu_counted(stalltop, workloads, machine, engine):
    process = workloads.burn(PROFILE)
    stream = stalltop.stream("--engine", engine, "-p", process.pid, "--columns",
                             "cpu_pct,instructions")
    stream.next()
    machine.output(["kill", "-STOP", process.pid])
    stream.until(lambda report: report["rows"][0]["cpu_pct"] == 0)
    before = true_instructions(machine)
    machine.output(["kill", "-CONT", process.pid])
    counted = []

    def add(report):
        counted.append(report["rows"][0]["instructions"])
        return counted[-1]

    stream.until(lambda report: add(report) and sum(map(bool, counted)) == 2)
    machine.output(["kill", "-STOP", process.pid])
    stream.until(lambda report: not add(report))
    assert sum(counted) == approx(true_instructions(machine) - before, rel=0.03)


@pytest.mark.rig("zen4")
def test_bpf_counts_on_a_cpu_that_went_offline_and_came_back(stalltop, workloads, machine):
    stream = stalltop.stream("--engine", "bpf")
    stream.next()
    machine.output(["sh", "-ec", "cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online"])
    process = workloads.burn("membound")
    machine.output(["taskset", "-ap", 2, process.pid])
    stream.next()
    stream.next()
    stream.until(lambda report: report.find(pid=process.pid, ipc=approx(0.25, rel=0.02)))
