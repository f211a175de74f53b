"""How soon and how well a program is judged, however its work is divided among tasks."""
import contextlib
import signal
import statistics
import time

from common import PROGRAMS, running, table
from watching import (CPU, MEMORY, SCRIPTS, USER, VERDICT_WITHIN_S, History, Watcher, as_user,
                      command, seconds, selected, staged, target, workers)

INTERVAL_S = 2
# A change just before a refresh is too late for it, which is the worst case.
JUST_BEFORE_S = INTERVAL_S - 0.2
SET_UP_S = 0.3
ONE_THREAD_WITHIN_S, STARTS = 3, 8
WITHIN_POINTS = 10

# None means that the program must not be accused, whatever else it is called.
INCIDENTS = {"swarm_memory": MEMORY, "swarm_cpu": CPU, "pool_memory": MEMORY, "pool_cpu": None,
             "per_request": MEMORY}

# With this arithmetic about 80% of the time waits, so that an estimate can err either way.
WORK = "-a 24"
DIVISIONS = {
    "1_thread": "threads",
    "48_processes": "-w 48 processes",
    "100_threads": "-w 100 threads",
    "1000_threads": "-w 1000 -p 1000 threads",
    "500_processes": "-w 500 -p 500 processes",
    "request_threads": "-p 20 request-threads",
    "request_forks": "-p 20 request-processes",
    "16_execs": "-w 16 -s 64M exec",
    "256_small_sets": "-w 256 -p 500 -o -s 1M processes",
}
# Samples cannot show whether a small set is still in the cache when its worker wakes.
UNDECIDED = {"256_small_sets"}

# The program that changes, and whether light workers run beside it.
PHASES = {"phase_thread": ("threads", False), "phase_beside": ("threads", True),
          "phase_swarm": ("-w 48 processes", True)}
BURSTY = "-w 40 -c 30 -p 1000 -s 16K processes"

PYTHON_SWARMS = {f"python_{model}_{work}": (model, work, verdict)
                 for model in ("fork", "exec")
                 for work, verdict in (("compute", None), ("walk", MEMORY))}


def chosen(cases):
    return {name: case for name, case in cases.items() if selected(name)}


def follow(watcher, name, start, verdict, refreshes=2):
    """Ends once so many refreshes have the verdict, or after one past the time allowed for it."""
    history = History(name, start, [watcher.next(after=start)])
    while not (verdict and len(history.having(verdict)) >= refreshes
               or history.refreshes[-1].at > start + VERDICT_WITHIN_S):
        history.refreshes.append(watcher.next())
    return history


def is_right(history, verdict):
    return history.holds(verdict) if verdict else history.is_not_accused()


def time_to(history, verdict):
    return seconds(history.seconds_to(verdict)) if verdict else ""


def incidents(watcher):
    row = table("Incident", "%CPU", "Estimate", "Verdict", "Culprit", "From the load's start",
                "From stalltop's start", "Target")
    for name, verdict in chosen(INCIDENTS).items():
        watcher.sleep_until(JUST_BEFORE_S - SET_UP_S)
        with running(*command(PROGRAMS / "workloads/incidents", name, 60)), Watcher() as second:
            history, fresh = (follow(each, name, second.started, verdict)
                              for each in (watcher, second))
        row(name, history.cpu_pct, history.estimate, history.verdict, history.culprit,
            time_to(history, verdict), time_to(fresh, verdict),
            target(name, is_right(history, verdict) and is_right(fresh, verdict)))


def access_ns(process):
    process.send_signal(signal.SIGUSR2)
    return float(process.stdout.readline().split()[0])


def divisions(watcher):
    cases = chosen(DIVISIONS)
    with workers("small", f"{WORK} -s 16K threads") as process:
        time.sleep(0.5)
        small_ns = access_ns(process)
    row = table("Half a CPU in", "%CPU", "Truth", "Estimate", "Against one thread", "Verdict",
                "After", "Target")
    one_thread = None
    for name, options in {"1_thread": DIVISIONS["1_thread"], **cases}.items():
        watcher.sleep_until(JUST_BEFORE_S - SET_UP_S)
        with workers(name, f"{WORK} {options}") as process:
            history = follow(watcher, name, time.monotonic(), MEMORY)
            # The first refreshes have the page faults of the start, which differ by design.
            steady = History(name, 0, [watcher.next(), watcher.next()])
            truth = 1 - small_ns / access_ns(process)
        estimate = steady.median("est_memory_pct")
        if name == "1_thread":
            one_thread = estimate
        error = None if None in (estimate, one_thread) else estimate - one_thread
        if name in UNDECIDED:
            is_met = history.is_not_accused() and not history.having(CPU)
        else:
            is_met = history.holds(MEMORY) and error is not None and abs(error) <= WITHIN_POINTS
        row(name, steady.cpu_pct, f"{100 * truth:.0f}", steady.estimate,
            "" if error is None else f"{error:+.0f}", history.verdict, time_to(history, MEMORY),
            target(name, is_met))


def whole_cpu(watcher):
    """The starts are spread over the interval. Each has a name of its own, and so no past."""
    waits = []
    for step in range(STARTS):
        watcher.sleep_until(INTERVAL_S * (step + 0.5) / STARTS)
        name = f"whole_cpu_{step}"
        with workers(name, f"{WORK} -c 100 -s 16K threads"):
            waits.append(follow(watcher, name, time.monotonic(), CPU, 1).seconds_to(CPU))
    median, worst = (None, None) if None in waits else (statistics.median(waits), max(waits))
    table("One thread with a whole CPU has its verdict after: median", "Worst", "Target")(
        seconds(median), seconds(worst),
        target("whole_cpu", worst is not None and worst <= ONE_THREAD_WITHIN_S))


def phases(watcher):
    row = table("Change of phase", "To computing", "Back to waiting", "Target")
    for name, (options, is_beside) in chosen(PHASES).items():
        with workers("bursty", BURSTY) if is_beside else contextlib.nullcontext(), \
                workers(name, f"{WORK} {options}") as process:
            was_found = follow(watcher, name, time.monotonic(), MEMORY, 1).having(MEMORY)
            histories = {}
            for verdict in CPU, MEMORY:
                # The old phase gets a further refresh, so that its evidence is at full strength.
                watcher.next()
                watcher.sleep_until(JUST_BEFORE_S)
                process.send_signal(signal.SIGUSR1)
                histories[verdict] = follow(watcher, name, time.monotonic(), verdict, 1)
        row(name, *(time_to(history, verdict) for verdict, history in histories.items()),
            target(name, was_found and all(histories[each].holds(each) for each in histories)))


def python_swarms():
    row = table("32 workers", "%CPU", "Estimate", "Verdict", "Culprit", "After", "Target")
    for name, (model, work, verdict) in chosen(PYTHON_SWARMS).items():
        # Building the dicts is another phase, so this stalltop starts after it.
        with running(*as_user(USER), "/usr/bin/python3", staged(SCRIPTS / "swarm.py"), model,
                     work), Watcher() as fresh:
            history = follow(fresh, "swarm", fresh.started, verdict)
        row(name, history.cpu_pct, history.estimate, history.verdict, history.culprit,
            time_to(history, verdict), target(name, is_right(history, verdict)))


def main():
    with Watcher() as watcher:
        for measure, cases in ((incidents, INCIDENTS), (divisions, DIVISIONS),
                               (whole_cpu, ["whole_cpu"]), (phases, PHASES)):
            if any(map(selected, cases)):
                measure(watcher)
    if chosen(PYTHON_SWARMS):
        python_swarms()
