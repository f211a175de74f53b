"""What sampling costs stalltop: the difference that --estimate off makes."""
import collections
import contextlib
import os
import pathlib
import tempfile
import time

from common import PROGRAMS, running, table
from watching import (MEMORY, USER, VERDICT_WITHIN_S, History, command, seconds, selected,
                      side_by_side, target, workers)

SETTLING, MEASURED = 3, 6
MOST_CPU_PCT = 1
# Memory counts as flat if sampling adds no more than this under any of the loads.
MOST_MIB = 8
# The numbers of CPUs, and of the programs that keep them busy.
LARGE_MACHINES = {"64_cpus": (64, 64), "192_cpus": (192, 24)}
# Beyond this many busy CPUs, the cost has its target and verdicts have none.
MOST_CPUS_IN_TIME = 64

Use = collections.namedtuple("Use", "resident_mib peak_mib ring_mib")


def load(name, options, **how):
    """It yields to stalltop, which would otherwise get a hundredth of a CPU."""
    return workers(name, options, nice=19, **how)


@contextlib.contextmanager
def many_programs(count, each_pct, processes=1):
    with contextlib.ExitStack() as stack:
        # All start at once, or the first would keep the last waiting for a CPU.
        options = f"-c {each_pct} -w {processes} -s 16K processes"
        for process in [stack.enter_context(load(f"program_{index}", options, ready=None))
                        for index in range(count)]:
            if not process.stdout.readline():
                raise SystemExit("a program did not start")
        yield


LOADS = {
    "idle": contextlib.nullcontext,
    "1_task": lambda: load("busy", "-c 100 threads"),
    "64_tasks": lambda: load("busy", "-w 64 -c 6400 processes"),
    "1000_tasks": lambda: load("busy", "-w 1000 -c 150 -p 500 processes"),
    "100_programs": lambda: many_programs(100, 1),
    "request_forks": lambda: load("busy", "-w 2 -p 2 -c 100 -s 16M request-processes"),
    "fork_storm": lambda: running(*command(PROGRAMS / "bench/storm", 1000)),
}


def use_of(watcher):
    folder = pathlib.Path(f"/proc/{watcher.process.pid}")
    status = (folder / "status").read_text()
    rings = [line.split()[0].split("-") for line in (folder / "maps").read_text().splitlines()
             if line.endswith("[perf_event]")]
    return Use(*(int(status.split(key)[1].split()[0]) / 1024 for key in ("VmRSS:", "VmHWM:")),
               sum(int(end, 16) - int(start, 16) for start, end in rings) / (1 << 20))


@contextlib.contextmanager
def simulated(cpus):
    """Yields what to put before stalltop, for it to have the timers of that many CPUs."""
    with tempfile.NamedTemporaryFile("w") as online:
        print(f"0-{cpus - 1}", file=online, flush=True)
        yield ["unshare", "--mount", "sh", "-ec",
               f'mount --bind {online.name} /sys/devices/system/cpu/online; exec "$@"', "sh", "env",
               f"LD_PRELOAD={PROGRAMS}/bench/more-cpus.so", f"REAL_CPUS={os.cpu_count()}"]


def cost_cells(name, watchers, percents):
    on, off = map(use_of, watchers)
    is_flat = max(on.resident_mib - off.resident_mib, on.peak_mib - off.peak_mib) <= MOST_MIB
    return ("{:.2f} / {:.2f}".format(*percents),
            *(f"{pair[0]:.1f} / {pair[1]:.1f}" for pair in zip(on[1:3], off[1:3])),
            target(name, percents[0] - percents[1] <= MOST_CPU_PCT and is_flat))


def large_machine(name, cpus, programs, row):
    """Every CPU seems busy with a process of its own. Then a program with half a CPU starts."""
    each_pct = 100 * os.cpu_count() / cpus
    with simulated(cpus) as under, \
            many_programs(programs, 0.85 * each_pct * cpus / programs, cpus // programs), \
            side_by_side(3 * SETTLING, MEASURED, "--engine", "task", under=under) as (
                watchers, refreshes, percents):
        cells = cost_cells(name, watchers, percents)
        judged = sum(bool(refreshes[-1].verdict(f"program_{index}")) for index in range(programs))
        with load("half", f"-w 4 -c {each_pct / 2} -p 50 threads"):
            history = History("half", time.monotonic(), [])
            while len(history.refreshes) < MEASURED and not history.having(MEMORY):
                history.refreshes.append(watchers[0].next(after=history.start))
    wait_s = history.seconds_to(MEMORY)
    is_met = judged == programs and wait_s is not None and wait_s <= VERDICT_WITHIN_S
    row(cpus, f"{judged} of {programs}", seconds(wait_s),
        target(f"{name}_verdict", is_met) if cpus <= MOST_CPUS_IN_TIME else "none", *cells)


def main():
    print(f"\nOn {os.cpu_count()} CPUs. Each pair is with estimates / with --estimate off.")
    costs = "stalltop, %CPU", "Peak, MiB", "Ring buffers, MiB", "Target"
    row = table("Load", "Busy, %CPU", *costs)
    for name in filter(selected, LOADS):
        # With one engine for both, the difference is that of sampling alone.
        with LOADS[name](), side_by_side(SETTLING, MEASURED, "--engine", "task") as (
                watchers, refreshes, percents):
            row(name, f"{refreshes[-1].report['system']['cpu_pct']:.0f}",
                *cost_cells(name, watchers, percents))
    names = [] if USER else list(filter(selected, LARGE_MACHINES))
    if names:
        row = table("Simulated CPUs", "Programs judged", "A new one, after", "Target", *costs)
    for name in names:
        large_machine(name, *LARGE_MACHINES[name], row)
