"""stalltop stat on this machine, whatever counters it has."""
import json
import signal

import pytest

from harness import NOBODY, skip_or_fail, wait_for

JSON = ("stat", "--format", "json")
SPIN = "i=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done"


def stat(stalltop, *args, status=0, **how):
    result = stalltop.run(*JSON, *args, **how)
    assert result.returncode == status, result.stderr
    return json.loads(result.stderr if "--" in args else result.stdout)


def test_the_command_keeps_its_input_output_and_status(stalltop):
    piped = ["sh", "-c", 'echo hello | "$@"', "sh"]
    result = stalltop.run("stat", "--", "sh", "-c", "cat; exit 7", under=piped)
    assert (result.returncode, result.stdout) == (7, "hello\n")
    assert "failed, with status 7" in result.stderr


@pytest.mark.parametrize("probe", [["grep", "^Sig[BI]", "/proc/self/status"],
                                   ["ls", "/proc/self/fd"], ["sh", "-c", "ulimit -n"]])
def test_no_run_inherits_signal_settings_descriptors_or_limits(stalltop, machine, probe):
    limited = ["prlimit", "--nofile=500:1000"]
    output = stalltop.output("stat", "-r", 2, "--", *probe, under=limited)
    assert output == 2 * machine.output([*limited, *probe])


@pytest.mark.parametrize("counters", ["auto", "proc"])
def test_the_time_of_children_is_included(stalltop, counters):
    result = stalltop.run(*JSON, "--counters", counters, "--", "bash", "-c",
                          f"({SPIN}) & ({SPIN}) & wait; times")
    charged = sum(float(word[2:-1]) for word in result.stdout.split())
    assert json.loads(result.stderr)["metrics"]["cpu_s"] == pytest.approx(charged, rel=0.5)


def test_what_cannot_be_counted_is_null_with_a_reason(stalltop):
    report = stat(stalltop, "--counters", "proc", "--", "true")
    absent = {key for key, value in report["metrics"].items() if value is None}
    assert {"ipc", "instructions", "est_memory_pct"} <= absent <= set(report["quality"])
    assert report["verdict"] is None


def test_repeats_give_the_average_run_and_the_spread(stalltop):
    once, thrice = stat(stalltop, "--", "true"), stat(stalltop, "-r", 3, "--", "true")
    spread = thrice["spread"]["elapsed_s"]
    assert (once["spread"], thrice["runs"], spread["n"]) == ({}, 3, 3)
    assert spread["min"] < thrice["metrics"]["elapsed_s"] < spread["max"]
    assert thrice["metrics"]["faults"] == pytest.approx(once["metrics"]["faults"], rel=0.3)


def test_a_failing_run_ends_the_series_and_is_left_out(stalltop, tmp_path):
    script = f"echo >>{tmp_path}/runs; [ $(wc -l <{tmp_path}/runs) -lt 3 ] || exit 4"
    report = stat(stalltop, "-r", 9, "--", "sh", "-c", script, status=4)
    assert (tmp_path / "runs").read_text() == "\n" * 3
    assert (report["runs"], report["failed"]) == (2, True)


def test_a_command_that_cannot_run_leaves_the_saved_report_alone(stalltop, tmp_path):
    (tmp_path / "saved").write_text("precious")
    result = stalltop.run("stat", "-o", tmp_path / "saved", "--", "no-such-program")
    assert (result.returncode, (tmp_path / "saved").read_text()) == (127, "precious")
    assert "cannot run 'no-such-program'" in result.stderr


def test_a_signal_reaches_the_command_and_ends_the_series(stalltop, workloads):
    script = "trap 'echo caught; exit 0' TERM; echo ready; while :; do sleep 0.05; done"
    process = workloads.start(stalltop.path, *JSON, "-o", "-", "-r", 5, "--", "sh", "-c", script)
    wait_for(process.output, "the command to start")
    process.signal(signal.SIGTERM)
    assert process.wait() == 0
    ready, caught, report = process.output().splitlines()
    assert (ready, caught, json.loads(report)["failed"]) == ("ready", "caught", True)


@pytest.mark.parametrize("counters", ["auto", "proc"])
def test_attaching_counts_the_children_that_are_already_there(stalltop, workloads, counters):
    parent = workloads.start("sh", "-c", "(echo ready; while :; do :; done) & wait")
    wait_for(parent.output, "the child to start")
    report = stat(stalltop, "--counters", counters, "-p", parent.pid, "-d", 0.5)
    assert report["attached"] and report["metrics"]["elapsed_s"] >= 0.5
    assert 2 < report["metrics"]["cpu_pct"] < 110


@pytest.mark.parametrize("ends", ["process", "stalltop"])
def test_attaching_ends_early_with_a_report(stalltop, workloads, ends):
    target = workloads.burn("burn")
    watcher = workloads.start(stalltop.path, *JSON, "-p", target.pid, "-d", 3000)

    def is_watching():
        with open(f"/proc/{watcher.pid}/wchan") as wchan:
            return "poll" in wchan.read()

    wait_for(is_watching, "the counting to begin")
    (target if ends == "process" else watcher).signal(signal.SIGINT)
    assert watcher.wait() == 0
    assert json.loads(watcher.output())["subject"] == f"burn (PID {target.pid})"


def test_without_a_pmu_a_pointer_chase_gets_a_labelled_estimate(stalltop, machine):
    if "zydis" not in stalltop.output("--features"):
        skip_or_fail("this build makes no estimates")
    report = stat(stalltop, "--counters", "software", "--", machine.program("kernels"), "chase",
                  "256M", 1.5)
    assert report["quality"]["est_memory_pct"] == "estimated"
    assert report["metrics"]["est_memory_pct"] > 20


def test_the_page_is_inert_ascii_within_80_columns(stalltop):
    page = stalltop.run("stat", "-r", 2, "--", "true", "é\x1b[2J", *["word"] * 40, "x" * 200,
                        env={"LANG": "C"}).stderr
    assert "+-" in page and page.isascii() and "\x1b" not in page
    assert max(map(len, page.splitlines())) <= 80


def test_the_process_of_another_user_is_refused(stalltop, workloads):
    result = stalltop.run("stat", "-p", workloads.burn("burn").pid, "--counters", "software",
                          user=NOBODY)
    assert (result.returncode, result.stdout) == (1, "")
    assert "stalltop doctor" in result.stderr


@pytest.mark.parametrize("args, status, cause", [
    ([], 2, "needs -p"), (["-r", 2, "-p", 1], 2, "-r goes with a command"),
    (["-r", 0, "--", "true"], 2, "1 to 10000"), (["-p", 4194304], 1, "no running process"),
    (["-o", "/no/folder", "--", "echo", "ran"], 1, "cannot write"),
])
def test_a_mistake_is_named(stalltop, args, status, cause):
    result = stalltop.run("stat", *args)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr
