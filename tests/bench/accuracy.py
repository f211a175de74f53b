"""How well the estimate finds memory waits. The truth is the time that small data saves."""
import collections
import json
import math
import os
import pathlib
import re
import statistics
import subprocess

from common import PROGRAMS, cpu_seconds, running, table
from subjects import subjects

# The table's estimate of half a CPU rests on this many, and its first on a fifth of that.
SAMPLES = int(os.environ.get("SAMPLES", 500))
SIZES = ["16M", "64M", "512M"]
KERNELS = PROGRAMS / "workloads/kernels"
WITHOUT_DATA = {"addchain", "alu", "div", "branch", "spin", "atomic", "syscall"}


def cut(rule):
    """The share that a verdict rule holds the estimate against."""
    text = (pathlib.Path(__file__).parents[2] / "data/verdicts.ini").read_text()
    return int(re.search(rf"\[rule {rule}]\nwhen *= est_memory_pct \S+ (\d+)", text)[1]) / 100


MEMORY, CPU = cut("sampled_waiting"), cut("sampled_computing")


class Case(collections.namedtuple("Case", "truth low high kernel quality cost_us")):
    @property
    def verdict(self):
        if self.quality != "estimated":
            return "none"
        if self.low >= MEMORY:
            return "memory"
        return "cpu" if self.low < CPU and self.high + self.kernel < MEMORY else "none"

    @property
    def right(self):
        return self.verdict == ("memory" if self.truth >= MEMORY else
                                "cpu" if self.truth < CPU else "none")

    def __str__(self):
        return f"{100 * self.truth:.0f} / {100 * self.low:.0f}-{100 * self.high:.0f} {self.verdict}"


def watch(pid, rounds):
    return subprocess.Popen([PROGRAMS / "bench/estimate", str(pid), str(SAMPLES), str(rounds)],
                            stdout=subprocess.PIPE, text=True)


def widened(share, samples, sign):
    """One end of Wilson's interval of one standard error, as the columns have it."""
    margin = math.sqrt(samples * share * (1 - share) + 0.25)
    return (samples * share + 0.5 + sign * margin) / (samples + 1)


def case_of(watcher, small_time, time):
    """The first round's judgement, and the last one's cost."""
    rounds = [json.loads(line) for line in watcher.communicate()[0].splitlines()]
    if watcher.returncode:
        raise SystemExit("there is no estimate on this machine")
    first = rounds[0]
    return Case(max(0, 1 - small_time / time), widened(first["low"], first["samples"], -1),
                widened(first["high"], first["samples"], 1), first["kernel"], first["quality"],
                rounds[-1]["us_per_sample"])


def run_kernel(name, size, small_ns=None, seconds=1.5):
    with running(KERNELS, name, size, seconds) as kernel:
        watcher = watch(kernel.pid, 1)
        ns = float(kernel.stdout.readline().split()[0])
        in_time = watcher.poll() is not None
    case = case_of(watcher, small_ns or ns, ns)
    # On a busy machine, the kernel can end before it has had the CPU for all the samples.
    return (ns, case) if in_time else run_kernel(name, size, small_ns, 2 * seconds)


def count(cases, condition):
    return f"{sum(map(condition, cases))} of {len(cases)}"


def summary(groups):
    row = table("Cases", "Class right", "Mean error", "Stalled cases found", "Others accused",
                "Stalled cases called cpu")
    for name, cases in groups.items():
        bound = [case for case in cases if case.truth >= MEMORY]
        others = [case for case in cases if case.truth < MEMORY]
        row(name, count(cases, lambda case: case.right),
            f"{100 * statistics.mean(abs(case.low - case.truth) for case in cases):.1f}",
            count(bound, lambda case: case.verdict == "memory"),
            count(others, lambda case: case.verdict == "memory"),
            count(bound, lambda case: case.verdict == "cpu"))


def kernels():
    small, large = [], []
    row = table("Kernel", *SIZES)
    for line in subprocess.check_output([KERNELS, "list"], text=True).splitlines():
        name = line.split()[0]
        small_ns, case = run_kernel(name, "16K")
        small.append(case)
        if name not in WITHOUT_DATA:
            cases = [run_kernel(name, size, small_ns)[1] for size in SIZES]
            large += cases
            row(name, *cases)
    return {"Kernels, 16M and above": large, "Kernels, 16K": small}


def run_subject(subject, large, small_s=None):
    with subject.start(large) as (pid, batch):
        batch()
        batch()
        times = []
        watcher = watch(pid, 2 if large else 1)
        while watcher.poll() is None:
            before = cpu_seconds(pid)
            batch()
            times.append(cpu_seconds(pid) - before)
    seconds = statistics.median(times)
    return seconds, case_of(watcher, small_s or seconds, seconds)


def programs():
    groups = collections.defaultdict(list)
    costs = []
    row = table("Program", "Held out", "Small data", "Large data")
    for subject in subjects():
        small_s, small = run_subject(subject, False)
        large = run_subject(subject, True, small_s)[1]
        row(subject.name, "yes" if subject.held_out else "", small, large)
        groups["Programs held out" if subject.held_out else "Programs tuned on"] += [small, large]
        costs.append((small.cost_us, large.cost_us))

    row = table("CPU time per sample", "Median", "Worst")
    for name, times in zip(("First judgement", "Second judgement"), zip(*costs)):
        row(name, f"{statistics.median(times):.1f} us", f"{max(times):.1f} us")
    return groups


def main():
    print("\nEach cell is truth / low-high in percent, then the verdict.")
    summary({**kernels(), **programs()})
