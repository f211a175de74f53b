"""What sampling costs stalltop: the difference that --estimate off makes."""
import collections
import contextlib
import os
import pathlib

from common import PROGRAMS, running, table
from watching import command, selected, side_by_side, target, workers

SETTLING, MEASURED = 3, 6
MOST_CPU_PCT = 1
# Memory counts as flat if sampling adds no more than this under any of the loads.
MOST_MIB = 8
# Emulation inflates CPU time, so a rig shows only how the rest grows with the number of CPUs.
IS_EMULATED = "STALLTOP_RIG" in os.environ

Use = collections.namedtuple("Use", "resident_mib peak_mib ring_mib descriptors")


def load(name, options, **how):
    """It yields to stalltop, which would otherwise get a hundredth of a CPU."""
    return workers(name, options, nice=19, **how)


@contextlib.contextmanager
def many_programs(count):
    with contextlib.ExitStack() as stack:
        # All start at once, or the first would keep the last waiting for a CPU.
        options = f"-c {100 / count} -s 4M threads"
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
    "100_programs": lambda: many_programs(100),
    "request_forks": lambda: load("busy", "-w 2 -p 2 -c 100 -s 16M request-processes"),
    "fork_storm": lambda: running(*command(PROGRAMS / "bench/storm", 1000)),
}


def use_of(watcher):
    folder = pathlib.Path(f"/proc/{watcher.process.pid}")
    status = (folder / "status").read_text()
    rings = [line.split()[0].split("-") for line in (folder / "maps").read_text().splitlines()
             if line.endswith("[perf_event]")]
    return Use(*(int(status.split(key)[1].split()[0]) / 1024 for key in ("VmRSS:", "VmHWM:")),
               sum(int(end, 16) - int(start, 16) for start, end in rings) / (1 << 20),
               len(os.listdir(folder / "fd")))


def main():
    print(f"\nOn {os.cpu_count()} CPUs. Each pair is with estimates / with --estimate off.")
    row = table("Load", "Busy, %CPU", "Engine", "stalltop, %CPU", "Resident, MiB", "Peak, MiB",
                "Ring buffers, MiB", "Descriptors", "Target")
    for name, start in LOADS.items():
        if not selected(name):
            continue
        with start(), side_by_side(SETTLING, MEASURED) as (watchers, refreshes, percents):
            on, off = map(use_of, watchers)
        is_cheap = IS_EMULATED or percents[0] - percents[1] <= MOST_CPU_PCT
        is_flat = max(on.resident_mib - off.resident_mib, on.peak_mib - off.peak_mib) <= MOST_MIB
        report = refreshes[-1].report
        row(name, f"{report['system']['cpu_pct']:.0f}", report["engine"],
            "{:.2f} / {:.2f}".format(*percents),
            *(f"{pair[0]:.1f} / {pair[1]:.1f}" for pair in zip(on[:3], off[:3])),
            f"{on.descriptors} / {off.descriptors}", target(name, is_cheap and is_flat))
