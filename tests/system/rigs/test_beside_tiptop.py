"""With a PMU, `--format tiptop` agrees with tiptop itself."""
import shutil

import pytest
from pytest import approx

from harness import stage
from harness.machine import skip_or_fail
from harness.rigs import ANSWERS

pytestmark = pytest.mark.rig("skylake")


def read(text, pid):
    """The header, and the last row of the process by title."""
    header, *rows = text.split("\n\n", 1)[1].split("\n")
    titles = header.replace("[", " ").replace("]", " ").split()
    return header, dict(zip(titles, [r for r in map(str.split, rows) if r[:1] == [str(pid)]][-1]))


@pytest.mark.parametrize("name, ratios", [("default", ["IPC", "%MISS", "%BMIS"]),
                                          ("branch", ["%MIS/I", "%MISP", "%BR/I"])])
def test_headers_and_ratios_are_tiptops(machine, stalltop, workloads, name, ratios):
    if not shutil.which("tiptop"):
        skip_or_fail("tiptop is not installed")
    pids = [workloads.burn(profile).pid for profile in ("cpubound", "membound")]
    flags = "-b", "-d", 1, "-n", 3, "-S", name
    theirs = machine.output([shutil.which("tiptop"), *flags])
    ours = stalltop.output("--format", "tiptop", *flags)
    for pid in pids:
        (their_header, their_row), (our_header, our_row) = read(theirs, pid), read(ours, pid)
        print(their_row, our_row, sep="\n")
        assert our_header == their_header
        for title in ratios:
            assert float(our_row[title]) == approx(float(their_row[title]), rel=0.1, abs=0.02)


def test_the_memory_sample_shows_both_screens(machine, stalltop, workloads):
    sample = shutil.copy(stage.TOP / "tests/data/tiptoprc/memory/.tiptoprc", machine.new_path("rc"))
    pid = workloads.burn("membound").pid
    stalls, llc = (read(stalltop.output("--format", "tiptop", "-W", sample, "-S", name, "-n", 2),
                        pid)[1] for name in ("stalls", "llc"))
    print(stalls, llc)
    assert float(stalls["IPC"]) == approx(ANSWERS["membound"]["ipc"], abs=0.02)
    assert 50 < float(stalls["%MEMST"]) <= 100
    assert float(llc["MPKI"]) > 1 and 50 < float(llc["%LLMISS"]) <= 100
