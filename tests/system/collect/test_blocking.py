"""Reads that block cost their own cell, and a scan that is held up distorts no rate."""
import contextlib
import fcntl
import os
import pathlib
import signal
import time

import pytest

from harness import NOBODY, Report, skip_or_fail, wait_for

pytestmark = pytest.mark.threads

BIND = 'while [ "$1" != -- ]; do mount --bind "$1" "$2"; shift 2; done; shift; exec "$@"'


@pytest.fixture(autouse=True)
def needs_namespaces(machine):
    if machine.run(["unshare", "--mount", "true"]).returncode != 0:
        skip_or_fail("namespaces cannot be made here")


@pytest.fixture
def fifo(machine):
    """Opening it blocks, as does a read of a process whose memory is locked."""
    path = machine.new_path("fifo")
    os.mkfifo(path)
    return path


def covering(source, *targets):
    """Runs what follows with `source` in place of each target, in its own mount namespace."""
    pairs = [path for target in targets for path in (source, target)]
    return ["unshare", "--mount", "sh", "-ec", BIND, "sh", *pairs, "--"]


def blocked_threads(process):
    return [path for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/wchan")
            if path.read_text() in ("wait_for_partner", "fifo_open", "pipe_wait")]


@contextlib.contextmanager
def leased(path):
    """Whoever opens the file blocks until this ends. Gives a test of whether someone does."""
    def take():
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # Unlike SIGIO, it is ignored.
        with contextlib.suppress(BlockingIOError):
            return fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK) == 0

    with path.open("r+b") as file:
        wait_for(take, "the file to be closed")
        yield lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK


def test_the_command_line_of_a_task_outside_the_filter_is_not_read(stalltop, workloads, machine):
    shown, other = workloads.burn("shown"), workloads.burn("other")
    path = machine.new_path("cmdline")
    path.touch()
    with leased(path) as opened:
        report = stalltop.report("-c", "-p", shown.pid,
                                 under=covering(path, f"/proc/{other.pid}/cmdline"))
        assert report.row(pid=shown.pid)["command"].endswith(" shown")
        assert not opened()


def test_stuck_command_lines_cost_their_own_cells(stalltop, workloads, fifo):
    stuck = [workloads.start("sleep", 300).pid for _ in range(20)]
    healthy = workloads.tasks("idle", "healthy")
    report = stalltop.report("-c", "-p", ",".join(map(str, [*stuck, healthy.pid])),
                             under=covering(fifo, *(f"/proc/{pid}/cmdline" for pid in stuck)))
    assert report.row(pid=healthy.pid)["command"].endswith("idle healthy")
    for row in map(lambda pid: report.row(pid=pid), stuck):
        assert (row["command"], row["quality"]["command"], row["cpu_pct"]) == (None, "pending", 0)


def test_a_stuck_read_is_not_repeated_and_does_not_outlive_sigterm(stalltop, workloads, fifo):
    pid = workloads.burn("stuck").pid
    stream = stalltop.stream("-d", 0.1, "-c", "-p", pid,
                             under=covering(fifo, f"/proc/{pid}/cmdline"))
    for _ in range(4):
        assert stream.next().row(pid=pid)["cpu_pct"] is not None
    # The command line is read once to be shown, and once for the settings in it.
    wait_for(lambda: len(blocked_threads(stream.process)) == 2, "one read of each kind to be stuck")
    stream.process.signal(signal.SIGTERM)
    assert stream.process.wait() == -signal.SIGTERM


def test_a_process_that_has_exited_keeps_its_command_line(stalltop, machine):
    text = stalltop.output("-b", "-c", "-d", 0.1, "--engine", "task", "--format", "json", "--",
                           machine.program("burn"), 0.6, "finishing")
    rows = [row for line in text.splitlines() for row in Report.parse(line).find(name="finishing")]
    assert rows and all(row["command"].endswith("burn 0.6 finishing") for row in rows)


@pytest.mark.parametrize("file, column", [("smaps_rollup", "huge_pages_pct"),
                                          ("mem", "est_memory_pct"),
                                          ("maps", "est_memory_pct")])
def test_a_stuck_read_of_memory_costs_one_cell(stalltop, workloads, fifo, file, column):
    # They are one program, but the code of one is not in the cache through the other.
    stuck, healthy = workloads.kernel("div"), workloads.kernel("chase")
    stream = stalltop.stream("-d", 0.2, "-p", f"{stuck.pid},{healthy.pid}", "--counters",
                             "software", "--columns", f"pid,cpu_pct,{column}",
                             under=covering(fifo, f"/proc/{stuck.pid}/{file}"))
    report = stream.until(lambda report: report.row(pid=healthy.pid)["quality"].get(column)
                          not in ("pending", "too_few"))
    if report.row(pid=healthy.pid)["quality"].get(column) == "unsupported":
        skip_or_fail("this machine has no estimates")
    assert report.row(pid=healthy.pid)[column] is not None
    stream.until(lambda _: blocked_threads(stream.process))
    for _ in range(2):
        assert stream.next().row(pid=stuck.pid)["quality"][column] == "pending"
    stream.process.signal(signal.SIGTERM)
    assert stream.process.wait() == -signal.SIGTERM


@pytest.mark.parametrize("engine", ["task", "bpf"])
def test_users_are_numbers_until_their_names_arrive(stalltop, workloads, machine, engine):
    trial = stalltop.run("-b", "-n", 1, "-d", 0.1, "--engine", engine)
    if trial.returncode != 0:
        skip_or_fail(trial.stderr)
    passwd = machine.new_path("passwd")
    passwd.write_text(f"root:x:0:0::/:/bin/sh\nlate:x:{NOBODY}:{NOBODY}::/:/bin/sh\n")
    name = f"u{os.getpid()}u"
    program = machine.new_path("programs") / name
    machine.output(["install", "-D", machine.program("tasks"), program])
    forks = workloads.start(program, "forks", 20000, user=NOBODY)
    wait_for(lambda: "ready" in forks.output(), "the workload")
    options = ("-d", 0.1, "--engine", engine, "-i", "-p", name)
    under = covering(passwd, "/etc/passwd")
    with leased(passwd):
        assert set(stalltop.report(*options, under=under).column("user")) == {str(NOBODY)}
        stream = stalltop.stream(*options, under=under)
        assert set(stream.next().column("user")) == {str(NOBODY)}
    stream.until(lambda report: set(report.column("user")) == {"late"})
    passwd.write_text("")
    for _ in range(3):
        assert set(stream.next().column("user")) == {"late"}


@pytest.mark.serial
@pytest.mark.parametrize("view, file", [("processes", "loadavg"), ("threads", "loadavg"),
                                        ("cgroups", "loadavg"), ("processes", "stat")])
def test_a_scan_that_is_held_up_distorts_no_rate(stalltop, workloads, machine, view, file):
    path = machine.new_path(file)
    path.write_text(pathlib.Path("/proc", file).read_text())
    process = workloads.burn("burn")
    stream = stalltop.stream("-d", 0.2, "--view", view, "-p", process.pid, "--estimate", "off",
                             under=covering(path, f"/proc/{file}"))
    stream.next()
    with leased(path) as opened:
        wait_for(opened, "a scan")
        time.sleep(1.2)
    reports = [stream.next() for _ in range(stream.process.output().count("\n") + 2)]
    assert all(0 < report["rows"][0]["cpu_pct"] < 115 for report in reports)
    # No interval is left out.
    assert max(report["interval_s"] for report in reports) > 1


@pytest.mark.parametrize("uid, name", [(54321, "late"), (54322, "?")])
def test_a_filters_user_is_named_even_without_a_task(stalltop, machine, uid, name):
    passwd = machine.new_path("passwd")
    passwd.write_text("late:x:54321:54321::/:/bin/sh\n")
    text = stalltop.batch("-d", 0.1, "--format", "tiptop", "-u", uid,
                          under=covering(passwd, "/etc/passwd"))
    assert f"watching uid {uid} '{name}'" in text
