"""Tries each setting for huge pages that the tips name, on the program that it is meant for.

Two copies of a program look up random keys by turns, one of them with the setting. A setting of the
kernel holds only while that copy starts. Programs that are not installed are left out.
"""
import contextlib
import functools
import os
import pathlib
import random
import re
import shutil
import socket
import statistics
import subprocess
import unittest.mock

import servers
import subjects
from common import cpu_seconds, running, table
from subjects import SCRIPTS, ask
from watching import selected

THP_MODE = pathlib.Path("/sys/kernel/mm/transparent_hugepage/enabled")
KERNEL_SETTINGS = {"enabled": THP_MODE,
                   "vm.nr_hugepages": pathlib.Path("/proc/sys/vm/nr_hugepages")}
RECORDS, WARM_UP_BATCHES, BATCHES = 1 << 21, 8, 21
TUNABLE = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"


@contextlib.contextmanager
def piped(*argv):
    with running(*argv, ready=None) as process:
        yield process.pid, lambda: ask(process.stdin, process.stdout, "")


@contextlib.contextmanager
def postgres(folder, options):
    server = servers.Postgres(folder)
    server.SETTINGS = [*server.SETTINGS, *(option.lstrip("-") for option in options)]
    server.SCALE = RECORDS // 100000
    with server.started(), running(server.programs / "psql", "-XAtq", "-h", folder, "-p", 5432,
                                   "-U", "bench", "postgres", ready=None) as client:
        print("set enable_hashjoin = off; set enable_mergejoin = off; select pg_backend_pid();",
              file=client.stdin)
        yield int(client.stdout.readline()), lambda: ask(
            client.stdin, client.stdout,
            "select sum(abalance) from pgbench_accounts join (select (random() * "
            f"{RECORDS})::int aid from generate_series(1, 20000)) keys using (aid);")


@contextlib.contextmanager
def mariadb(folder, options):
    path = folder / "socket"
    with running("sh", "-c", 'exec "$@" 2>&1', "sh", "mariadbd", "--no-defaults", "--user=root",
                 f"--datadir={folder}", f"--socket={path}", "--skip-networking",
                 "--skip-grant-tables", "--innodb-buffer-pool-size=1G", *options,
                 ready="ready for connections") as server, \
            running("mariadb", "--no-defaults", "-nNS", path, ready=None) as client:
        ask(client.stdin, client.stdout,
            "create database d; use d; create table t(id int primary key, pad char(100)) "
            f"select seq id, 'x' pad from seq_1_to_{RECORDS}; select 1;")
        yield server.pid, lambda: ask(
            client.stdin, client.stdout,
            "select sum(length(pad)) from seq_1_to_20000 straight_join t "
            f"on id = crc32(seq + {random.randrange(1 << 30)}) % {RECORDS};")


@contextlib.contextmanager
def memcached(folder, options):
    server = servers.Memcached(folder)
    plain_argv = server.argv
    server.argv = lambda *words: plain_argv(*words, *options)
    requests = ["get" + " %07d" * 4000 % tuple(random.choices(range(server.entries), k=4000))
                for _ in range(200)]
    with server.started(), socket.socket(socket.AF_UNIX) as client:
        client.connect(str(server.socket))
        stream = client.makefile("rw")

        def batch():
            for request in random.sample(requests, 10):
                print(request, file=stream, flush=True)
                if "END\n" not in stream:
                    raise SystemExit("memcached has ended")

        yield server.process.pid, batch


def redis(_, options):
    return subjects.redis("exists", True, *options)


def script(name, *_):
    return subjects.script(name, "records", True)


def java(_, options):
    return piped("java", *options, SCRIPTS / "Records.java", RECORDS)


def go(folder, _):
    subprocess.run(["go", "build", "-o", folder / "records", SCRIPTS / "records.go"], check=True)
    return piped(folder / "records", RECORDS)


def walk(folder, _):
    subprocess.run(["cc", "-O2", "-o", folder / "walk", SCRIPTS / "walk.c"], check=True)
    return piped(folder / "walk")


# Each program has its command, how to start it, and the settings to try.
PROGRAMS = {
    "postgres": ("sh", postgres, ["vm.nr_hugepages=600", TUNABLE]),
    "mariadb": ("mariadbd", mariadb, ["vm.nr_hugepages=700 --large-pages", "vm.nr_hugepages=700"]),
    "redis": ("redis-server", redis, ["MALLOC_CONF=thp:always", "JE_MALLOC_CONF=thp:always",
                                      TUNABLE, "enabled=always",
                                      "enabled=always --disable-thp no"]),
    "memcached": ("memcached", memcached, ["-L"]),
    "java": ("java", java, ["-XX:+UseTransparentHugePages", TUNABLE]),
    "go": ("go", go, ["enabled=always"]),
    "node": ("node", functools.partial(script, "node"), ["enabled=always", TUNABLE]),
    "python3": ("python3", functools.partial(script, "python3"),
                [f"PYTHONMALLOC=malloc {TUNABLE}", TUNABLE, "enabled=always"]),
    "perl": ("perl", functools.partial(script, "perl"), [TUNABLE]),
    "walk": ("cc", walk, [TUNABLE]),
}


@contextlib.contextmanager
def kernel_setting(path, value):
    old = re.sub(r".*\[|\].*", "", path.read_text())
    try:
        path.write_text(value)
        yield
    finally:
        path.write_text(old)


@contextlib.contextmanager
def in_force(setting):
    """Sets the variables and the kernel's settings among the words, and yields the rest."""
    options = []
    with contextlib.ExitStack() as stack:
        for word in setting.split():
            name, _, value = word.partition("=")
            if name in KERNEL_SETTINGS:
                stack.enter_context(kernel_setting(KERNEL_SETTINGS[name], value))
            elif name.isupper() and value:
                stack.enter_context(unittest.mock.patch.dict(os.environ, {name: value}))
            else:
                options.append(word)
        yield options


def describe_memory(pid):
    text = pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text()

    def mib(keys):
        return sum(map(int, re.findall(rf"^(?:{keys}): +(\d+)", text, re.MULTILINE))) // 1024

    return f"{mib('AnonHugePages|.*PmdMapped|.*_Hugetlb')} of {mib('Rss|.*_Hugetlb')}"


def timed(pid, batch):
    before = cpu_seconds(pid)
    batch()
    return cpu_seconds(pid) - before


def compare(start, setting):
    with contextlib.ExitStack() as stack:
        copies = []
        for words in "", setting:
            with in_force(words) as options:
                folder = stack.enter_context(servers.server_folder())
                copies.append(stack.enter_context(start(folder, options)))
                for _ in range(WARM_UP_BATCHES):
                    timed(*copies[-1])
        gain = statistics.median(timed(*copies[0]) / timed(*copies[1]) for _ in range(BATCHES))
        return *(describe_memory(pid) for pid, _ in copies), f"{gain:.2f}"


def main():
    if "[madvise]" not in THP_MODE.read_text():
        raise SystemExit(f"this compares against the mode madvise: write that to {THP_MODE}")
    row = table("Program", "Setting", "MiB in huge pages, without", "With", "Speed")
    for name, (command, start, settings) in PROGRAMS.items():
        for number, setting in enumerate(settings, 1):
            if shutil.which(command) and selected(f"{name}_{number}"):
                row(name, f"`{setting}`", *compare(start, setting))
