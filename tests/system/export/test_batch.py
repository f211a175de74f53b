"""Batch output: its formats, and what happens when the reader or the disk gives out."""
import csv
import datetime
import io
import re
import signal

import pytest
from pytest import approx

from harness import Report

COLUMNS_OF_EVERY_MODE = {
    "pid", "user", "name", "cpu_pct", "sys_pct", "ipc", "low_ipc", "backend_pct",
    "stalled_cpu_pct", "llc_miss_pct", "llc_mpki", "llc_misses_per_s", "measured_pct",
    "faults_per_s", "switches_per_s", "migrations_per_s", "runq_pct", "verdict"}
REASONS = {"unsupported", "denied", "not_scheduled", "no_descriptors", "pending", "too_few",
           "implausible"}


def test_json_describes_the_refresh(stalltop, workloads):
    workloads.burn("burn")
    report = stalltop.report("-d", 0.5)
    assert (report["schema"], report["view"]) == (1, "processes")
    assert report["counters"] in ("hardware", "software", "proc")
    assert isinstance(report["kernel_mode"], bool)
    assert {"engine", "notes"} <= report.keys()
    assert {"unattributed_cpu_pct", "ipc", "backend_pct"} <= report["system"].keys()
    assert report["system"]["cpu_pct"] > 0
    assert report["interval_s"] >= 0.45
    time = datetime.datetime.strptime(report["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert time.timestamp() == approx(datetime.datetime.now().timestamp(), abs=60)


@pytest.mark.parametrize("counters", ["auto", "proc"])
def test_json_rows_have_the_same_keys_in_every_mode_and_explain_each_gap(stalltop, counters):
    rows = stalltop.report("-i", "--counters", counters)["rows"]
    assert rows
    for row in rows:
        assert COLUMNS_OF_EVERY_MODE <= row.keys()
        for column in COLUMNS_OF_EVERY_MODE - {"verdict"}:
            assert (row[column] is None) == (row["quality"].get(column) in REASONS), (column, row)


def test_json_has_one_line_for_each_refresh(stalltop):
    times = [report["time"] for report in stalltop.reports("-d", 0.1, refreshes=3)]
    assert len(times) == 3
    assert times == sorted(set(times))


def test_columns_choose_the_keys_of_a_row(stalltop, workloads):
    process = workloads.burn("burn")
    row = stalltop.report("--columns", "pid,cpu_pct").row(pid=process.pid)
    assert row.keys() - {"quality"} == {"pid", "cpu_pct"}


def test_csv_has_one_header_and_leaves_absent_cells_empty(stalltop, workloads):
    process = workloads.burn("burn")
    text = stalltop.batch("--format", "csv", "--counters", "proc", "-p", process.pid,
                          "--columns", "pid,name,cpu_pct,ipc", refreshes=2)
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["pid"], row["name"], row["ipc"]) for row in rows] == [
        (str(process.pid), "burn", "")] * 2
    assert all(float(row["cpu_pct"]) > 0 for row in rows)


def test_text_has_a_heading_and_a_dash_for_what_is_absent(stalltop, workloads):
    process = workloads.burn("burn")
    text = stalltop.batch("--counters", "proc", "-p", process.pid,
                          "--columns", "pid,cpu_pct,ipc,name")
    assert re.search(rf"PID .*%CPU.* IPC .*\n *{process.pid} +\d+\.\d +- +burn *$", text, re.M)


def test_output_to_a_pipe_is_plain_batch_text_without_asking(stalltop, workloads):
    workloads.burn("piped")
    text = stalltop.output("-n", 1, "-d", 0.2, env={"TERM": "xterm-256color"})
    assert "piped" in text
    assert "\x1b" not in text


def test_output_goes_to_the_named_file_alone(stalltop, tmp_path):
    assert stalltop.batch("--format", "json", "-o", tmp_path / "out") == ""
    assert Report.parse((tmp_path / "out").read_text())["schema"] == 1


@pytest.mark.parametrize("sigpipe", ["--default-signal=PIPE", "--ignore-signal=PIPE"])
def test_a_reader_that_leaves_ends_it_quietly(stalltop, sigpipe):
    result = stalltop.run("-b", "-d", 0.1, "--format", "json",
                          under=["sh", "-c", '"$@" | head -1', "sh", "env", sigpipe])
    assert Report.parse(result.stdout)["schema"] == 1
    assert result.stderr == ""


@pytest.mark.parametrize("format", ["text", "csv", "json"])
def test_a_full_disk_is_an_error_that_ends_it(stalltop, format):
    result = stalltop.run("-b", "-d", 0.1, "--format", format, "-o", "/dev/full")
    assert result.returncode == 1
    assert "No space left on device" in result.stderr


def test_a_file_that_cannot_be_made_is_named(stalltop, tmp_path):
    result = stalltop.run("-b", "-n", 1, "-o", tmp_path / "missing/out")
    assert result.returncode == 1
    assert "missing/out" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_between_whole_lines(stalltop, number):
    stream = stalltop.stream("-d", 0.1, "-i", under=["env", "--default-signal"])
    stream.next()
    stream.process.signal(number)
    assert stream.process.wait() in (0, -number, 128 + number)
    assert stream.process.output().endswith("}\n")


@pytest.fixture(scope="module")
def german(machine, tmp_path_factory):
    """The environment of a locale that writes 0,5."""
    folder = tmp_path_factory.mktemp("locale")
    machine.output(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    env = {"LOCPATH": folder, "LC_ALL": "de_DE"}
    assert machine.output(["printf", "%.1f", "1"], env=env) == "1,0"
    return env


def test_numbers_have_a_point_in_every_locale(stalltop, workloads, german):
    process = workloads.burn("burn")
    options = ("-d", "0.5", "-p", process.pid, "--columns", "pid,cpu_pct")
    report = stalltop.report(*options, env=german)
    assert report["interval_s"] >= 0.45
    assert report.row(pid=process.pid)["cpu_pct"] > 0
    (row,) = csv.DictReader(io.StringIO(stalltop.batch(*options, "--format=csv", env=german)))
    assert None not in row
    assert float(row["cpu_pct"]) > 0
    assert re.search(rf"{process.pid} +\d+\.\d", stalltop.batch(*options, env=german))


WITHOUT_PMU = ("--counters", "proc", "-i", "--sort", "stalled_cpu_pct")
BY_CPU = "Sorted by cpu_pct, as stalled_cpu_pct is not available here."


def table_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("view", ["processes", "threads"])
def test_sorting_by_a_column_that_is_lacking_lists_the_busiest(stalltop, workloads, view):
    workloads.burn("burn")
    report = stalltop.report(*WITHOUT_PMU, "--view", view)
    # A task that has just exited may have no figure.
    known = [cpu_pct for cpu_pct in report.column("cpu_pct") if cpu_pct is not None]
    assert known == sorted(known, reverse=True)
    assert report["rows"][0]["cpu_pct"] > 0 and BY_CPU in report["notes"]


def test_each_format_says_what_it_is_sorted_by_instead(stalltop, tmp_path):
    live = ("-b", "-n", 2, "-d", 0.1, *WITHOUT_PMU)
    stalltop.output("record", "-n", 2, "-d", 0.1, "--counters", "proc", tmp_path / "recording")
    for args in live, ("replay", tmp_path / "recording", "--sort", "stalled_cpu_pct"):
        assert f"Note: {BY_CPU}" in stalltop.output(*args)
        assert stalltop.run(*args, "--format", "csv").stderr.count(BY_CPU) == 1


def test_the_screen_marks_the_column_that_it_is_sorted_by_instead(screen):
    shown = screen("-d", 0.2, "--counters", "proc", "--sort", "pid", "-i")
    shown.wait_for("PID")
    shown.press("M")
    text = shown.wait_for("Sorted by cpu_pct, as llc_misses_per_s is not available here.")
    assert "%CPU▼" in text and "MISS/s" not in text


@pytest.fixture
def with_columns(tmp_path):
    def options(**formulas):
        (tmp_path / "own.ini").write_text("".join(
            f"[column {name}]\nformula = {formula}\n" for name, formula in formulas.items()))
        return "--config", tmp_path / "own.ini"

    return options


def test_a_small_value_keeps_its_digits(stalltop, with_columns):
    args = (*with_columns(small=0.0004), "-d", 0.1, "-p", 1, "--columns", "small")
    assert stalltop.report(*args).column("small") == [0.0004]
    assert table_of(stalltop.batch(*args, "--format", "csv"))[0]["small"] == "0.0004"
    assert stalltop.batch(*args).split()[-1] == "0.0004"


def test_a_column_named_depth_and_the_depth_in_a_tree_both_come_out(stalltop, with_columns):
    args = (*with_columns(depth=42, depth_="estimated(43)"), "-d", 0.1, "-p", 1,
            "--columns", "depth,depth_")
    quality = {"quality": {"depth_": "estimated"}}
    assert stalltop.report(*args)["rows"] == [{"depth": 42, "depth_": 43, **quality}]
    result = stalltop.run("-n", 1, "--format", "json", "--tree", *args)
    assert Report.parse(result.stdout)["rows"] == [
        {"depth": 0, "depth_": 43, "depth__": 42, **quality}]
    assert "depth is given as depth__" in result.stderr


def test_csv_has_no_heading_twice(stalltop, with_columns):
    args = (*with_columns(epoch=7, refresh="estimated(8)"), "-d", 0.1, "-p", 1, "--format", "csv",
            "--columns", "epoch,refresh")
    (row,) = table_of(stalltop.batch(*args, "--epoch", "--timestamp"))
    assert (row["epoch_"], row["refresh_"], row["refresh"]) == ("7", "8", "0")
    assert int(row["epoch"]) > 1e9 and row["quality"] == "refresh_:estimated"
    assert table_of(stalltop.batch(*args))[0]["epoch"] == "7"


def test_a_column_does_not_replace_a_metric_of_stat(stalltop, with_columns, tmp_path):
    stalltop.output("stat", *with_columns(elapsed_s=-1), "--format", "json",
                    "-o", tmp_path / "report", "--", "true")
    metrics = Report.parse((tmp_path / "report").read_text())["metrics"]
    assert metrics["elapsed_s"] > 0 and metrics["elapsed_s_"] == -1
