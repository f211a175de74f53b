"""How fast a recording grows, and how long a day of it takes to open."""
import json
import pathlib
import struct
import subprocess
import tempfile
import time

from common import PROGRAMS, STALLTOP, running, table

PROCESSES, BUSY = 300, 20
# One frame at the default interval. A shorter interval gives samples of the same tasks sooner.
SAMPLES, INTERVAL_S = 61, 0.25
SAMPLES_PER_HOUR = 3600 // 2
SUMMARY_MAGIC = struct.pack("<I", 0x184D2A57)


def summary_frame(summary):
    text, check = json.dumps(summary).encode(), 2166136261
    for byte in text:
        check = (check ^ byte) * 16777619 % 2**32
    return SUMMARY_MAGIC + struct.pack("<I", len(text) + 4) + text + struct.pack("<I", check)


def write_day(path, recorded):
    """Repeats the frame, with summaries that make it the last of a day."""
    frame, _, rest = recorded.rpartition(SUMMARY_MAGIC)
    summary = json.loads(rest[4:-4])
    with path.open("wb") as day:
        for age in reversed(range(24 * SAMPLES_PER_HOUR // SAMPLES + 1)):
            times = {key: summary[key] - age * SAMPLES * 2 * 10**9 for key in ("from_ns", "to_ns")}
            day.write(frame + summary_frame(summary | times))


def replay_seconds(*args):
    start = time.monotonic()
    subprocess.run([STALLTOP, "replay", "-b", "-n", "1", *args], check=True,
                   stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        short, day = pathlib.Path(folder, "short"), pathlib.Path(folder, "day")
        with running(PROGRAMS / "workloads/crowd", PROCESSES, 1, BUSY):
            subprocess.run([STALLTOP, "record", "-d", str(INTERVAL_S), "-n", str(SAMPLES), short],
                           check=True)
        write_day(day, short.read_bytes())
        row = table("Recording", "Measured")
        row("MB an hour", f"{short.stat().st_size / SAMPLES * SAMPLES_PER_HOUR / 1e6:.2f}")
        row("Open a day, s", f"{replay_seconds(day):.2f}")
        row("Open it and seek to its end, s", f"{replay_seconds('--from', '-5s', day):.2f}")
