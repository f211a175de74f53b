"""Ways to run a program and to measure what a unit of its work costs, without stalltop.

A load is a function that gives a context. That yields a `Running` once the work is steady.
"""
import collections
import contextlib
import functools
import os
import pathlib
import re
import shutil
import signal
import subprocess
import tempfile
import time

import servers
from common import cpu_seconds, running
from watching import SCRIPTS, USER, VERDICT_WITHIN_S, as_user, staged

# A program that reports only at its end runs for this long, which outlasts the watching.
RUN_S = VERDICT_WITHIN_S + 1
PERIOD_US = 100000

# `name` is that of the program's row. `finish()` gives the Cost since the context began.
Running = collections.namedtuple("Running", "name finish")
Cost = collections.namedtuple("Cost", "cpu_s elapsed_s")


def load(generator):
    """Makes a generator into a function that takes its arguments and gives a load."""
    return functools.partial(functools.partial, contextlib.contextmanager(generator))


@functools.cache
def _work_folder():
    folder = tempfile.TemporaryDirectory(prefix="stalltop-loads-")
    os.chmod(folder.name, 0o755)
    return folder


def _build(*argv):
    subprocess.run(argv, cwd=_work_folder().name, check=True, umask=0o022)


@functools.cache
def java_classes():
    _build("javac", "-d", "classes", SCRIPTS / "Causes.java")
    return f"{_work_folder().name}/classes"


@functools.cache
def go_program():
    _build("env", f"GOCACHE={_work_folder().name}/cache", "go", "build", SCRIPTS / "causes.go")
    return f"{_work_folder().name}/causes"


@functools.cache
def text_file():
    path = pathlib.Path(_work_folder().name, "text")
    path.write_text("".join(f"{n} GET /item/{n * 7919 % 100003} 200 {n * n % 9973} bytes\n"
                            for n in range(500000)))
    path.chmod(0o644)
    return path


def _command(argv):
    """A word that is a function is called only now, so that a case builds only what it needs."""
    return [*as_user(USER), *(str(word() if callable(word) else word) for word in argv)]


@contextlib.contextmanager
def _started(argv, output=subprocess.DEVNULL):
    # A session of its own would be a scheduling group of its own, with its own share of the CPUs.
    with subprocess.Popen(_command(argv), cwd="/tmp", stdin=subprocess.DEVNULL, stdout=output,
                          preexec_fn=os.setpgrp) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _metered(name, units, used_s, warm_s):
    """`units()` and `used_s()` give the work and the CPU time so far."""
    def read():
        return units(), used_s(), time.monotonic()

    def finish():
        done, cpu_s, elapsed_s = (after - before for before, after in zip(first, read()))
        if not done:
            raise SystemExit(f"{name} has done no work")
        return Cost(cpu_s / done, elapsed_s / done)

    servers.wait_until(units, f"{name} to begin its work")
    time.sleep(warm_s)
    first = read()
    return Running(name, finish)


@load
def ticking(name, *argv, warm_s=0.2):
    """The program writes one byte for each unit of work."""
    with tempfile.TemporaryFile() as ticks, _started(argv, ticks) as process:
        yield _metered(name, lambda: os.fstat(ticks.fileno()).st_size,
                       lambda: cpu_seconds(process.pid), warm_s)


def _cpu_controller():
    """Where it is mounted, and whether that is cgroup v1."""
    for options in ["-t", "cgroup", "-O", "cpu"], ["-t", "cgroup2"]:
        if mounts := subprocess.run(["findmnt", "-nro", "TARGET", *options], text=True,
                                    capture_output=True).stdout.split():
            return pathlib.Path(mounts[0]), "cpu" in options
    raise SystemExit("no cgroup file system is mounted")


@contextlib.contextmanager
def _nested_cgroups(percents):
    """Yields the innermost. Each, from the outermost, may use so much of a CPU, or any if None."""
    cgroup, is_v1 = _cpu_controller()
    with contextlib.ExitStack() as made:
        for percent in percents:
            if not is_v1:
                (cgroup / "cgroup.subtree_control").write_text("+cpu")
            cgroup = pathlib.Path(tempfile.mkdtemp(prefix="stalltop-bench-", dir=cgroup))
            made.callback(cgroup.rmdir)
            cgroup.chmod(0o755)
            if percent:
                (cgroup / ("cpu.cfs_quota_us" if is_v1 else "cpu.max")).write_text(
                    str(PERIOD_US * percent // 100))
        yield cgroup


@load
def filtering(name, *argv, key="wchar", quotas=()):
    """The work is the bytes that the program writes, or with the key `rchar` reads."""
    with _nested_cgroups(quotas) as cgroup, _started(argv) as process:
        def units():
            io = pathlib.Path(f"/proc/{process.pid}/io").read_text()
            return int(re.search(rf"{key}: (\d+)", io)[1])

        if quotas:
            (cgroup / "cgroup.procs").write_text(str(process.pid))
        yield _metered(name, units, lambda: cpu_seconds(process.pid), 0.2)


def _last_number(name, pattern, text):
    if not (found := re.findall(pattern, text)):
        raise SystemExit(f"{name} did not report its work:\n{text}")
    return float(found[-1])


@load
def workload(name, *argv):
    """A program of tests/workloads, which after RUN_S prints its CPU nanoseconds per operation."""
    with running(*_command(argv)) as process:
        yield Running(name, lambda: Cost(
            _last_number(name, r"[\d.]+", process.stdout.read()) / 1e9, None))


def _cpu_s_to_end(process):
    """It includes the children that the process has waited for."""
    _, _, usage = os.wait4(process.pid, 0)
    return usage.ru_utime + usage.ru_stime


@load
def reporting(name, pattern, *argv):
    """The program ends after RUN_S, and prints its units of work where `pattern` has a group."""
    with _started(["sh", "-c", 'exec "$@" 2>&1', "sh", *argv], subprocess.PIPE) as process:
        def finish():
            units = _last_number(name, pattern, process.stdout.read().decode())
            return Cost(_cpu_s_to_end(process) / units, None)

        time.sleep(0.2)
        yield Running(name, finish)


@load
def counted(name, option, units, threads, *argv):
    """`option` sets each thread's units of work. A long run is watched, and a short one timed."""
    with _started([*argv, f"{option}={100 * units}"]) as endless:
        def finish():
            endless.kill()
            with _started([*argv, f"{option}={units}"]) as process:
                return Cost(_cpu_s_to_end(process) / (units * threads), None)

        time.sleep(0.2)
        yield Running(name, finish)


@load
def redis(*client_options):
    program, client = (staged(shutil.which(f"redis-{name}")) for name in ("server", "benchmark"))
    with servers.server_folder() as folder:
        path = folder / "socket"
        with running(*as_user(servers.SERVER_USER), program, "--port", 0, "--unixsocket", path,
                     "--save", "", "--dir", folder, ready="eady to accept") as server, \
                _started([client, "-s", path, "-q", "-n", 2 * 10**9, *client_options, "incr", "n"]):
            def units():
                return int(subprocess.check_output(["redis-cli", "-s", path, "incrby", "n", "0"]))

            yield _metered("redis-server", units, lambda: cpu_seconds(server.pid), 0.2)


class _Unconfined:
    """With a CPU each for the server and its client, neither waits for one."""

    def argv(self, *words):
        return [*as_user(servers.SERVER_USER), *map(str, words)]


class Postgres(_Unconfined, servers.Postgres):
    CLIENTS = 1


class Memcached(_Unconfined, servers.Memcached):
    THREADS = 1


# Filling a server takes long, so it is kept for the twin. The caller closes this after each pair.
kept_servers = contextlib.ExitStack()


@functools.cache
def _server(kind):
    kept_servers.callback(_server.cache_clear)
    folder = kept_servers.enter_context(servers.server_folder())
    return kept_servers.enter_context(kind(folder).started())


@load
def serving(kind, entries):
    server = _server(kind)
    with server.client(kind.name, entries) as client:
        def finish():
            used_s, elapsed_s = server.cpu_seconds() - before, time.monotonic() - start
            rates = [servers.next_rate(client) for _ in range(int(elapsed_s))]
            return Cost(used_s / elapsed_s / (sum(rates) / len(rates)), None)

        servers.warm_up(server, client)
        before, start = server.cpu_seconds(), time.monotonic()
        yield Running(kind.name, finish)


@load
def beside(inner, count, *argv):
    """Runs a load beside so many copies of a command."""
    with contextlib.ExitStack() as others:
        for _ in range(count):
            others.enter_context(_started(argv))
        with inner() as it:
            yield it
