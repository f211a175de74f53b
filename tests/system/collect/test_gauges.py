"""What an average %CPU hides."""
import pathlib

import pytest

BURSTS = """
import time
print("ready", flush=True)
while True:
    until = time.monotonic() + 0.25
    while time.monotonic() < until:
        pass
    time.sleep(0.75)
"""


@pytest.mark.serial
def test_a_burst_shows_above_the_average(stalltop, workloads, machine):
    process = workloads.start("/usr/bin/python3", "-c", BURSTS)
    machine.wait_for(lambda: "ready" in process.output(), "the workload")
    stream = stalltop.stream("-d", 1, "-p", process.pid, "--columns", "cpu_pct,peak_cpu_pct")
    (row,) = stream.until(
        lambda report: (report["rows"][0]["peak_cpu_pct"] or 0) > 2 * report["rows"][0]["cpu_pct"]
    )["rows"]
    assert row["peak_cpu_pct"] <= 100


def test_memory_in_huge_pages_is_told_from_memory_that_is_not(stalltop, workloads):
    mode = pathlib.Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not mode.exists() or "[never]" in mode.read_text():
        pytest.skip("transparent huge pages are off")
    huge, small = (workloads.kernel(name, "32M") for name in ("chase_huge", "chase"))
    report = stalltop.report("--columns", "pid,huge_pages_pct")
    assert report.row(pid=huge.pid)["huge_pages_pct"] > 50
    assert report.row(pid=small.pid)["huge_pages_pct"] < 10
