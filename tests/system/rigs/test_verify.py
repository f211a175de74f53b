"""The doctor on each kind of PMU, with and without --verify."""
import json

import pytest
from pytest import approx

from harness import NOBODY
from harness.rigs import ANSWERS


def by(key, items):
    return {item[key]: item for item in items}


def verify(stalltop, **how):
    result = stalltop.run("doctor", "--verify", "--format", "json", **how)
    return result, json.loads(result.stdout)


@pytest.mark.rig("icelake", "hybrid", "zen4", "scarce")
def test_a_working_pmu_passes_on_each_core_type_and_every_event_is_reported(stalltop, boot):
    result, report = verify(stalltop)
    assert len(report["core_types"]) == (2 if boot == "hybrid" else 1)
    for core in report["core_types"]:
        checks, events = by("id", core["checks"]), by("name", core["events"])
        assert [check for check in checks.values() if check["status"] == "failed"] == []
        assert checks["cpubound/clock"]["seen"] == approx(
            2 if core["pmu"] == "cpu_atom" else 3, rel=0.3)
        assert checks["membound/slow"]["seen"] == approx(ANSWERS["membound"]["ipc"], rel=0.02)
        assert checks["membound/llc_misses"]["status"] == "passed"
        assert set(events) == {name for group in core["groups"] for name in group["events"]}
        for event in events.values():
            assert event["status"] == ("verified" if event["checks"] else "not checked")
    assert (result.returncode, report["passed"]) == (0, True)


@pytest.mark.rig("icelake")
def test_a_user_gets_a_report_to_paste_with_each_verdict(stalltop):
    text = " ".join(stalltop.output("doctor", "--verify", user=NOBODY).split())
    assert "family 0x6 model 0x6a" in text
    assert "verified cycles (generic 0x0)" in text
    for verdict in "ok", "memory", "tlb", "frontend", "branches", "core", "spinning":
        assert f"/{verdict}_verdict: verdict is {verdict};" in text


@pytest.mark.rig("zen4")
def test_a_memory_limit_skips_the_chases_and_kills_nothing(stalltop):
    limited = ["sh", "-c", """cd /sys/fs/cgroup && echo +memory >cgroup.subtree_control &&
               mkdir small && echo 60M >small/memory.max && echo $$ >small/cgroup.procs &&
               exec "$@" """, "sh"]
    result, report = verify(stalltop, under=limited)
    checks = by("id", report["core_types"][0]["checks"])
    assert checks["membound/llc_misses"]["skipped_for"] == "too little free memory"
    assert result.returncode == 0


@pytest.mark.rig("zeros", "none")
def test_a_dead_or_missing_pmu_fails_and_says_why(stalltop):
    result, report = verify(stalltop)
    assert (result.returncode, report["passed"]) == (1, False)
    assert "PMU" in report["summary"]
    assert report["summary"] in result.stderr


@pytest.mark.rig("icelake", "zen4", "zeros")
def test_the_plain_doctor_tells_a_working_pmu_and_finds_pebs(stalltop, boot):
    checks = by("id", json.loads(stalltop.output("doctor", "--format", "json"))["checks"])
    assert checks["pmu"]["status"] == ("missing" if boot == "zeros" else "ok")
    if boot != "zeros":
        assert ("PEBS is present" in checks["sampling"]["detail"]) == (boot == "icelake")
        assert checks["columns"]["status"] == "ok"
