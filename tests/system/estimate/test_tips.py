"""stat knows a command's huge pages and settings, and advises neither twice."""
import json
import pathlib

import pytest

from harness import skip_or_fail

TUNABLE = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"


@pytest.fixture
def stat(stalltop, machine):
    mode = pathlib.Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not mode.exists() or "[madvise]" not in mode.read_text():
        pytest.skip("transparent huge pages are not given on request")

    def run(kernel, *variables):
        # On a busy machine, a short run gets too few samples.
        for seconds in 1, 4, 16:
            result = stalltop.run("stat", "--counters", "software", "--format", "json", "--",
                                  machine.program("kernels"), kernel, "64M", seconds,
                                  under=["env", *variables])
            report = json.loads(result.stderr)
            if report["quality"]["est_memory_pct"] == "unsupported":
                skip_or_fail("there are no estimates on this CPU")
            if report["metrics"]["cpu_s"] > 0.7:
                break
        assert "hunter2" not in result.stderr
        return report

    return run


@pytest.mark.serial
def test_few_lines_in_many_pages_get_huge_pages_first_by_what_is_not_set(stat):
    report = stat("chase_sparse")
    assert report["verdict"] != "likely_cpu"
    assert "no huge pages" in report["advice"][0] and TUNABLE in report["advice"][0]
    tip = stat("chase_sparse", TUNABLE, "PASSWORD=hunter2")["advice"][0]
    assert "madvise" in tip and "GLIBC_TUNABLES" not in tip


@pytest.mark.serial
def test_data_in_huge_pages_gets_no_tip_on_them(stat):
    report = stat("chase_huge")
    assert report["verdict"] == "likely_memory" and 1 <= len(report["advice"]) <= 3
    assert not any("huge pages" in tip for tip in report["advice"])
