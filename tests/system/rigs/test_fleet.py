"""From counters in a guest, through a shared folder and node_exporter, to a PromQL query."""
import pytest
from pytest import approx

from harness import prometheus
from harness.rigs import ANSWERS

pytestmark = pytest.mark.rig("icelake")


def test_a_query_gives_back_the_figures_of_a_stalled_process(workloads, machine, tmp_path):
    folder = machine.new_path("textfiles")
    folder.mkdir()
    workloads.burn("membound")
    workloads.start(machine.program("stalltop"), "-b", "-d", 1, "--format", "prometheus",
                    "-o", folder / "stalltop.prom")
    with prometheus.scraping(folder, tmp_path) as query:
        def ratio(*counters):
            above, below = (f'sum(rate(stalltop_{counter}_total{{name="membound"}}[1m]))'
                            for counter in counters)
            return machine.wait_for(lambda: query(f"{above} / ({below} > 0)"), str(counters))[0]

        answer = ANSWERS["membound"]
        assert ratio("instructions", "cycles") == approx(answer["ipc"], rel=0.02)
        assert 100 * ratio("backend_stalled_cycles", "backend_covered_cycles") == approx(
            answer["backend"], abs=2)
        assert 1000 * ratio("llc_misses", "llc_covered_instructions") == approx(
            answer["llc-miss"], rel=0.02)
        assert 100 * ratio("llc_missed_accesses", "llc_accesses") == approx(
            answer["llc-miss-%"], abs=2)
        assert 100 * ratio("wasted_cpu_seconds", "judged_cpu_seconds") == approx(
            answer["backend"], abs=2)
        assert query('stalltop_info{counters="hardware"}') == [1]
    text = (folder / "stalltop.prom").read_text()
    prometheus.promtool("check", "metrics", text=text)
    assert "_estimated_" not in text
