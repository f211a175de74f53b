"""A recording made with a PMU gives its figures on a machine without one."""
import subprocess

import pytest
from pytest import approx

from harness import stage
from harness.program import Report
from harness.rigs import ANSWERS


@pytest.mark.rig("icelake")
def test_a_recording_replays_elsewhere_with_the_same_figures_and_verdicts(
        stalltop, workloads, machine, tmp_path):
    pid, there = workloads.burn("membound").pid, "/var/tmp/rig.st"
    stalltop.output("record", "-d", 1, "-n", 4, "--engine", "task", "--force", there)
    copy = tmp_path / "rig.st"
    copy.write_bytes(bytes.fromhex(machine.output(["od", "-An", "-v", "-tx1", there])))
    here = subprocess.check_output([stage.STALLTOP, "replay", "--format", "json", copy], text=True)
    assert here == stalltop.output("replay", "--format", "json", there)

    report = Report.parse(here.splitlines()[-1])
    row, answer = report.row(pid=pid), ANSWERS["membound"]
    assert (report["counters"], row["verdict"]) == ("hardware", "memory")
    assert row["ipc"] == approx(answer["ipc"], rel=0.05)
    assert row["llc_mpki"] == approx(answer["llc-miss"], rel=0.1)
