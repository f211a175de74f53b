"""The fixtures of the tests that take timer samples."""
import pytest

from harness import skip_or_fail


@pytest.fixture
def needs_estimates(stalltop, workloads):
    probe = workloads.kernel("alu")
    row = stalltop.report("--counters", "software").row(pid=probe.pid)
    probe.stop()
    if row["quality"]["est_memory_pct"] == "unsupported":
        skip_or_fail("there are no estimates on this CPU")
