"""What ten times the input costs, for each reader and for the table's views."""
import contextlib
import json
import os
import pathlib
import subprocess
import tempfile

from common import STALLTOP, running, table

TURNS = 11
SECOND = 10**9
EVENTS = ["cycles", "instructions", "cache-misses", "cache-references", "branches"]


def perf_line(count, event, before="", after=""):
    return f"{before}{10**9 + count},,{event},{after}{SECOND},100.00,,\n"


def perf_intervals(count):
    return "".join(perf_line(i, event, f"{i + 1}.000000000,")
                   for i in range(count) for event in EVENTS)


def perf_threads(count):
    return "".join(perf_line(i, event, f"worker-{i + 1},")
                   for event in EVENTS for i in range(count))


def perf_cgroups(count):
    return "".join(perf_line(i, event, after=f"system.slice/unit{i}.service,")
                   for i in range(count) for event in EVENTS)


def perf_groups(count):
    return "".join(perf_line(i, event) for i in range(count) for event in EVENTS[:2])


def cachegrind(count):
    body = "".join(f"fl=file{i // 10}.c\nfn=function{i}\n"
                   + "".join(f"{line} 9 3 1\n" for line in range(1, 11)) for i in range(count))
    return f"events: Ir Dr D1mr\n{body}summary: {90 * count} {30 * count} {10 * count}\n"


def task(number, exited):
    busy_ns = 10**6 * (1 + number * 7919 % 997)
    return {"pid": number + 2, "parent": number // 4 + 1, "name": f"task{number}", "user": "a",
            "cgroup": f"/slice{number // 100}/unit{number // 4}.service", "ran": True,
            "exited": exited,
            "figures": {"cpu_seconds": busy_ns / SECOND, "covered_seconds": busy_ns / SECOND},
            "readings": [[0, busy_ns, busy_ns, 3 * busy_ns, busy_ns]]}


def recording(samples, tasks, turnover=False):
    """With `turnover`, every task exits, and the next sample has others."""
    core = {"vendor": "intel", "family": 6, "model": 106}
    group = {"always_on": True, "set": "main", "events": [{"name": name} for name in EVENTS[:2]]}
    lines = [{"format": "stalltop-recording", "version": 1, "scope": {},
              "machine": {"cpu_count": 2, "core_types": [core]}},
             {"plan": {"counters": "hardware", "groups": [group]}}]
    lines += [{"time_ns": (i + 1) * SECOND, "interval_ns": SECOND, "cgroups": True, "cpu_count": 2,
               "tasks": [task(turnover * i * tasks + n, turnover) for n in range(tasks)]}
              for i in range(samples)]
    return "".join(json.dumps(line) + "\n" for line in lines)


def configuration(count):
    return "".join(f"[column mine{i}]\ntitle = M{i}\nhelp = Mine.\n"
                   f"formula = {i} * instructions / cycles + ipc\n" for i in range(count))


def tiptoprc(count):
    columns = "".join(f'<column header="H{i}" format="%5.2f" desc="Mine" '
                      f'expr="{i} * delta(c) / CPU_TOT"/>\n' for i in range(30))
    screens = "".join(f'<screen name="s{i}" desc="Mine">\n'
                      f'<counter alias="c" config="CPU_CYCLES" type="HARDWARE"/>\n{columns}'
                      "</screen>\n" for i in range(count))
    return f"<tiptop>\n{screens}</tiptop>\n"


def reading(make_text, *args):
    """A case in which stalltop takes these arguments, and then a file."""
    @contextlib.contextmanager
    def arguments(path, count):
        path.write_text(make_text(count))
        yield [*args, path]
    return arguments


def rows(*view, turnover=False):
    return reading(lambda count: recording(5, count, turnover), "replay", "-b", *view)


@contextlib.contextmanager
def symbols(path, count):
    source = "".join(f'asm(".type f{i}, %function\\nf{i}: nop\\n.size f{i}, .-f{i}");\n'
                     for i in range(count)) + "int main(void) { for (;;); }\n"
    subprocess.run(["cc", "-x", "c", "-", "-o", path], input=source, text=True, check=True)
    with running(path, ready=None) as process:
        yield ["profile", "-p", str(process.pid), "--duration", "0.2"]


# What grows, its size at 1x, and the case.
CASES = [
    ("perf output: intervals", 4000, reading(perf_intervals, "explain")),
    ("perf output: threads", 2000, reading(perf_threads, "explain")),
    ("perf output: cgroups", 40, reading(perf_cgroups, "explain")),
    ("perf output: groups", 100, reading(perf_groups, "explain", "--cpu", "icelake")),
    ("Cachegrind file: functions", 1000, reading(cachegrind, "simulate", "--format", "json")),
    ("Recording: samples", 100, reading(lambda count: recording(count, 20), "replay", "-b")),
    ("Configuration: columns", 100, reading(configuration, "--list-columns", "--config")),
    (".tiptoprc: screens", 3, reading(tiptoprc, "--list-screens", "--tiptoprc")),
    ("Table: processes", 1000, rows()),
    ("Table: processes in a tree", 1000, rows("--tree")),
    ("Table: processes in cgroups", 1000, rows("--view", "cgroups")),
    ("Table: exits, with --sticky", 1000, rows("--sticky", turnover=True)),
    ("Profile: symbols", 50000, symbols),
]


def cpu_ms(args, home):
    process = subprocess.Popen([STALLTOP, *args], stdout=subprocess.DEVNULL, env={"HOME": home})
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{process.args} failed")
    return 1000 * (usage.ru_utime + usage.ru_stime)


def least_cpu_ms(case, counts):
    """The sizes take turns, as a shared machine's speed drifts."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        commands = [stack.enter_context(case(pathlib.Path(folder, str(count)), count))
                    for count in counts]
        turns = [[cpu_ms(args, folder) for args in commands] for _ in range(TURNS)]
    return map(min, zip(*turns))


def main():
    row = table("Input", "Size at 1x", "CPU ms: size 1", "1x", "10x", "Ratio")
    for name, count, case in CASES:
        # Without the cost of starting, which would hide a part that grows faster.
        start, usual, tenfold = least_cpu_ms(case, (1, count, 10 * count))
        row(name, f"{count:,}", f"{start:.1f}", f"{usual:.1f}", f"{tenfold:.1f}",
            f"{(tenfold - start) / (usual - start):.1f}" if usual > start else "-")
