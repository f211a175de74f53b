"""Real programs that do the same work on small data and on large, one batch at a time."""
import collections
import contextlib
import functools
import pathlib
import random
import socket
import tempfile

from common import running

SCRIPTS = pathlib.Path(__file__).resolve().parent / "scripts"
SMALL = 1 << 9

# `start(large)` is a context that yields the PID, and a function that does a batch of work.
# Nothing about the estimate was chosen by looking at a subject that is `held_out`.
Subject = collections.namedtuple("Subject", "name start held_out")

INTERPRETERS = {
    "python3": (["/usr/bin/python3"], "py", 1 << 21),
    "perl": (["perl"], "pl", 1 << 20),
    "mawk": (["mawk", "-W", "interactive", "-f"], "awk", 1 << 20),
    "node": (["node"], "js", 1 << 21),
    "lua": (["lua5.4"], "lua", 1 << 21),
    "luajit": (["luajit"], "lua", 1 << 21),
}

STEPS = "with recursive s(n, at) as (select 0, abs(random()) % {count} union all select n + 1, "
QUERIES = {
    "lookup": STEPS + "(select next from t where id = at) from s where n < 20000) "
                      "select max(at) from s;",
    "scan": "select sum(length(pad) + next) from {repeats} cross join t;",
}


def ask(writer, reader, request):
    print(request, file=writer, flush=True)
    if not reader.readline():
        raise SystemExit(f"no answer to {request!r}")


@contextlib.contextmanager
def script(name, shape, large):
    argv, suffix, count = INTERPRETERS[name]
    # Arrays are denser than maps, and need more entries to outgrow the cache.
    count = count * 4 if shape in ("chase", "scan") and name != "mawk" else count
    count = count // 2 if shape == "records" else count
    with running(*argv, SCRIPTS / f"shapes.{suffix}", shape, count if large else SMALL,
                 ready=None) as process:
        yield process.pid, lambda: ask(process.stdin, process.stdout, "")


@contextlib.contextmanager
def sqlite(query, large):
    rows = 1 << 20
    count = rows if large else SMALL
    with running("sqlite3", "-batch", "-init", "/dev/null", ready=None) as process:
        print("create table t(id integer primary key, next, pad); insert into t select value, "
              f"(value * 1664525 + 1013904223) % {count}, zeroblob(200) "
              f"from generate_series(0, {count - 1});", file=process.stdin)
        request = QUERIES[query].format(count=count, repeats=f"generate_series(1, {rows // count})")
        yield process.pid, lambda: ask(process.stdin, process.stdout, request)


@contextlib.contextmanager
def redis(command, large, *options):
    count = 1 << 21 if large else SMALL
    with tempfile.TemporaryDirectory() as folder, running(
            "redis-server", "--port", 0, "--unixsocket", f"{folder}/socket", "--save", "",
            "--dir", folder, "--enable-debug-command", "local", *options,
            ready="eady to accept"
    ) as server, socket.socket(socket.AF_UNIX) as client:
        client.connect(f"{folder}/socket")
        stream = client.makefile("rw")
        ask(stream, stream, f"debug populate {count}")
        requests = [f"{command} " + " ".join(f"key:{random.randrange(count)}" for _ in range(4000))
                    for _ in range(200)]

        def batch():
            for request in random.sample(requests, 10):
                ask(stream, stream, request)

        yield server.pid, batch


@contextlib.contextmanager
def compressor(argv, small_option, large_option, large):
    """Random input matches nothing, so a larger window changes only where the tables are read."""
    with running("sh", "-c", 'exec "$@" >/dev/null', "sh", *argv,
                 large_option if large else small_option, ready=None) as process:
        def batch():
            process.stdin.buffer.write(random.randbytes(1 << 19))

        # The tables' pages are first touched here.
        for _ in range(8):
            batch()
        yield process.pid, batch


def subjects():
    def subject(name, held_out, start, *arguments):
        return Subject(name, functools.partial(start, *arguments), held_out)

    for name in INTERPRETERS:
        for shape in "chase", "map", "scan", "work", "records":
            yield subject(f"{name} {shape}", "lua" in name or shape == "records", script, name,
                          shape)
    for query in QUERIES:
        yield subject(f"sqlite3 {query}", False, sqlite, query)
    yield subject("redis exists", True, redis, "exists")
    for finder in "bt4", "hc4":
        yield subject(f"xz {finder}", False, compressor, ["xz", "-T1"],
                      f"--lzma2=mf={finder},dict=16KiB", f"--lzma2=mf={finder},dict=64MiB")
    yield subject("zstd", True, compressor, ["zstd", "-q", "--single-thread", "-19"],
                  "--zstd=wlog=14,clog=14,hlog=14", "--zstd=wlog=26,clog=25,hlog=24")
