"""stalltop doctor on this machine. tests/unit/cmd/test_doctor.c has it judge others."""
import json
import os
import pathlib

import pytest

from harness import NOBODY, skip_or_fail


def examine(stalltop, **how):
    report = json.loads(stalltop.output("doctor", "--format", "json", **how))
    return report, {check["id"]: check for check in report["checks"]}


def commands(check):
    return "\n".join(fix["command"] or "" for fix in check["fixes"])


def test_the_doctor_agrees_with_the_table(stalltop):
    report, checks = examine(stalltop)
    table = stalltop.report()
    assert report["counters"] == table["counters"]
    assert (checks["pmu"]["status"] == "ok") == (table["counters"] == "hardware")
    assert report["reason"] in (None, *table["notes"][:1])

    working = checks["columns"]["detail"].split(";")[0]
    assert "cpu_pct" in working
    assert ("est_memory_pct" in working) == (checks["estimate"]["status"] == "ok")
    assert ("ipc" in working) == (table["counters"] == "hardware")


def test_the_paranoid_level_is_the_kernels(stalltop):
    level = pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    assert f"is {level}" in examine(stalltop)[1]["paranoid"]["detail"]


# Both runs must see the same users, and other tests start processes as nobody.
@pytest.mark.serial
def test_the_text_has_every_finding_and_each_command_on_a_line_of_its_own(stalltop):
    low_limit = ["prlimit", "--nofile=256"]
    text = stalltop.output("doctor", under=low_limit)
    _, checks = examine(stalltop, under=low_limit)
    assert checks["descriptors"]["status"] == "limited"
    assert "256" in checks["descriptors"]["detail"]
    assert "nofile" in commands(checks["descriptors"])
    for check in checks.values():
        assert check["detail"] in " ".join(text.split())
        assert set(commands(check).splitlines()) <= {line.strip() for line in text.splitlines()}


def test_a_seccomp_filter_is_told_from_the_paranoid_level(stalltop, machine):
    report, checks = examine(stalltop, under=[machine.program("without-perf")])
    assert report["counters"] == "proc"
    assert checks["seccomp"]["status"] == "missing"
    assert checks["seccomp"]["fixes"]
    assert checks["paranoid"]["fixes"] == []
    assert checks["kernel_mode"]["status"] == "untested"


def test_an_ordinary_user_is_told_how_to_get_more(stalltop):
    report, checks = examine(stalltop, user=NOBODY)
    if checks["proc"]["status"] != "ok":
        skip_or_fail("/proc hides other users' processes")
    obstacle = checks["other_users"]
    if report["counters"] == "proc":
        obstacle = checks["seccomp" if "seccomp" in report["reason"] else "paranoid"]
    assert obstacle["status"] in ("limited", "missing")
    assert f"+ep {stalltop.path}" in commands(obstacle) or "PERFMON" in commands(obstacle) \
        or "SYS_ADMIN" in commands(obstacle)


def test_the_report_goes_to_the_named_file(stalltop, tmp_path):
    assert stalltop.output("doctor", "-o", tmp_path / "report") == ""
    assert "perf_event_paranoid" in (tmp_path / "report").read_text()


def test_verifying_without_hardware_counters_fails_with_the_reason(stalltop, machine):
    result = stalltop.run("doctor", "--verify", under=[machine.program("without-perf")])
    assert result.returncode == 1
    assert "seccomp" in result.stderr
    assert os.uname().release in result.stdout
    assert "FAILED" in result.stdout
