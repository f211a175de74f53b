"""swarm.py {fork|exec} {compute|walk}: 32 light workers, with half a CPU among them.

Each holds a large dict. It either walks all of it, or computes on a few entries. The processes are
named "swarm". It prints "ready" once they are set up, and they end when it does.
"""
import os
import sys
import time

WORKERS, ENTRIES, FEW = 32, 1 << 20, 1 << 8
PERIOD_S = 0.2
BURST_S = PERIOD_S / 2 / WORKERS


def build():
    return {i * 7919: (i * 1664525 + 1013904223) % ENTRIES * 7919 for i in range(ENTRIES)}


def walk(data, at):
    for _ in range(100):
        at = data[data[data[data[at]]]]
    return at


def compute(data, at):
    for i in range(FEW):
        at = (at * 31 + data[i * 7919]) % 1009
    return at


def serve(data, work, index, set_up, start):
    """`set_up` and `start` are pipes. Each side closes its end when it is ready."""
    parent = os.getppid()
    # Reference counts are writes, so a forked worker would take page faults for minutes.
    if work is walk:
        sum(data.values())
    os.close(set_up)
    os.read(start, 1)
    at, next_s = index * 7919, time.monotonic() + PERIOD_S * index / WORKERS
    while os.getppid() == parent:
        time.sleep(max(0, next_s - time.monotonic()))
        end_s = time.monotonic() + BURST_S
        while time.monotonic() < end_s:
            at = work(data, at)
        next_s = max(next_s + PERIOD_S, time.monotonic())
    os._exit(0)


def main(model, work_name, *worker_arguments):
    work = {"walk": walk, "compute": compute}[work_name]
    with open("/proc/self/comm", "w") as comm:
        comm.write("swarm")
    if worker_arguments:
        serve(build(), work, *map(int, worker_arguments))
    data = build() if model == "fork" else None
    (all_set_up, set_up), (start, starter) = os.pipe(), os.pipe()
    for index in range(WORKERS):
        if os.fork() == 0:
            os.close(starter)
            if data:
                serve(data, work, index, set_up, start)
            os.set_inheritable(set_up, True)
            os.set_inheritable(start, True)
            os.execv(sys.executable, [sys.executable, *sys.argv, *map(str, (index, set_up, start))])
    os.close(set_up)
    os.read(all_set_up, 1)
    os.close(starter)
    print("ready", flush=True)
    os.wait()
    sys.exit("swarm.py: a worker has ended")


main(*sys.argv[1:])
