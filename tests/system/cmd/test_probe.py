"""stalltop probe: the shape of its report and the limits it keeps, never a speed."""
import json
import os
import re
import sys

import pytest

MIB = 1 << 20
BRIEFLY = ("probe", "-d", "0.3")
WITHOUT_HUGE_PAGES = [sys.executable, "-c", """
import ctypes, os, sys
PR_SET_THP_DISABLE = 41
assert ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
os.execv(sys.argv[1], sys.argv[1:])"""]


def probe(stalltop, **how):
    return json.loads(stalltop.output(*BRIEFLY, "--format", "json", **how))


def assert_stopped_short(report, left_bytes, limit):
    assert left_bytes / 8 <= report["latency"][-1]["bytes"] <= left_bytes / 2
    assert report["dram_ns"] is report["huge_pages"]["gain"] is None
    assert limit in report["stopped_by"]
    assert "DRAM was not reached" in report["summary"] and limit in report["summary"]


@pytest.mark.serial
def test_memory_is_slower_than_the_first_cache_and_than_reading_in_order(stalltop):
    report = probe(stalltop)
    sizes = [point["bytes"] for point in report["latency"]]
    assert report["schema"] == 1
    assert sizes[0] == 4096
    assert all(small < large <= 1.25 * small for small, large in zip(sizes, sizes[1:]))
    assert all(sizes[-1] >= 4 * cache["bytes"] for cache in report["caches"])
    assert report["dram_ns"] > report["latency"][0]["ns"] > 0
    assert report["access"]["random_ns"] > report["access"]["sequential_ns"] > 0
    assert report["stopped_by"] is None
    huge = report["huge_pages"]
    assert (report["pages"] == "huge") == (huge["gain"] is not None) == (huge["reason"] is None)


def test_it_times_the_cpu_that_taskset_chose(stalltop):
    cpu = max(os.sched_getaffinity(0))
    assert probe(stalltop, under=["taskset", "-c", cpu])["pinned_to"] == cpu


@pytest.mark.serial
@pytest.mark.parametrize("locale, bar", [("C.UTF-8", "█"), ("C", "#")])
def test_the_chart_fits_80_columns_in_the_characters_of_the_locale(stalltop, locale, bar):
    result = stalltop.run(*BRIEFLY, env={"LC_ALL": locale})
    assert (result.returncode, result.stderr) == (0, "")
    assert bar * 8 in result.stdout
    assert result.stdout.isascii() == (locale == "C")
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert re.search(r"costs \d+ ns here, as much as \d+ L1 hits\.\n$", result.stdout)


def test_huge_pages_that_were_not_granted_give_no_gain(stalltop):
    report = probe(stalltop, under=WITHOUT_HUGE_PAGES)
    huge = report["huge_pages"]
    assert (report["pages"], huge["granted_pct"]) == ("small", 0)
    assert huge["gain"] is huge["huge_ns"] is None
    assert "huge pages" in huge["reason"]


@pytest.mark.unsanitized("a sanitizer reserves terabytes of address space")
@pytest.mark.parametrize("option, limit", [("--as", "ulimit -v"), ("--data", "ulimit -d")])
def test_it_keeps_within_a_resource_limit(stalltop, option, limit):
    under = ["prlimit", f"{option}={96 * MIB}"]
    assert_stopped_short(probe(stalltop, under=under), 96 * MIB, limit)


def test_it_keeps_within_free_memory(stalltop, seeing):
    under = seeing({"meminfo": "MemTotal: 8000000 kB\nMemAvailable: 16384 kB\n"})
    assert_stopped_short(probe(stalltop, under=under), 16 * MIB, "free memory")


def test_no_memory_is_an_error_that_names_the_limit(stalltop, seeing):
    result = stalltop.run(*BRIEFLY, under=seeing({"meminfo": "MemAvailable: 64 kB\n"}))
    assert (result.returncode, result.stdout) == (1, "")
    assert "free memory leaves 64 KiB" in result.stderr


@pytest.mark.parametrize("membership, mount, limit, usage", [
    ("0:", "cgroup2 none rw", "max", "current"),
    ("4:memory", "cgroup none rw,memory", "limit_in_bytes", "usage_in_bytes"),
])
def test_it_keeps_within_what_a_parent_cgroup_has_left(stalltop, seeing, tmp_path, membership,
                                                       mount, limit, usage):
    (tmp_path / "pod/app").mkdir(parents=True)
    (tmp_path / f"pod/memory.{limit}").write_text(f"{1024 * MIB}\n")
    (tmp_path / f"pod/memory.{usage}").write_text(f"{1000 * MIB}\n")
    under = seeing({"self/cgroup": f"{membership}:/pod/app\n",
                    "self/mountinfo": f"9 1 0:9 / {tmp_path} rw - {mount}\n"})
    assert_stopped_short(probe(stalltop, under=under), 24 * MIB, "cgroup")


def test_a_bad_duration_or_path_is_refused_before_any_timing(stalltop):
    result = stalltop.run("probe", "-d", "0")
    assert result.returncode == 2 and "0.1 to 600" in result.stderr
    result = stalltop.run("probe", "-d", "600", "-o", "/nonexistent/report")
    assert result.returncode == 1 and "/nonexistent/report" in result.stderr


def test_the_progress_bar_gives_way_to_the_report(screen):
    terminal = screen("probe", "-d", "1", size=(80, 60))
    terminal.wait_for("Timing [")
    assert terminal.wait_exit() == 0
    assert terminal.text().startswith("Time per random load")


def test_ctrl_c_leaves_a_clean_line(screen):
    terminal = screen("probe", "-d", "60")
    terminal.wait_for("Timing [")
    terminal.press("C-c")
    assert terminal.wait_exit() == 130
    assert "Timing" not in terminal.text() and "^C" not in terminal.text()
