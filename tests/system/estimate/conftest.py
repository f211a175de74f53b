"""The fixtures of the tests that take timer samples."""
from contextlib import closing

import pytest

from harness import Stalltop, Workloads, skip_or_fail


@pytest.fixture(scope="session")
def needs_estimates(machine):
    with closing(Workloads(machine)) as workloads, closing(Stalltop(machine)) as stalltop:
        probe = workloads.kernel("alu")
        row = stalltop.report("--counters", "software").row(pid=probe.pid)
    if row["quality"]["est_memory_pct"] == "unsupported":
        skip_or_fail("there are no estimates on this CPU")
