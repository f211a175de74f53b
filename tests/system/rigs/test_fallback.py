"""Without usable hardware counters stalltop still starts, says why, and invents nothing."""
import pytest

from harness import NOBODY


def assert_no_hardware_figures(row, reason):
    assert row["cpu_pct"] > 0
    for column in "ipc", "backend_pct", "llc_miss_pct":
        assert (row[column], row["quality"][column]) == (None, reason)
    assert not row["low_ipc"]
    assert row["verdict"] != "memory"


@pytest.mark.rig("zeros", "none")
@pytest.mark.parametrize("user", [None, NOBODY])
def test_a_missing_or_dead_pmu_gives_software_counters(stalltop, workloads, user):
    process = workloads.burn("membound", user=user)
    report = stalltop.report(user=user)
    assert report["counters"] == "software"
    assert any("PMU" in note for note in report["notes"])
    assert report["system"]["ipc"] is None
    assert_no_hardware_figures(report.row(pid=process.pid), "unsupported")


@pytest.mark.rig("none")
def test_the_screen_says_no_pmu_and_does_not_blame_permissions(screen, workloads):
    workloads.burn("membound")
    text = screen("-d", 1).wait_for("membound")
    assert "software counters" in text
    assert "no PMU" in text
    assert "paranoid" not in text


@pytest.mark.rig("zeros", "none")
def test_insisting_on_hardware_without_a_pmu_is_an_error(stalltop):
    result = stalltop.run("-b", "-n", 1, "--counters", "hardware")
    assert (result.returncode, result.stdout) == (1, "")
    assert "PMU" in result.stderr


@pytest.fixture
def paranoid_3(machine):
    def set_level(level):
        machine.output(["sh", "-c", f"echo {level} >/proc/sys/kernel/perf_event_paranoid"])

    set_level(3)
    yield
    set_level(2)


@pytest.mark.rig("zen4")
def test_paranoid_3_leaves_a_user_with_proc_and_names_the_setting(stalltop, workloads, paranoid_3):
    process = workloads.burn("membound", user=NOBODY)
    report = stalltop.report(user=NOBODY)
    assert report["counters"] == "proc"
    assert any("paranoid" in note for note in report["notes"])
    assert_no_hardware_figures(report.row(pid=process.pid), "denied")


@pytest.mark.rig("zen4")
def test_paranoid_3_does_not_hold_root_back(stalltop, workloads, paranoid_3):
    process = workloads.burn("membound")
    assert stalltop.report("--counters", "hardware").row(pid=process.pid)["verdict"] == "memory"


@pytest.mark.rig("zen4")
@pytest.mark.parametrize("counters", ["software", "proc"])
def test_a_pmu_is_left_alone_when_other_counters_are_asked_for(stalltop, workloads, counters):
    process = workloads.burn("membound")
    report = stalltop.report("--counters", counters)
    assert report["counters"] == counters
    assert report.row(pid=process.pid)["ipc"] is None
