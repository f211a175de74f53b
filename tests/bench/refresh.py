"""What a refresh costs, beside top and htop."""
from common import PROGRAMS, STALLTOP, Monitor, running, table

POPULATIONS = {"200": (200, 1), "1,000": (1000, 1), "10,000": (10000, 1), "100 x 100": (100, 100)}
BUSY = 20
WARM_UP, MEASURED = 3, 8

MONITORS = {
    "top": ["top", "-d", 1],
    "htop": ["htop", "-d", 10],
    "task": [STALLTOP, "-d", 1, "--engine", "task"],
    "bpf": [STALLTOP, "-d", 1, "--engine", "bpf"],
}


def measure(argv):
    with Monitor(*argv) as monitor:
        clock = [monitor.next_frame() for _ in range(WARM_UP + MEASURED)]
        return 1000 * (clock[-1] - clock[WARM_UP - 1]) / MEASURED, monitor.peak_mib()


def main():
    row = table("Processes", "top", "htop", "task engine", "BPF engine")
    for name, (processes, threads) in POPULATIONS.items():
        with running(PROGRAMS / "workloads/crowd", processes, threads, BUSY):
            results = {monitor: measure(argv) for monitor, argv in MONITORS.items()}
        row(name, *(f"{ms / results['top'][0]:.3f} ({ms:.2f} ms, {mib:.1f} MiB)"
                    for ms, mib in results.values()))
