"""The programs view as a stream of refreshes, and targets that are met or missed.

CASES='pool_* per_request' selects cases by name. AS_USER=nobody runs stalltop and the loads as
that user.
"""
import collections
import contextlib
import fnmatch
import functools
import json
import math
import os
import pathlib
import pwd
import queue
import shutil
import statistics
import subprocess
import tempfile
import threading
import time

from common import PROGRAMS, STALLTOP, cpu_seconds, running

SCRIPTS = pathlib.Path(__file__).resolve().parent / "scripts"
USER = os.environ.get("AS_USER")
MEMORY, CPU = "likely_memory", "likely_cpu"
VERDICT_WITHIN_S = 6

missed = []


def target(name, is_met):
    """A cell for a table. `run` fails at the end if any target was missed."""
    if not is_met:
        missed.append(name)
    return "met" if is_met else "**missed**"


def selected(name):
    patterns = os.environ.get("CASES", "").split() or ["*"]
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def as_user(user):
    """What to put before a command. The signal ends it even if the benchmark is killed."""
    words = ["setpriv", "--pdeathsig", "TERM"]
    if user and os.getuid() == 0:
        entry = pwd.getpwnam(user)
        words += [f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]
    return words


@functools.cache
def _stage():
    folder = tempfile.TemporaryDirectory(prefix="stalltop-bench-")
    os.chmod(folder.name, 0o755)
    return folder


@functools.cache
def staged(path):
    """A copy that any user can read and run, which the build folder may not allow."""
    copy = pathlib.Path(shutil.copy(path, _stage().name))
    copy.chmod(0o755)
    return copy


def command(program, *arguments):
    return [*as_user(USER), str(staged(program)), *map(str, arguments)]


def stalltop(*arguments):
    return command(STALLTOP, *arguments, "--no-config", "--format", "json")


def workers(name, options, nice=0, **how):
    """A context in which tests/workloads/workers.c runs under that name."""
    argv = command(PROGRAMS / "workloads/workers", "-n", name, *options.split(), 600)
    return running("nice", "-n", nice, *argv, **how)


def share_range(figures):
    low, high = figures.get("est_memory_pct"), figures.get("est_memory_high_pct")
    return "none" if low is None or high is None else f"{low:.0f}-{high:.0f}"


def seconds(value):
    return "never" if value is None else f"{value:.1f} s"


class Refresh(collections.namedtuple("Refresh", "at report")):
    def row(self, name):
        rows = [row for row in self.report["rows"] if row["name"] == name]
        return max(rows, key=lambda row: row["cpu_pct"] or 0, default={})

    def verdict(self, name):
        return self.row(name).get("verdict")

    @property
    def culprit(self):
        return (self.report["summary"]["culprit"] or {}).get("name")


class Watcher:
    """stalltop in batch mode, with default settings but for `options`."""

    def __init__(self, *options, under=()):
        self._argv = [*under, *stalltop("-b", "--view", "programs", *options)]
        self._stack = contextlib.ExitStack()
        self._lines = queue.SimpleQueue()
        self._latest_at = -math.inf

    def __enter__(self):
        self.started = time.monotonic()
        self.process = self._stack.enter_context(running(*self._argv, ready=None))
        reader = threading.Thread(target=self._read)
        reader.start()
        self._stack.callback(reader.join)
        self._stack.callback(self.process.terminate)
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _read(self):
        """Notes when each refresh arrives, whatever the benchmark is doing then."""
        for line in self.process.stdout:
            self._latest_at = time.monotonic()
            self._lines.put((self._latest_at, line))
        self._lines.put((math.inf, None))

    def next(self, after=0):
        while True:
            at, line = self._lines.get()
            if not line:
                raise SystemExit(f"{' '.join(self._argv)} has ended")
            if at > after:
                return Refresh(at, json.loads(line))

    def sleep_until(self, offset_s):
        """Returns so long after a refresh."""
        if time.monotonic() > self._latest_at + offset_s:
            self.next(after=time.monotonic())
        time.sleep(max(0, self._latest_at + offset_s - time.monotonic()))


@contextlib.contextmanager
def side_by_side(settling, measured, *options, under=()):
    """Runs stalltop with and without estimates, at once, so that both see the same machine.

    Yields both, all refreshes of the first, and the %CPU of each over the measured refreshes.
    """
    with Watcher(*options, under=under) as on, \
            Watcher(*options, "--estimate", "off", under=under) as off:
        refreshes, clocks = [], []
        for count in settling, measured:
            for _ in range(count):
                refreshes.append(on.next())
                off.next()
            clocks.append([time.monotonic(), *(cpu_seconds(w.process.pid) for w in (on, off))])
        elapsed_s, *used = (after - before for before, after in zip(*clocks))
        yield (on, off), refreshes, [100 * used_s / elapsed_s for used_s in used]


class History:
    """What the refreshes since `start` said about one program."""

    def __init__(self, name, start, refreshes):
        self.name, self.start, self.refreshes = name, start, refreshes

    def having(self, verdict):
        return [refresh for refresh in self.refreshes if refresh.verdict(self.name) == verdict]

    def seconds_to(self, verdict):
        return next((refresh.at - self.start for refresh in self.having(verdict)), None)

    def holds(self, verdict, within_s=VERDICT_WITHIN_S):
        """The verdict came in time and stayed. With it, a program that waits is the culprit."""
        found = self.having(verdict)
        return (bool(found) and self.seconds_to(verdict) <= within_s
                and found == self.refreshes[-len(found):]
                and (verdict != MEMORY or all(each.culprit == self.name for each in found)))

    def is_not_accused(self):
        """A program without an estimate is never accused, which would show nothing."""
        return self.median("est_memory_pct") is not None and not self.having(MEMORY)

    def count(self, verdict):
        return f"{len(self.having(verdict))} of {len(self.refreshes)}"

    @property
    def verdict(self):
        return self.refreshes[-1].verdict(self.name) or "none"

    @property
    def culprit(self):
        return self.refreshes[-1].culprit or "none"

    def median(self, key):
        values = [refresh.row(self.name).get(key) for refresh in self.refreshes]
        values = [value for value in values if value is not None]
        return statistics.median(values) if values else None

    @property
    def estimate(self):
        return share_range({key: self.median(key)
                            for key in ("est_memory_pct", "est_memory_high_pct")})

    @property
    def cpu_pct(self):
        return f"{self.median('cpu_pct') or 0:.0f}"


def reports(name, *commands):
    """Runs commands such as `stat` on a program, all at once. One that fails gives None."""
    processes = [subprocess.Popen(stalltop(each, "-p", name), stdout=subprocess.PIPE)
                 for each in commands]
    outputs = [process.communicate()[0] for process in processes]
    return [None if process.returncode else json.loads(output)
            for process, output in zip(processes, outputs)]
