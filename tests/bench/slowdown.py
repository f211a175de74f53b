"""What being watched costs. Each monitor's run has an unwatched run on either side."""
import statistics
import subprocess
import tempfile
import time

from common import PROGRAMS, STALLTOP, Monitor, running, table

ROUNDS = 5
SETTLE_S = 0.9

# Like an ordinary user, this may sample only threads, and only those that lack capabilities too.
UNPRIVILEGED = ["setpriv", "--bounding-set", "-all"]

# Left to the scheduler, the two sides wander, and the noise is several times as large.
ONE_CPU = [*UNPRIVILEGED, "taskset", "1"]

WATCHERS = {
    "nothing (the noise)": ["sleep", 60],
    "top": ["top"],
    "stalltop, default settings": [STALLTOP],
    "that, without privilege": [*UNPRIVILEGED, STALLTOP],
    "--estimate off": [STALLTOP, "--estimate", "off"],
    "--estimate off --engine bpf": [STALLTOP, "--estimate", "off", "--engine", "bpf"],
}


def compare(title, watchers, measure, load):
    """`measure` gives a time. `load` keeps the workload busy while a monitor settles."""
    slowdowns = {name: [] for name in watchers}
    unwatched = [measure()]
    for _ in range(ROUNDS):
        for name, argv in watchers.items():
            with Monitor(*argv) as monitor:
                monitor.ignore_output()
                load()
                watched = measure()
            unwatched.append(measure())
            slowdowns[name].append(100 * (watched / statistics.mean(unwatched[-2:]) - 1))

    row = table(title.format(statistics.median(unwatched)), "Slower by: median", "Range")
    for name, percents in slowdowns.items():
        row(name, f"{statistics.median(percents):+.1f}%",
            f"{min(percents):+.1f} to {max(percents):+.1f}")


def ping_pong():
    with running(*ONE_CPU, PROGRAMS / "bench/pingpong") as players:
        def measure():
            print(file=players.stdin)
            return float(players.stdout.readline())

        pids = subprocess.check_output(["pgrep", "-d,", "-x", "pingpong"], text=True).strip()
        compare("Pipe ping-pong, {:.0f} ns per switch",
                {**WATCHERS,
                 "--estimate off -p, on both": [STALLTOP, "--estimate", "off", "-p", pids]},
                measure, lambda: time.sleep(SETTLE_S))


def redis():
    with tempfile.TemporaryDirectory() as folder, running(
            *ONE_CPU, "redis-server", "--port", 0, "--unixsocket", f"{folder}/socket",
            "--save", "", "--dir", folder, ready="eady to accept"):
        def measure():
            report = subprocess.check_output(
                [*ONE_CPU, "redis-benchmark", "-s", f"{folder}/socket", "-t", "get", "-n", "80000",
                 "--csv"], text=True)
            return 1e6 / float(report.splitlines()[-1].split(",")[1].strip('"'))

        compare("Redis, {:.1f} us per request", WATCHERS, measure, measure)


def main():
    ping_pong()
    redis()
