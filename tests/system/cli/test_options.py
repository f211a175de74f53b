"""The command line: help, lists, mistakes, and how a run ends."""
import csv
import json
import os
import pathlib
import re
import select
import signal

import pytest

from harness import wait_for
from harness.stage import TOP

MANUAL = TOP / "doc/stalltop.1.in"
COMMANDS = sorted({source.parent.name for source in TOP.glob("src/cmd/*/*.c")}
                  - {"top", "complete"})
QUICK = ("-b", "-n", 1, "-d", 0.1)


def listed(stalltop, what):
    return [item["id"] for item in json.loads(
        stalltop.output(f"--list-{what}", "--format", "json"))[what]]


def complaint(result, status):
    """The one inert line of a run that failed and printed nothing else."""
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(r"stalltop: [^\x00-\x1f\x7f-\x9f]+\n", result.stderr)
    return result.stderr


@pytest.mark.parametrize("args, expected", [
    (["--help"], "--ipc-threshold"),
    (["-b", "-h", "--nonsense"], "Usage: stalltop"),
    (["doctor", "--help"], "Usage: stalltop doctor"),
    (["--version"], "stalltop 0."),
    (["doctor", "-V"], "stalltop 0."),
    (["--list-columns"], "llc_mpki"),
    (["--list-screens"], "default"),
])
def test_help_and_lists_need_no_counter_and_fit_80_columns(stalltop, machine, args, expected):
    text = stalltop.output(*args, under=[machine.program("without-perf")])
    assert expected in text
    assert max(map(len, text.splitlines())) <= 80


def test_help_lists_a_command_for_each_folder(stalltop):
    commands = stalltop.output("--help").split("\nCommands:\n")[1].split("\n\n")[0]
    assert re.findall(r"^  (\w+)", commands, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("flag", ["--epoch", "--timestamp", "--no-collect", "--only-conf",
                                  "--tiptoprc", "--error-log", "--tiptop-debug"])
def test_a_flag_that_is_only_for_tiptop_is_in_the_manual_and_not_in_the_help(stalltop, flag):
    assert flag not in stalltop.output("--help")
    assert any(flag in tag for tag in entries_in())


@pytest.mark.parametrize("what", ["columns", "screens"])
def test_a_list_has_the_same_names_in_every_format(stalltop, what):
    text = stalltop.output(f"--list-{what}")
    records = csv.DictReader(stalltop.output(f"--list-{what}", "--format", "csv").splitlines())
    assert re.findall(r"^\w+", text, re.MULTILINE) == listed(stalltop, what)
    assert [record["id"] for record in records] == listed(stalltop, what)


def test_every_listed_column_and_screen_can_be_shown(stalltop):
    columns = listed(stalltop, "columns")
    report = stalltop.report("--columns", ",".join(columns), "-p", os.getpid())
    assert list(report["rows"][0]) == [*columns, "quality"]
    for screen in listed(stalltop, "screens"):
        assert str(os.getpid()) in stalltop.output(*QUICK, "-S", screen, "-p", os.getpid())


def entries_in(heading=""):
    """The tags of the manual's entries, in one section or in all, without their markup."""
    text = MANUAL.read_text()
    section = text.split(f"\n.SH {heading}\n")[1].split("\n.SH ")[0] if heading else text
    return [re.sub(r'^\.\w+ |\\f[BIRP]|\\|"', "", tag)
            for tag in re.findall(r"^\.TP.*\n(.*)", section, re.MULTILINE)]


def test_the_manual_has_an_entry_for_every_column_and_screen(stalltop):
    untitled = (re.sub(r"\(.*?\)", "", tag) for tag in entries_in("COLUMNS"))
    assert set(re.findall(r"\w+", " ".join(untitled))) == set(listed(stalltop, "columns"))
    assert set(entries_in("SCREENS")) == set(listed(stalltop, "screens"))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_manual_has_an_entry_for_every_option(stalltop, command):
    options = re.findall(r"^  (?:(-\w), | {4})(--[-\w]+)",
                         stalltop.output(*command.split(), "--help"), re.MULTILINE)
    assert ("-h", "--help") in options
    described = [set(re.findall(r"-[-\w]+", tag)) for tag in entries_in()]
    # It has a section to itself.
    described.append({"--verify"})
    assert [option for option in options
            if not any(set(option) - {""} <= names for names in described)] == []


@pytest.mark.parametrize("args, cause", [
    (["--colums=pid"], "did you mean '--columns'"),
    (["--zzzzzzzz"], "unknown option '--zzzzzzzz'"),
    (["--list"], "'--list' is ambiguous"),
    (["--child-alone"], "unknown option '--child-alone'"),
    (["-bZ"], "unknown option '-Z'"),
    (["--batch=1"], "--batch takes no value"),
    (["-d"], "-d: SECONDS is missing"),
    (["--sort"], "--sort: COLUMN is missing"),
    (["-d", "0.01"], "0.1 to 3600"),
    (["--delay", "3601"], "--delay"),
    (["-d", "nan"], "'nan'"),
    (["-n", "-1"], "whole number"),
    (["-n", "1.5"], "whole number"),
    (["--top", "9" * 30], "--top"),
    (["--ipc-threshold", "-1"], "--ipc-threshold"),
    (["--view", "thraeds"], "threads, cgroups, cpus or programs"),
    (["--format", "xml"], "text, csv, json, prometheus or tiptop"),
    (["--counters", "\x1b[2J\n"], "'?[2J?'"),
    (["--sort", "icp_" * 5000], "--sort"),
    (["--sort", "cpu-pct"], "cpu_pct"),
    (["--columns", "pid,llc_mkpi"], "llc_mpki"),
    (["--columns", "pid,PID"], "twice"),
    (["--columns", ","], "no column"),
    (["-S", "defualt"], "default"),
    (["--theme", "lihgt"], "light"),
    (["-u", "no-such-user"], "no user 'no-such-user'"),
    (["-p", ""], "empty"),
    (["-p", "0"], "not a PID"),
    (["-p", "1,x"], "'x' is not a PID"),
    (["-p", "1", "-p", "sh"], "either PIDs or one name"),
    (["-p", ",".join(map(str, range(1, 300)))], "more than 256"),
    (["-p", "x" * 200], "longer than 127"),
    (["-p", "1", "--", "true"], "not both"),
    (["-K", "--user-only"], "contradict"),
    (["--"], "no command"),
    (["docter"], "did you mean 'doctor'"),
    (["sleep", "1"], "put -- before"),
    (["-b", "doctor"], "before the options"),
    (["doctor", "-b"], "unknown option '-b'"),
    (["doctor", "now"], "no argument 'now'"),
    (["doctor", "--", "true"], "no command after"),
    (["doctor", "--format", "csv"], "cannot print csv"),
], ids=lambda value: ascii(value)[:30])
def test_bad_usage_gets_one_line_that_names_the_cause(stalltop, args, cause):
    assert cause in complaint(stalltop.run(*args), 2)


def test_values_are_taken_as_people_type_them(stalltop):
    report = stalltop.report("-d", "0,2", "--view", "Threads", "--columns", "PID, Name",
                             "-p", f"{os.getpid()}, {os.getpid()},")
    assert report["view"] == "threads"
    assert list(report["rows"][0]) == ["pid", "name", "quality"]


def test_a_pid_that_does_not_exist_is_a_failure(stalltop):
    assert "PID 4194304" in complaint(stalltop.run(*QUICK, "-p", "1,4194304"), 1)


@pytest.mark.parametrize("mistake, status", [
    (["--sort", "nonsense"], 2), (["-p", 4194304], 1), (["--", "no-such-program"], 127)])
def test_a_mistake_leaves_the_output_file_as_it_was(stalltop, tmp_path, mistake, status):
    kept = tmp_path / "kept"
    kept.write_text("last night's figures")
    complaint(stalltop.run("-o", kept, *mistake), status)
    assert kept.read_text() == "last night's figures"


def test_a_good_run_replaces_all_of_the_output_file(stalltop, tmp_path):
    old = tmp_path / "old"
    old.write_text("x" * 1000000)
    stalltop.output(*QUICK, "--format", "json", "-o", old)
    assert json.loads(old.read_text())["schema"] == 1


def test_a_mistake_keeps_the_command_from_running(stalltop, tmp_path):
    complaint(stalltop.run("-o", tmp_path / "no/folder", "--", "touch", tmp_path / "ran"), 1)
    assert not (tmp_path / "ran").exists()


def test_a_closed_standard_output_is_an_error(stalltop):
    closed = ["sh", "-c", 'exec "$@" >&-', "sh"]
    assert "cannot write" in complaint(stalltop.run(*QUICK, under=closed), 1)


def test_a_command_outlives_the_last_refresh(stalltop, tmp_path):
    figures = tmp_path / "figures"
    script = f"until [ -s {figures} ]; do sleep 0.05; done; sleep 0.3; exit 5"
    result = stalltop.run(*QUICK, "--format", "json", "-o", figures, "--", "sh", "-c", script)
    assert result.returncode == 5
    assert figures.read_text().count("\n") == 1


def test_a_command_inherits_neither_signal_settings_nor_descriptors(stalltop, machine):
    for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        assert stalltop.output("-o", "/dev/null", "--", *probe) == machine.output(probe)


def test_a_signal_ends_the_command_too(stalltop):
    stream = stalltop.stream("--", "sh", "-c", "while :; do :; done")
    pid = stream.until(lambda report: report["rows"])["rows"][0]["pid"]
    stream.process.signal(signal.SIGTERM)
    assert stream.process.wait() == -signal.SIGTERM
    assert not pathlib.Path(f"/proc/{pid}").exists()


def test_it_carries_on_after_a_hangup_under_nohup(stalltop):
    stream = stalltop.stream(under=["nohup"])
    stream.next()
    stream.process.signal(signal.SIGHUP)
    for _ in range(3):
        stream.next()
    stream.process.signal(signal.SIGTERM)
    assert stream.process.wait() == -signal.SIGTERM


def test_a_reader_that_has_stopped_does_not_keep_a_signal_from_ending_it(stalltop, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as pipe:
        process = stalltop.stream("-i", "-o", tmp_path / "pipe").process
        wait_for(lambda: not select.select([], [pipe], [], 0)[1], "the pipe to fill")
        process.signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM
