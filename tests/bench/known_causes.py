"""The incidents, twins and look-alikes of the benchmark of diagnoses.

A case's cause follows from how it is built, and was checked with perf. It is never changed, nor
is a case dropped, because stalltop says something else. Nothing in stalltop was tuned on a case
that is `held_out`.
"""
import collections
import os

from common import PROGRAMS
from loads import (RUN_S, Memcached, Postgres, beside, counted, filtering, go_program,
                   java_classes, redis, reporting, serving, text_file, ticking, workload)
from servers import SMALL
from watching import SCRIPTS, staged

LIMITS = "quota", "cpus"
CAUSES = ("false_sharing", "contention", "spinning", "faults", "syscalls", "gc", "memory", *LIMITS)
# Whose code runs: a packaged program's alone, a script of ours on a packaged runtime, or ours.
ORIGINS = PROGRAM, RUNTIME, WORKLOAD = "real program", "real runtime", "test workload"

# A twin or look-alike that is confined to one CPU is short of CPUs, and may be called so.
Incident = collections.namedtuple("Incident", "name origin cause load twin held_out twin_limit",
                                  defaults=(False, None))
LookAlike = collections.namedtuple("LookAlike", "name resembles load held_out true_limit",
                                   defaults=(False, None))

CPUS = sorted(os.sched_getaffinity(0))
ON_ONE_CPU = "taskset", "-c", CPUS[-1]


def ours(path):
    return lambda: staged(path)


def sharing(kind, layout, *place, under=()):
    return workload("sharing", *under, ours(PROGRAMS / "workloads/sharing"), kind, layout, RUN_S,
                    *place)


def packed_and_padded(kind, *place):
    return sharing(kind, "packed", *place), sharing(kind, "padded", *place)


def incident_and_fixed(kind):
    return (workload(name, ours(PROGRAMS / "workloads/incidents"), name, RUN_S)
            for name in (kind, f"{kind}_fixed"))


def kernel(name, size):
    return workload("kernels", ours(PROGRAMS / "workloads/kernels"), name, size, RUN_S)


def java(kind, *options):
    return ticking("java", "java", *options, "-cp", java_classes, "Causes", kind, warm_s=1)


def java_heaps(collector):
    return (java("allocate", f"-XX:+Use{collector}GC", f"-Xms{size}", f"-Xmx{size}",
                 "-XX:+AlwaysPreTouch", "-XX:-UseGCOverheadLimit") for size in ("34m", "512m"))


def go(kind, *variables):
    return ticking("causes", "env", *variables, go_program, kind, warm_s=0.5)


def node(*options):
    return ticking("node", "node", *options, ours(SCRIPTS / "allocate.js"), warm_s=0.5)


def python(*options):
    return filtering("python3", "/usr/bin/python3", "-E", *options, "-c",
                     "while True: print('GET /item', 200, 'bytes')")


def dd(block):
    return filtering("dd", "dd", "if=/dev/zero", "conv=ucase", f"bs={block}")


def stress_ng(stressor, options, *under):
    return reporting(f"stress-ng-{stressor}"[:15], rf"\] {stressor} +(\d+) ", *under, "stress-ng",
                     "--metrics-brief", "-t", RUN_S, f"--{stressor}", *options.split())


def sysbench_mutex(threads):
    return counted("sysbench", "--mutex-locks", 10000000, threads, "sysbench", "mutex",
                   f"--threads={threads}", "--mutex-num=1", "--mutex-loops=10", "run")


def sysbench_random_reads(size):
    return reporting("sysbench", r"([\d.]+) MiB transferred", "sysbench", "memory",
                     f"--time={RUN_S}", "--memory-total-size=0", f"--memory-block-size={size}",
                     "--memory-access-mode=rnd", "--memory-oper=read", "run")


def graphicsmagick(variables, operations):
    return reporting("gm", r"(\d+) iter ", "env", *variables.split(), "gm", "benchmark",
                     "-duration", RUN_S, "convert", *operations.split(), "null:")


def reading(*argv, quotas=()):
    return filtering(argv[0], *argv, *[text_file] * 1000, key="rchar", quotas=quotas)


COMPILE = ("sh", "-c", 'while gcc -O2 -S -o /dev/null "$0"; do printf .; done',
           ours(SCRIPTS / "unrolled.c"))
# Most of this is one thread's work. Between its parallel loops, OpenMP's other threads wait.
MOSTLY_SERIAL = "-size 300x300 plasma:red-blue -negate"

INCIDENTS = [
    Incident("false_atomic", WORKLOAD, "false_sharing", *packed_and_padded("false_atomic")),
    Incident("false_reader", WORKLOAD, "false_sharing", *packed_and_padded("false_reader", "heap")),
    Incident("java_slots", RUNTIME, "false_sharing", java("adjacent_slots"), java("distant_slots")),
    Incident("go_slots", RUNTIME, "false_sharing", go("adjacent_slots"), go("distant_slots")),
    # Two processes each increment a byte of their own, in one line of shared memory.
    Incident("stress_ng_cacheline", PROGRAM, "false_sharing",
             *(stress_ng("cacheline", "1 --cacheline-method atomicinc", *under)
               for under in ((), ON_ONE_CPU)), held_out=True, twin_limit="cpus"),

    Incident("true_atomic", WORKLOAD, "contention", *packed_and_padded("true_atomic", "processes")),
    Incident("mutex", WORKLOAD, "contention", *packed_and_padded("mutex")),
    Incident("java_atomic", RUNTIME, "contention", java("atomic_long"), java("long_adder")),
    Incident("java_synchronized", RUNTIME, "contention", java("one_monitor"), java("own_monitor")),
    Incident("go_mutex", RUNTIME, "contention", go("one_mutex"), go("own_mutex")),
    Incident("sysbench_mutex", PROGRAM, "contention", sysbench_mutex(2), sysbench_mutex(1)),

    Incident("spinlock", WORKLOAD, "spinning", *packed_and_padded("spinlock")),
    Incident("openmp_active", PROGRAM, "spinning",
             *(graphicsmagick(f"OMP_NUM_THREADS=2 OMP_WAIT_POLICY={policy}", MOSTLY_SERIAL)
               for policy in ("active", "passive"))),
    Incident("java_polling", RUNTIME, "spinning", java("poll_queue"), java("wait_on_queue"),
             held_out=True),

    Incident("faults", WORKLOAD, "faults", *incident_and_fixed("faults")),
    Incident("stress_ng_vm", PROGRAM, "faults",
             *(stress_ng("vm", f"1 --vm-bytes 512K --vm-method zero-one --no-madvise {keep}")
               for keep in ("", "--vm-keep"))),
    # With low thresholds, malloc gives each image back to the kernel.
    Incident("malloc_thresholds", PROGRAM, "faults",
             *(graphicsmagick(f"OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_={size} "
                              f"MALLOC_TRIM_THRESHOLD_={size}", "-size 200x200 xc:red -flip -flop")
               for size in (1 << 16, 1 << 24)), held_out=True),

    Incident("syscalls", WORKLOAD, "syscalls", *incident_and_fixed("syscalls")),
    Incident("dd_bytes", PROGRAM, "syscalls", dd(1), dd("64K")),
    Incident("python_unbuffered", RUNTIME, "syscalls", python("-u"), python()),
    Incident("redis_unpipelined", PROGRAM, "syscalls", redis("-P", 1), redis("-P", 200)),
    Incident("sed_unbuffered", PROGRAM, "syscalls", reading("sed", "-u", "s/GET/PUT/"),
             reading("sed", "s/GET/PUT/"), held_out=True),

    Incident("java_g1", RUNTIME, "gc", *java_heaps("G1")),
    Incident("go_gogc", RUNTIME, "gc", go("allocate", "GOGC=5"), go("allocate", "GOGC=800")),
    Incident("java_parallel", RUNTIME, "gc", *java_heaps("Parallel"), held_out=True),
    Incident("node_semi_space", RUNTIME, "gc", node("--max-semi-space-size=1"),
             node("--min-semi-space-size=16", "--max-semi-space-size=16"), held_out=True),

    Incident("chase", WORKLOAD, "memory", kernel("chase", "256M"), kernel("chase", "16K")),
    Incident("postgres", PROGRAM, "memory",
             serving(Postgres, Postgres.entries), serving(Postgres, SMALL)),
    Incident("memcached", PROGRAM, "memory",
             serving(Memcached, Memcached.entries), serving(Memcached, SMALL)),
    Incident("sysbench_random", PROGRAM, "memory", sysbench_random_reads("128M"),
             sysbench_random_reads("64K"), held_out=True),

    Incident("xz_quota", PROGRAM, "quota",
             *(reading("xz", "-0", "-T1", "-c", quotas=[percent]) for percent in (30, 150))),
    Incident("zstd_nested_quota", PROGRAM, "quota",
             *(reading("zstd", "-1", "--single-thread", "--no-asyncio", "-qc", quotas=[outer, None])
               for outer in (40, None)), held_out=True),

    Incident("compilers", PROGRAM, "cpus",
             beside(ticking("cc1", *COMPILE), 3 * len(CPUS) - 1, *COMPILE),
             ticking("cc1", *COMPILE)),
    Incident("gzip_neighbours", PROGRAM, "cpus",
             beside(reading("gzip", "-c"), 3 * len(CPUS) - 1, "sha256sum", "/dev/zero"),
             reading("gzip", "-c"), held_out=True),
]

LOOK_ALIKES = [
    LookAlike("read_only", "false_sharing", sharing("read_only", "packed")),
    LookAlike("one_cpu", "false_sharing", sharing("false_atomic", "packed", under=ON_ONE_CPU),
              true_limit="cpus"),
    LookAlike("work_items", "false_sharing", sharing("work_items", "packed")),
    LookAlike("division", "memory", kernel("div", "16K")),
    LookAlike("checksum", "syscalls", reading("b2sum"), held_out=True),
]
