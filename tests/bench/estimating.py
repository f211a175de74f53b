"""What estimates cost stalltop once it has settled, and how soon a newly busy process has one."""
import contextlib
import json
import statistics
import time

from common import PROGRAMS, STALLTOP, Monitor, cpu_seconds, running, table

KERNELS = PROGRAMS / "workloads/kernels"
SETTLE_S, MEASURED_S = 14, 16
INTERVAL_S = 2
STARTS = 8


def settled_percents():
    """Both run at once, so that they see the same machine."""
    with Monitor(STALLTOP) as on, Monitor(STALLTOP, "--estimate", "off") as off:
        for monitor in on, off:
            monitor.ignore_output()
        time.sleep(SETTLE_S)
        before = [cpu_seconds(monitor.process.pid) for monitor in (on, off)]
        time.sleep(MEASURED_S)
        return [100 * (cpu_seconds(monitor.process.pid) - start) / MEASURED_S
                for monitor, start in zip((on, off), before)]


def seconds_to_answer(reports, delay_s):
    next(reports)
    time.sleep(delay_s)
    with running(KERNELS, "div", "16K", 60) as process:
        start = time.monotonic()
        for report in reports:
            if any(row["pid"] == process.pid and row["verdict"] for row in report["rows"]):
                return time.monotonic() - start


def main():
    row = table("Busy processes", "stalltop, % of a CPU", "with --estimate off")
    for count in 0, 8:
        with contextlib.ExitStack() as busy:
            for _ in range(count):
                busy.enter_context(running(KERNELS, "hash", "64M", 120))
            row(count, *(f"{percent:.2f}" for percent in settled_percents()))

    with running(STALLTOP, "--format", "json", ready=None) as monitor:
        reports = map(json.loads, monitor.stdout)
        waits = [seconds_to_answer(reports, INTERVAL_S * step / STARTS) for step in range(STARTS)]
    table("From turning busy to a verdict: median", "Worst")(
        f"{statistics.median(waits):.1f} s", f"{max(waits):.1f} s")
