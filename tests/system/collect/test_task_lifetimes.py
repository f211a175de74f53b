"""Tasks start, change and exit at any moment, and descriptors run out."""
import os
import pathlib
import signal

import pytest
from pytest import approx

from harness import NOBODY, skip_or_fail, wait_for

every_mode = pytest.mark.parametrize("counters", ["auto", "proc"])


def stat_fields(pid):
    """Those of /proc/PID/stat, under their numbers in proc(5)."""
    after_name = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2]
    return dict(enumerate(after_name.split(), start=3))


def kernel_totals(pid):
    fields = stat_fields(pid)
    return {"cpu_pct": 100 * (int(fields[14]) + int(fields[15])) / os.sysconf("SC_CLK_TCK"),
            "faults_per_s": int(fields[10]) + int(fields[12])}


def freeze(process):
    process.signal(signal.SIGSTOP)
    wait_for(lambda: stat_fields(process.pid)[3] == "T", "the workload to stop")


@every_mode
@pytest.mark.parametrize("pattern", [("workers", "a", "b", "c"), ("churn", "churn"),
                                     ("sleepers", 300)], ids=lambda pattern: pattern[0])
def test_rates_add_up_to_the_totals_that_the_kernel_keeps(stalltop, workloads, counters, pattern):
    """The workload runs only while it is watched, so the machine's load does not matter."""
    process = workloads.tasks(*pattern)
    freeze(process)
    before = kernel_totals(process.pid)
    stream = stalltop.stream("-d", 0.2, "-i", "-p", process.pid, "--counters", counters,
                             under=["prlimit", "--nofile=1024"])
    stream.next()
    shown = dict.fromkeys(before, 0)

    def add(report):
        row = report.row(pid=process.pid)
        for column in shown:
            shown[column] += row[column] * report["interval_s"]
        return row

    process.signal(signal.SIGCONT)
    stream.until(lambda report: add(report) and shown["cpu_pct"] > 80)
    freeze(process)
    stream.until(lambda report: add(report)["cpu_pct"] == 0)

    for column, total in kernel_totals(process.pid).items():
        assert shown[column] == approx(total - before[column], rel=0.05, abs=5), column


@every_mode
def test_the_busy_thread_among_300_shows_and_so_does_one_that_wakes(stalltop, workloads, counters):
    def running(report):
        return sorted(row["name"] for row in report["rows"] if row["cpu_pct"])

    process = workloads.tasks("sleepers", 300)
    stream = stalltop.stream("-H", "-p", process.pid, "--counters", counters,
                             under=["prlimit", "--nofile=1024"])
    stream.until(lambda report: running(report) == ["busy"])
    process.signal(signal.SIGUSR1)
    stream.until(lambda report: running(report) == ["busy", "woken"])


@pytest.mark.parametrize("change", ["rename", "exec"])
def test_a_process_shows_under_its_new_name(stalltop, workloads, machine, change):
    args = ["changed"] if change == "rename" else [machine.program("burn"), 300, "changed"]
    process = workloads.tasks(change, *args)
    stream = stalltop.stream("-c", "-p", process.pid)
    assert stream.next().column("name") == ["tasks"]
    process.signal(signal.SIGUSR1)
    stream.until(lambda report: report.column("name") == ["changed"])
    row = stream.next().row(pid=process.pid)
    assert 0 < row["cpu_pct"] < 120
    assert ("tasks" in row["command"]) == (change == "rename")


# The first process of a PID namespace: a sleeper has PID 100 until the cue, and then a busy loop.
REUSE = """
as_100() { echo 99 >/proc/sys/kernel/ns_last_pid; "$@" >/dev/null & }
cue=$1 tasks=$2 burn=$3; shift 3
as_100 "$tasks" idle old
"$@" &
read -r _ <"$cue"
kill -KILL 100; wait 100
as_100 "$burn" 300 new
wait
"""


@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_a_reused_pid_gets_a_new_row_with_its_own_counts(stalltop, machine, engine):
    own_pids = ["unshare", "--pid", "--fork", "--mount-proc"]
    if stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", engine, under=own_pids).returncode != 0:
        skip_or_fail(f"the {engine} engine cannot run in a PID namespace here")
    cue = machine.new_path("cue")
    os.mkfifo(cue)
    stream = stalltop.stream(
        "--engine", engine, "-p", 100, "--sticky", "--columns", "pid,name,cpu_pct,measured_pct",
        under=[*own_pids, "sh", "-c", REUSE, "sh", cue, machine.program("tasks"),
               machine.program("burn")])
    stream.until(lambda report: report.find(name="old", cpu_pct=0))
    cue.write_text("\n")
    report = stream.until(lambda report: report.find(name="new", measured_pct=100))
    assert sorted(report.column("name")) == ["new", "old"]
    assert 0 < report.row(pid=100, name="new")["cpu_pct"] < 120
    assert (report.row(pid=100, name="old", exited=True)["cpu_pct"] or 0) < 3


def test_an_interval_that_a_stop_stretched_is_measured(stalltop, workloads):
    process = workloads.burn("burn")
    stream = stalltop.stream("-p", process.pid, "--estimate", "off")
    stream.next()
    freeze(stream.process)
    before = kernel_totals(process.pid)["cpu_pct"]
    wait_for(lambda: kernel_totals(process.pid)["cpu_pct"] > before + 80, "two intervals of work")
    stream.process.signal(signal.SIGCONT)
    report = stream.until(lambda report: report["interval_s"] > 0.75)
    assert 0 < report.row(pid=process.pid)["cpu_pct"] < 120


@pytest.mark.serial
def test_every_process_is_listed_when_descriptors_run_out(stalltop, workloads):
    workloads.crowd(100, 1, 100)
    busiest = workloads.burn("busiest")
    report = stalltop.reports("-i", refreshes=2, under=["prlimit", "--nofile=64"])[-1]
    assert len(report.find(name="crowd-busy")) >= 100
    assert report.row(pid=busiest.pid)["cpu_pct"] > 0
    assert "no_descriptors" not in report.row(pid=busiest.pid)["quality"].values()
    assert report["counters"] == "proc" or any("descriptor" in note for note in report["notes"])


@pytest.mark.serial
def test_a_low_soft_limit_on_descriptors_is_raised(stalltop, workloads):
    workloads.crowd(50, 1, 50)
    report = stalltop.report("-i", "-p", "crowd-busy", under=["prlimit", "--nofile=32:"])
    assert len(report["rows"]) >= 50
    assert not any("descriptor" in note for note in report["notes"])


@pytest.mark.parametrize("view", ["processes", "threads"])
@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_a_fork_storm_causes_no_error_and_no_leak(stalltop, workloads, view, engine):
    if stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", engine).returncode != 0:
        skip_or_fail(f"the {engine} engine cannot run here")
    stream = stalltop.stream("-d", 0.1, "--view", view, "-p", "tasks", "--engine", engine)
    stream.next()

    def descriptors():
        return len(os.listdir(f"/proc/{stream.process.pid}/fd"))

    before = descriptors()
    storms = [workloads.tasks("forks", lifetime_us) for lifetime_us in (100, 20_000, 250_000)]
    for _ in range(20):
        assert all(0 <= cpu_pct < 150 * os.cpu_count()
                   for cpu_pct in stream.next().column("cpu_pct") if cpu_pct is not None)
    for storm in storms:
        storm.stop()
    stream.until(lambda report: descriptors() <= before)


@pytest.mark.serial
def test_cpu_time_of_short_lived_processes_is_not_lost(stalltop, workloads):
    workloads.tasks("forks", 5000)
    assert stalltop.report("-d", 1, "--engine", "task")["system"]["unattributed_cpu_pct"] > 3


def need_engine(stalltop, engine):
    trial = stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", engine)
    if trial.returncode != 0:
        skip_or_fail(trial.stderr)


@pytest.mark.parametrize("engine, user", [("task", None), ("task", NOBODY), ("bpf", None)])
def test_a_process_whose_main_thread_has_exited_is_like_any_other(stalltop, workloads, engine,
                                                                  user):
    need_engine(stalltop, engine)
    process = workloads.tasks("leaderless", "worker", user=user)
    wait_for(lambda: stat_fields(process.pid)[3] == "Z", "the main thread to exit")
    stream = stalltop.stream(
        "--engine", engine, "--counters", "software", "-p", process.pid, "--columns",
        "state,resident_bytes,command,measured_pct,est_memory_pct,huge_pages_pct", user=user)
    row = stream.until(lambda report: report["rows"][0]["quality"].get("est_memory_pct")
                       not in ("pending", "too_few"))["rows"][0]
    assert row["state"] == "R" and row["resident_bytes"] > 100_000
    assert row["command"].endswith("tasks leaderless worker")
    assert row["measured_pct"] > 0 and row["huge_pages_pct"] is not None
    assert "denied" not in row["quality"].values()


@pytest.mark.parametrize("user", [None, NOBODY])
def test_stat_and_profile_see_a_process_whose_main_thread_has_exited(stalltop, workloads, user):
    process = workloads.tasks("leaderless", "worker", user=user)
    wait_for(lambda: stat_fields(process.pid)[3] == "Z", "the main thread to exit")
    assert "denied" not in stalltop.output("stat", "-d", 0.5, "-p", process.pid, user=user)
    assert "spin" in stalltop.output("profile", "-d", 0.3, "-p", process.pid, user=user)


@pytest.mark.parametrize("engine", ["task", "bpf"])
@pytest.mark.parametrize("options", ["-i", "-p {}", "-H -p {}"])
def test_a_zombie_has_a_row_until_it_is_reaped(stalltop, workloads, engine, options):
    need_engine(stalltop, engine)
    parent = workloads.tasks("zombie", "defunct")
    pid = int(parent.output().split()[0])
    stream = stalltop.stream("-d", 0.1, "--engine", engine, *options.format(pid).split(),
                             "--columns", "pid,name,state,cpu_pct")
    for _ in range(3):
        assert stream.next().row(pid=pid, name="defunct", state="Z")["cpu_pct"] == 0
    parent.signal(signal.SIGUSR1)
    stream.until(lambda report: not report.find(pid=pid))


@pytest.mark.parametrize("options", ["--engine task", "--engine bpf", "--engine task --sticky"])
def test_a_process_that_becomes_a_zombie_keeps_its_one_row(stalltop, workloads, options):
    need_engine(stalltop, options.split()[1])
    process = workloads.burn("doomed")
    stream = stalltop.stream("-d", 0.1, "-i", *options.split(), "--columns", "pid,state")
    stream.next()
    process.signal(signal.SIGKILL)
    stream.until(lambda report: report.row(pid=process.pid)["state"] == "Z")
    for _ in range(3):
        assert stream.next().row(pid=process.pid)["state"] == "Z"
