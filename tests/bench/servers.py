#!/usr/bin/python3
"""Verdicts on PostgreSQL and memcached, each beside an innocent busy job.

A server holds far more data than the cache. In a large case the requests go all over it, and in a
small case the same requests go to a thousand entries. The truth is the share of the CPU time of a
request that the small case saves.

Run by itself, this keeps one case under load, for watching by hand.
"""
import argparse
import collections
import contextlib
import glob
import os
import pathlib
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time

from common import PROGRAMS, STALLTOP, cpu_seconds, running, table
from watching import (CPU, MEMORY, SCRIPTS, USER, History, as_user, command, reports, seconds,
                      selected, share_range, side_by_side, staged, target)

SERVER_USER = USER or "nobody"
SMALL = 1000
TRUTH_S, REFRESHES, PATIENCE_S = 3, 5, 120
# Measured truths vary by this much, so a case this near to the cut may have either verdict.
DOUBT = 0.1

# The innocent job has a CPU to itself, or 64 backends would leave it next to nothing.
CPUS = sorted(os.sched_getaffinity(0))
ON_SERVER_CPUS = ["taskset", "-c", ",".join(map(str, CPUS[:-1] or CPUS))]
ON_LAST_CPU = ["taskset", "-c", CPUS[-1]]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(0.1)


class Server:
    """Listens on a Unix socket in `folder`, and on nothing else."""

    def __init__(self, folder):
        self.folder = folder
        self.process = None

    def argv(self, *words):
        return [*as_user(SERVER_USER), *map(str, ON_SERVER_CPUS), *map(str, words)]

    @contextlib.contextmanager
    def _serving(self, argv, is_ready):
        path = self.folder / f"{self.name}.log"

        def has_started():
            if self.process.poll() is not None:
                raise SystemExit(f"{self.name} did not start:\n{path.read_text()}")
            return is_ready(path.read_text())

        with open(path, "w") as log, subprocess.Popen(
                self.argv(*argv), cwd=self.folder, stdout=log, stderr=log) as self.process:
            try:
                wait_until(has_started, self.name)
                yield
            finally:
                self.process.send_signal(signal.SIGINT)

    def _client(self, *argv):
        """It reports its requests a second, once a second."""
        return running(*self.argv("sh", "-c", 'exec "$@" 2>&1', "sh", *argv), ready=None)

    def pids(self):
        pid = self.process.pid
        children = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text()
        return [pid, *map(int, children.split())]

    def faults(self):
        return sum(int(pathlib.Path(f"/proc/{pid}/stat").read_text().split()[9])
                   for pid in self.pids())

    def cpu_seconds(self):
        return sum(map(cpu_seconds, self.pids()))


class Postgres(Server):
    name = "postgres"
    SCALE, CLIENTS = 40, 64
    entries = SCALE * 100000
    # With one row for each query, as in `pgbench -S`, parsing and the kernel take most of the time.
    LOADS = {
        "postgres": ("prepared", r"""\set first random(1, 1000000000)
            select sum(abalance) from generate_series(:first, :first + 199) n
            join pgbench_accounts on aid = (hashint4(n) & 2147483647) % :entries + 1;"""),
        "postgres_select": ("simple", r"""\set aid random(1, :entries)
            select abalance from pgbench_accounts where aid = :aid;"""),
    }
    # Each backend first maps all the shared buffers that it will use. Page faults would otherwise
    # go on for minutes.
    FIRST_QUERY = r"""\if :is_new
        select sum(abalance) from pgbench_accounts
        where aid = any(array(select generate_series(1, :entries, 200)));
        \set is_new 0
        \endif
        """
    SETTINGS = ["listen_addresses=", "shared_buffers=1GB", "fsync=off", "autovacuum=off",
                "jit=off", "max_parallel_workers_per_gather=0", "wal_level=minimal",
                "max_wal_senders=0", "dynamic_shared_memory_type=mmap"]

    def _find_programs(self):
        for unpacked in STALLTOP.parent.glob("servers/usr/lib/postgresql/*/bin"):
            # The server's user may not be able to enter the build folder.
            for part in "lib", "share":
                shutil.copytree(unpacked.parents[3] / part / "postgresql",
                                self.folder / "usr" / part / "postgresql", dirs_exist_ok=True,
                                ignore=shutil.ignore_patterns("bitcode", "man"),
                                ignore_dangling_symlinks=True)
            return self.folder / "usr/lib/postgresql" / unpacked.parent.name / "bin"
        for initdb in *glob.glob("/usr/lib/postgresql/*/bin/initdb"), shutil.which("initdb"):
            if initdb:
                return pathlib.Path(initdb).parent
        raise SystemExit("no PostgreSQL: run ./bootstrap install bench")

    def _pgbench(self, *options):
        return [self.programs / "pgbench", "-h", self.folder, "-p", 5432, "-U", "bench", "-n",
                *options, "postgres"]

    def _run(self, argv, text=""):
        result = subprocess.run(self.argv(*argv), cwd=self.folder, input=text, text=True,
                                capture_output=True)
        if result.returncode:
            raise SystemExit(result.stderr)

    @contextlib.contextmanager
    def started(self):
        self.programs = self._find_programs()
        data, filled = self.folder / "data", self.folder / "filled"
        if not data.exists():
            self._run([self.programs / "initdb", "-N", "-A", "trust", "-U", "bench", "--no-locale",
                       data])
        with self._serving([self.programs / "postgres", "-D", data, "-k", self.folder, "-p", 5432,
                            *(f"--{setting}" for setting in self.SETTINGS)],
                           lambda log: "ready to accept" in log):
            if not filled.exists():
                self._run(self._pgbench("-i", "-I", "dtGvp", "-s", self.SCALE))
                filled.touch()
            self._run(self._pgbench("-t", 1, "-f", "-"),
                      "create extension if not exists pg_prewarm; select "
                      "pg_prewarm('pgbench_accounts'), pg_prewarm('pgbench_accounts_pkey');")
            yield self

    def client(self, load, entries):
        protocol, text = self.LOADS[load]
        script = self.folder / "load.sql"
        script.write_text(self.FIRST_QUERY + text)
        script.chmod(0o644)
        return self._client(*self._pgbench("-c", self.CLIENTS, "-M", protocol, "-P", 1, "-T", 86400,
                                           "-D", f"entries={entries}", "-D", "is_new=1",
                                           "-f", script))


class Memcached(Server):
    name = "memcached"
    THREADS = 4
    entries = 3000000
    LOADS = ["memcached"]

    @contextlib.contextmanager
    def started(self):
        program = shutil.which("memcached")
        if not program:
            raise SystemExit("no memcached: run ./bootstrap install bench")
        self.socket = self.folder / "memcached.socket"
        self.socket.unlink(missing_ok=True)
        with self._serving([staged(program), "-s", self.socket, "-U", 0, "-t", self.THREADS,
                            "-m", 1024, "-o", "hashpower=22"], self._accepts):
            self._fill()
            yield self

    def _accepts(self, _):
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.socket)) == 0

    def _fill(self):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(self.socket))
            for first in range(0, self.entries, SMALL):
                client.sendall(b"".join(b"set %07d 0 0 1 noreply\r\nx\r\n" % key
                                        for key in range(first, first + SMALL)))
            client.sendall(b"version\r\n")
            client.recv(100)

    def client(self, _, entries):
        return self._client("/usr/bin/python3", staged(SCRIPTS / "multiget.py"), self.socket,
                            entries, 2 * self.THREADS)


SERVERS = {load: server for server in (Postgres, Memcached) for load in server.LOADS}
SIZES = "small", "large"


@contextlib.contextmanager
def server_folder(kept=None):
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(kept or stack.enter_context(
            tempfile.TemporaryDirectory(prefix="stalltop-server-"))).resolve()
        folder.mkdir(0o700, exist_ok=True)
        if os.getuid() == 0:
            os.chown(folder, pwd.getpwnam(SERVER_USER).pw_uid, -1)
        yield folder


def next_rate(client):
    for line in client.stdout:
        if match := re.match(r"progress: .*?([\d.]+) tps", line):
            return float(match[1])
        if not line.startswith("pgbench ("):
            print(line, end="", file=sys.stderr)
    raise SystemExit("the client has ended")


def warm_up(server, client):
    def settled():
        before = server.faults()
        return next_rate(client) > 0 and server.faults() - before < 2000

    next_rate(client)
    wait_until(settled, "page faults to stop")


@contextlib.contextmanager
def under_load(server, load, size):
    """Yields the client, and the server's CPU time for each request."""
    with running(*ON_LAST_CPU, *command(PROGRAMS / "workloads/kernels", "alu", "16K", 86400)), \
            server.client(load, server.entries if size == "large" else SMALL) as client:
        warm_up(server, client)
        before = server.cpu_seconds()
        requests = sum(next_rate(client) for _ in range(TRUTH_S))
        yield client, (server.cpu_seconds() - before) / requests


def describe_stat(stat):
    return f"{share_range(stat['metrics'])} {stat['verdict'] or 'none'}" if stat else "failed"


def describe_profile(profile):
    """The share of all time that waits, in the functions that have an estimate."""
    if not profile:
        return "failed"
    waits = collections.Counter()
    for function in profile["functions"]:
        if function["est_memory_pct"] is not None:
            waits[function["name"]] += function["time_pct"] * function["est_memory_pct"] / 100
    if not waits:
        return "none"
    most = max(waits, key=waits.get)
    return f"{sum(waits.values()):.0f}" + (f", {waits[most]:.0f} in {most}" if waits[most] else "")


def judge(case, truth, history):
    if case == "postgres_select_large" and abs(truth - 0.5) < DOUBT:
        return "none"
    # The other large cases are meant to wait. One that does not has tested nothing.
    if case.endswith("_small") or case == "postgres_select_large" and truth < 0.5:
        return target(case, history.is_not_accused())
    return target(case, truth >= 0.5 and history.holds(MEMORY))


def measure(server, load, row):
    for size in SIZES:
        case = f"{load}_{size}"
        if size == "large" and not selected(case):
            return
        with under_load(server, load, size) as (_, request_s):
            if size == "small":
                small_s = request_s
            if not selected(case):
                continue
            with side_by_side(1, REFRESHES - 1) as ((watcher, _), refreshes, percents):
                history = History(server.name, watcher.started, refreshes)
            stat, profile = reports(server.name, "stat", "profile")
        truth = max(0, 1 - small_s / request_s)
        verdict = MEMORY if history.having(MEMORY) or truth >= 0.5 else CPU
        row(case, history.cpu_pct, f"{1e6 * request_s:.0f} us", f"{100 * truth:.0f}",
            history.estimate, history.verdict, history.culprit,
            seconds(history.seconds_to(verdict)), history.count(verdict), describe_stat(stat),
            describe_profile(profile), "{:.2f} / {:.2f}".format(*percents),
            judge(case, truth, history))


def main():
    row = table("Case", "%CPU", "A request", "Truth", "Estimate", "Verdict", "Culprit", "After",
                "Refreshes", "stat", "profile", "stalltop's %CPU, estimates on / off", "Target")
    for kind in Postgres, Memcached:
        loads = [load for load in kind.LOADS if any(selected(f"{load}_{size}") for size in SIZES)]
        if loads:
            with server_folder() as folder, kind(folder).started() as server:
                for load in loads:
                    measure(server, load, row)


def by_hand():
    parser = argparse.ArgumentParser(description="Keeps a server under load, beside a busy job.")
    parser.add_argument("case", choices=[f"{load}_{size}" for load in SERVERS for size in SIZES])
    parser.add_argument("seconds", type=float)
    parser.add_argument("--folder", help="keep PostgreSQL's data here, to reuse it the next time")
    options = parser.parse_args()
    load, size = options.case.rsplit("_", 1)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with server_folder(options.folder) as folder, SERVERS[load](folder).started() as server, \
            under_load(server, load, size) as (client, request_s):
        print(f"ready: {server.name} is PID {server.process.pid}, and takes "
              f"{1e6 * request_s:.0f} us of CPU time for a request", flush=True)
        deadline = time.monotonic() + options.seconds
        while time.monotonic() < deadline:
            next_rate(client)


if __name__ == "__main__":
    by_hand()
