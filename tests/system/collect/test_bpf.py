"""The BPF engine, and the choice of it."""
import pathlib
import signal

import pytest
from pytest import approx

from harness import NOBODY, skip_or_fail

# Runs a copy of true(1) on SIGUSR1, and prints what the kernel's own accounting says they took.
SHORT_RUNS = """
import os, resource, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready", flush=True)
signal.sigwait([signal.SIGUSR1])
for _ in range(int(sys.argv[2])):
    os.waitpid(os.posix_spawn(sys.argv[1], [sys.argv[1]], {}), 0)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("took", usage.ru_utime + usage.ru_stime, usage.ru_minflt + usage.ru_majflt, flush=True)
signal.pause()
"""


@pytest.fixture(autouse=True)
def needs_bpf(stalltop):
    trial = stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", "bpf")
    if trial.returncode != 0:
        skip_or_fail(trial.stderr)


@pytest.fixture
def brief(machine):
    path = pathlib.Path(machine.new_path("programs"))
    machine.output(["install", "-D", "/bin/true", path / "brief"])
    return path / "brief"


@pytest.mark.serial
def test_a_thousand_short_runs_are_accounted_for(stalltop, workloads, machine, brief):
    runner = workloads.start("/usr/bin/python3", "-c", SHORT_RUNS, brief, 1000)
    machine.wait_for(lambda: "ready" in runner.output(), "the runner")
    stream = stalltop.stream("--engine", "bpf")
    stream.next()
    runner.signal(signal.SIGUSR1)
    machine.wait_for(lambda: "took" in runner.output(), "the runs")
    seconds, faults = map(float, runner.output().split()[-2:])

    seen = {"cpu_pct": 0, "faults_per_s": 0}

    def past_the_runs(report):
        for row in report.find(name="brief"):
            for key in seen:
                seen[key] += row[key] * report["interval_s"]
        return seen["cpu_pct"] and not report.find(name="brief")

    stream.until(past_the_runs)
    assert seen["cpu_pct"] / 100 == approx(seconds, rel=0.1)
    assert seen["faults_per_s"] == approx(faults, rel=0.1)


@pytest.mark.serial
def test_a_busy_process_is_counted_without_descriptors_of_its_own(stalltop, workloads):
    workloads.crowd(100, 1, 100)
    report = stalltop.report("--engine", "bpf", under=["prlimit", "--nofile=48"])
    rows = report.find(name="crowd-busy")
    assert report["engine"] == "bpf"
    assert len(rows) == 100
    assert sum(row["measured_pct"] == 100 for row in rows) >= 95


def covers(*names):
    """Not in every refresh: some kernels leave switches out of the tracepoint."""
    return lambda report: all(report.find(name=name, measured_pct=100) for name in names)


@pytest.mark.threads
def test_threads_are_kept_apart(stalltop, workloads):
    process = workloads.tasks("workers", "one", "two")
    stream = stalltop.stream("--engine", "bpf", "-H", "-p", process.pid)
    report = stream.until(covers("one", "two"))
    assert report.row(name="one")["tid"] != report.row(name="two")["tid"]


def test_ids_are_those_of_our_pid_namespace(stalltop, machine):
    script = f'{machine.program("burn")} 60 inside & exec "$@"'
    report = stalltop.stream("--engine", "bpf", under=[
        "unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script, "sh"
    ]).until(covers("inside"))
    assert report.row(name="inside")["pid"] == 2
    assert set(report.column("name")) <= {"inside", "stalltop"}


def loaded_programs(stream):
    """The IDs of the BPF programs that the process holds."""
    infos = pathlib.Path(f"/proc/{stream.process.pid}/fdinfo").iterdir()
    texts = [info.read_text() for info in infos if int(info.name) < 32 and info.exists()]
    return {line.split()[1] for text in texts for line in text.splitlines()
            if line.startswith("prog_id")}


def test_nothing_stays_loaded_after_a_kill(stalltop, machine):
    stream = stalltop.stream("--engine", "bpf", "-d", 1)
    stream.next()
    programs = loaded_programs(stream)

    def still_there():
        return [number for number in programs
                if machine.run(["/usr/sbin/bpftool", "prog", "show", "id", number]).returncode == 0]

    assert len(still_there()) == 3
    stream.process.signal(signal.SIGKILL)
    machine.wait_for(lambda: not still_there(), "the programs to be unloaded")


@pytest.mark.threads
def test_auto_takes_up_bpf_for_short_lived_processes(stalltop, workloads, brief):
    workloads.start("sh", "-c", f"while :; do {brief}; done")
    assert stalltop.stream("--engine", "auto").until(
        lambda report: report.find(name="brief", pid=None))


@pytest.mark.unsanitized("a sanitizer has its own allocator")
def test_taking_up_bpf_later_holds_no_more_memory_than_starting_with_it(stalltop, workloads, brief):
    def anonymous_kib(engine):
        stream = stalltop.stream("--engine", engine, "--top", 1, "--estimate", "off")
        stream.until(lambda report: report["engine"] == "bpf")
        status = stalltop.machine.output(["cat", f"/proc/{stream.process.pid}/status"])
        return int(status.split("RssAnon:")[1].split()[0])

    workloads.start("sh", "-c", f"while :; do {brief}; done")
    assert anonymous_kib("auto") < 2 * anonymous_kib("bpf")


def test_without_privilege_auto_carries_on_and_bpf_is_an_error(stalltop, workloads, brief):
    workloads.start("sh", "-c", f"while :; do {brief}; done")
    reports = stalltop.reports("--engine", "auto", refreshes=3, user=NOBODY)
    assert {report["engine"] for report in reports} == {"task"}
    refused = stalltop.run("-b", "--engine", "bpf", user=NOBODY)
    assert refused.returncode == 1
    assert "CAP_BPF" in refused.stderr
