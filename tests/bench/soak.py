"""Whether memory, descriptors and mappings stay flat under a storm of forks and threads.

The first quarter of the run is a warm-up. A figure has grown if its lowest sample of the last
quarter is above its highest of the second, by more than its slack. A control that leaks all three
runs beside the monitors, and the soak also fails if that goes unnoticed.
"""
import contextlib
import itertools
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import time
from typing import Iterator

from common import PROGRAMS, STALLTOP, running, table

FORKS_PER_S = 150
SAMPLE_EVERY_S = 1
SHORTEST_MINUTES = 2

# The allocator's high-water mark creeps up when a refresh is late and has more tasks to hold.
SLACK = {"Anonymous KiB": 1024, "Descriptors": 0, "Mappings": 4}

BATCH = {
    "task engine, `-b -H`": "-b -H --engine task",
    "BPF engine, `-b -H --sticky`": "-b -H --sticky --engine bpf --format json",
    "`--format prometheus`": "-b --format prometheus -o metrics.prom",
    "`record`, rotating": "record -H --max-size 1M --keep 1 soak.st",
}
FULL_SCREEN = "full screen, with keys"
KEYS = ["H", "Down", "Enter", "Escape", "f", "Escape", "H", "S", "h", "Escape", "S", "c", "R"]

CONTROL = "control that leaks"
LEAK = """
import mmap, os, time
kept = []
while True:
    kept += b'x' * 131072, mmap.mmap(-1, 1), os.dup(1)
    time.sleep(2)
"""

Sample = dict[str, int]


def sample(name: str, pid: int) -> Sample:
    folder = pathlib.Path(f"/proc/{pid}")
    try:
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        return {"Anonymous KiB": sum(int(status[key].split()[0]) for key in ("RssAnon", "VmSwap")),
                "Descriptors": len(os.listdir(folder / "fd")),
                "Mappings": (folder / "maps").read_bytes().count(b"\n")}
    except (OSError, KeyError):
        sys.exit(f"soak: {name} has ended")


def tmux(*args: object) -> str:
    return subprocess.check_output(["tmux", "-u", "-f", "/dev/null", "-S", "tmux", *map(str, args)],
                                   text=True)


@contextlib.contextmanager
def subjects() -> Iterator[dict[str, int]]:
    """Yields their PIDs by name. Their files go into the current folder."""
    common = ["--no-config", "-d", "1"]
    commands = {name: [STALLTOP, *words.split(), *common] for name, words in BATCH.items()}
    commands[CONTROL] = [sys.executable, "-c", LEAK]
    with contextlib.ExitStack() as stack:
        pids = {FULL_SCREEN: int(tmux("new-session", "-d", "-x", 160, "-y", 50, "-P", "-F",
                                      "#{pane_pid}", STALLTOP, "--readonly", *common))}
        stack.callback(subprocess.run, ["tmux", "-S", "tmux", "kill-server"])
        for name, argv in commands.items():
            process = stack.enter_context(subprocess.Popen(argv, stdout=subprocess.DEVNULL))
            stack.callback(process.terminate)
            pids[name] = process.pid
        yield pids


def watch(pids: dict[str, int], seconds: float) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {name: [] for name in pids}
    keys = itertools.cycle(KEYS)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(SAMPLE_EVERY_S)
        for name, pid in pids.items():
            samples[name].append(sample(name, pid))
        if len(samples[FULL_SCREEN]) % 2 == 0:
            tmux("send-keys", next(keys))
    return samples


def judge(samples: dict[str, list[Sample]]) -> list[str]:
    """Prints each figure's range in the second quarter and the last. Returns the failures."""
    failures = []
    row = table("Mode", *SLACK)
    for name, series in samples.items():
        quarter = len(series) // 4
        cells = []
        for figure, slack in SLACK.items():
            values = [each[figure] for each in series]
            early, late = values[quarter:2 * quarter], values[-quarter:]
            cells.append(f"{min(early)}-{max(early)}, {min(late)}-{max(late)}")
            grew = min(late) > max(early) + slack
            if grew != (name == CONTROL):
                failures.append(f"{name}: {figure} {'grew' if grew else 'did not grow'}")
        row(name, *cells)
    return failures


def main() -> None:
    minutes = os.environ.get("SOAK_MINUTES") or "30"
    if not minutes.isdecimal() or int(minutes) < SHORTEST_MINUTES:
        sys.exit(f"soak: SOAK_MINUTES must be a whole number, {SHORTEST_MINUTES} or more")
    with tempfile.TemporaryDirectory() as folder, running(
            "nice", PROGRAMS / "bench/storm", FORKS_PER_S) as storm:
        start = time.monotonic()
        os.chdir(folder)
        with subjects() as pids:
            samples = watch(pids, 60 * int(minutes))
        storm.send_signal(signal.SIGUSR1)
        forks = int(storm.stdout.readline() or 0)
        rate = forks / (time.monotonic() - start)
    print(f"{minutes} minutes, {forks} forks and as many threads: {rate:.0f} of each a second")
    failures = judge(samples)
    if rate < FORKS_PER_S / 2:
        failures.append("the storm ended, or ran at under half its pace")
    if failures:
        sys.exit("\n".join(f"soak: {failure}" for failure in failures))
