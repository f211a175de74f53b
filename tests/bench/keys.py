"""How soon a key is answered among 10,000 processes."""
import os
import select
import statistics
import time

from common import PROGRAMS, STALLTOP, Monitor, running, table

# Each always changes the screen: the first opens or closes the help, and the second
# sorts all the rows again.
KEYS = {"h": b"h", "R": b"R"}
PRESSES = 40


def latencies_ms(monitor, key):
    for _ in range(PRESSES):
        monitor.read_until_quiet(0.04)
        start = time.perf_counter()
        os.write(monitor.terminal, key)
        select.select([monitor.terminal], [], [], 1)
        yield 1000 * (time.perf_counter() - start)


def main():
    row = table("Rows", *(f"{key}: median, worst" for key in KEYS))
    with running(PROGRAMS / "workloads/crowd", 10000, 1, 50):
        for name, options in ("running", []), ("all, with -i", ["-i"]):
            with Monitor(STALLTOP, "-d", 1, "--engine", "task", *options) as monitor:
                for _ in range(3):
                    monitor.next_frame()
                times = [list(latencies_ms(monitor, key)) for key in KEYS.values()]
            row(name, *(f"{statistics.median(ms):.1f} ms, {max(ms):.1f} ms" for ms in times))
