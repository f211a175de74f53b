"""stalltop profile, and the functions pane, on programs that are built here in various ways."""
import contextlib
import ctypes
import json
import os
import pathlib
import platform
import re
import resource
import select
import shutil
import signal
import socket
import struct
import sys
from stat import S_IFCHR

import pytest

from harness.machine import NOBODY, skip_or_fail
from harness.stage import TOP

SOURCES = TOP / "tests/workloads"
SOURCE = SOURCES / "hotspot.c"
HOT_LINE = SOURCE.read_text().split("HOT LINE")[0].count("\n") + 1
LIMITED = pytest.mark.unsanitized("a sanitizer takes a refused allocation for an error")


@pytest.fixture
def build(machine, folder):
    def compile_with(*flags, name="hotspot"):
        machine.output(["cc", "-O1", "-g", "-pthread", SOURCE, *flags, "-o", folder / name])
        return folder / name

    return compile_with


@pytest.fixture
def start(machine, workloads):
    def until_ready(*argv, **how):
        process = workloads.start(*argv, **how)
        machine.wait_for(lambda: "ready" in process.output(), "the program to be ready")
        return process

    return until_ready


@pytest.fixture
def attach(stalltop):
    def to(pid, *args, **how):
        return json.loads(stalltop.output("profile", "-p", pid, "-d", 0.4, "--format", "json",
                                          *args, **how))

    return to


@pytest.fixture
def launch(stalltop):
    def command(*argv, **how):
        result = stalltop.run("profile", "--format", "json", "--", *argv, **how)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stderr)

    return command


def expect_hot(report, name="hot"):
    first = report["functions"][0]
    assert first["name"] == name and first["time_pct"] > 50
    line = first["lines"][0]
    assert line["file"].endswith("hotspot.c") and line["line"] in (HOT_LINE, HOT_LINE + 1)
    return first


def split_debug_file(machine, program, debug, link=True):
    debug.parent.mkdir(parents=True, exist_ok=True)
    machine.output(["objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug])
    machine.output(["objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, program])


def open_pane(screen, pid, key, *args, **how):
    terminal = screen("-d", 0.2, "-p", pid, *args, size=(200, 50), **how)
    terminal.wait_for(re.compile(rf"{pid} .*hotspot"))
    terminal.press(key)
    return terminal


def wait_until_sampling(machine, process):
    """The profiler's thread starts first, and then a ring buffer is mapped for each CPU."""
    def has_opened():
        folder = pathlib.Path(f"/proc/{process.pid}")
        return (len(list((folder / "task").iterdir())) > 1
                and (folder / "maps").read_text().count("[perf_event]") >= os.cpu_count())

    machine.wait_for(has_opened, "sampling to start")


@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-no-pie"], ["-gsplit-dwarf"]])
def test_a_command_has_its_function_and_line(launch, build, flags):
    program = build(*flags)
    report = launch(program, "spin", 0.3)
    assert expect_hot(report)["object"] == str(program)
    shares = [function["time_pct"] for function in report["functions"]]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100, abs=0.5)
    assert report["schema"] == 1 and report["cpu_seconds"] == pytest.approx(0.3, rel=0.5)


def test_a_shared_library_is_named(launch, build):
    library = build("-DONLY_HOT", "-fPIC", "-shared", name="libhot.so")
    assert expect_hot(launch(build("-DONLY_MAIN", library), "spin", 0.2))["object"] == str(library)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_link_is_followed(machine, launch, build, folder, build_id):
    program = build(f"-Wl,--build-id={build_id}")
    split_debug_file(machine, program, folder / ".debug" / "hotspot.debug")
    expect_hot(launch(program, "spin", 0.2))


@pytest.mark.parametrize("impostor", ["fifo", "another build"])
def test_a_false_debug_file_leaves_a_name_and_an_offset(machine, launch, build, folder, impostor):
    program, debug = build(), folder / "hotspot.debug"
    address = int(re.search(r"(\w+) T hot\n", machine.output(["nm", program]))[1], 16)
    split_debug_file(machine, program, debug)
    debug.unlink()
    if impostor == "fifo":
        os.mkfifo(debug)
    else:
        build('-DSYMBOL="wrong"', name=debug.name)
    report = launch(program, "spin", 0.2)
    first = report["functions"][0]
    assert (first["name"], first["lines"]) == (f"hotspot+{address:#x}", [])
    assert any("is stripped" in note for note in report["notes"])


def test_a_fifo_named_as_the_shared_debug_file_is_not_opened(machine, launch, build, folder):
    program, link = build(), folder / "link"
    os.mkfifo(folder / "fifo")
    link.write_bytes(bytes(folder / "fifo") + b"\0" + b"\1" * 20)
    machine.output(["objcopy", f"--add-section=.gnu_debugaltlink={link}", program])
    first = launch(program, "spin", 0.2)["functions"][0]
    assert (first["name"], first["lines"]) == ("hot", [])


def test_files_are_found_in_another_mount_namespace(machine, attach, build, start, folder, unshare):
    program = build("-Wl,--build-id=0xabcdef0123456789")
    debug = folder / "debug/.build-id/ab/cdef0123456789.debug"
    split_debug_file(machine, program, debug, link=False)
    (folder / "inside").mkdir()
    script = f"""cd {folder} && mount -t tmpfs none inside && cp hotspot inside &&
        mkdir inside/upper inside/work && cp -r debug inside/upper &&
        mount -t overlay -o lowerdir=/usr/lib,upperdir=inside/upper,workdir=inside/work none \
            /usr/lib && exec inside/hotspot"""
    process = start(*unshare, "sh", "-c", script)
    assert not (folder / "inside/hotspot").exists()
    expect_hot(attach(process.pid))


@pytest.mark.parametrize("user", [None, NOBODY])
def test_a_replaced_program_keeps_its_own_names(attach, build, start, user):
    process = start(build(), user=user)
    build('-DSYMBOL="newer"', name="next").rename(build(name="hotspot"))
    expect_hot(attach(process.pid, user=user))


def test_a_cxx_name_is_demangled(launch, build):
    report = launch(build('-DSYMBOL="_ZN5store5Table4scanEPKci"'), "spin", 0.2)
    expect_hot(report, "store::Table::scan(char const*, int)")


def test_a_name_that_would_expand_without_end_stays_mangled(launch, build):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1x1pIS_S_E" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in digits[1:])
    expect_hot(launch(build(f'-DSYMBOL="{name}"'), "spin", 0.2), name)


def test_a_hostile_symbol_stays_text(machine, stalltop, launch, build):
    program = build()
    machine.output(["objcopy", "--redefine-sym", b'hot=a\x1b[2J\n"\xff\xe2\x80\xaez', program])
    expect_hot(launch(program, "spin", 0.2), 'a?[2J?"??z')
    assert 'a?[2J?"??z' in stalltop.run("profile", "--", program, "spin", 0.2).stderr


@pytest.fixture
def jit(build, start, unshare, folder):
    """In namespaces of its own, where its PID is 1 and `folder` is /tmp."""
    build()
    process = start(*unshare, "--pid", "--fork", "sh", "-c",
                    f"mount --bind {folder} /tmp && exec /tmp/hotspot jit")
    return process.pid, process.output().split()[0], folder / "perf-1.map"


def test_generated_code_is_named_by_the_latest_line_of_its_map(attach, jit):
    pid, address, path = jit
    path.write_text(f"junk\n{address} 100 stale\n{address[2:]} 100 JS:*sum \x1b a.js:3\r\n")
    first = attach(pid)["functions"][0]
    assert (first["name"], first["object"]) == ("JS:*sum ? a.js:3", "[jit]")


@pytest.mark.parametrize("fault", ["fifo", "link", "stranger's", "device",
                                   pytest.param("huge", marks=LIMITED)])
def test_a_suspect_map_is_not_read(attach, jit, fault):
    pid, address, path = jit
    real = path.with_name("real")
    real.write_text(f"{address} 100 planted\n")
    if fault == "fifo":
        os.mkfifo(path)
    elif fault == "device":
        os.mknod(path, S_IFCHR | 0o644, os.stat("/dev/zero").st_rdev)
    elif fault == "link":
        path.symlink_to("real")
    elif fault == "huge":
        os.truncate(real.rename(path), 1 << 30)
    else:
        shutil.chown(real.rename(path), NOBODY)
    report = attach(pid)
    assert report["functions"][0]["name"] == "[jit]"
    words = "limit of 256 MiB" if fault == "huge" else "perf-1.map"
    assert any(words in note for note in report["notes"])


def test_short_lived_children_are_named(launch, build):
    expect_hot(launch("sh", "-c", f"for i in $(seq 20); do {build()} spin 0.01; done"))


def test_later_threads_are_sampled_and_ctrl_c_ends_with_a_report(machine, stalltop, workloads,
                                                                 build, start):
    process, path = start(build(), "late"), machine.new_path("report")
    profiler = workloads.start(stalltop.path, "profile", "-p", process.pid, "-d", 600,
                               "--format", "json", "-o", path)
    wait_until_sampling(machine, profiler)
    process.signal(signal.SIGUSR1)
    stat = pathlib.Path(f"/proc/{process.pid}/stat")
    machine.wait_for(lambda: int(stat.read_text().split()[13]) > 10, "the thread to run")
    profiler.signal(signal.SIGINT)
    assert profiler.wait() == 0
    expect_hot(json.loads(path.read_text()))


@pytest.mark.parametrize("user", [None, NOBODY])
def test_kernel_time_is_one_entry(launch, build, user):
    first = launch(build(), "kernel", 0.3, user=user)["functions"][0]
    assert first["name"] == "[kernel]" and first["time_pct"] > 80
    assert first["est_memory_pct"] is None
    paranoid = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if user and paranoid >= 2:
        assert first["quality"]["time_pct"] == "estimated"


def test_another_users_process_is_denied(stalltop, workloads):
    result = stalltop.run("profile", "-p", workloads.burn("theirs").pid, user=NOBODY)
    assert (result.returncode, result.stdout) == (1, "") and "is denied" in result.stderr


def test_a_pointer_chase_waits_and_a_divider_does_not(stalltop, attach, workloads):
    if platform.machine() != "x86_64" or "zydis" not in stalltop.output("--features"):
        skip_or_fail("estimates take x86-64 and a build with Zydis")
    if any(pathlib.Path("/sys/bus/event_source/devices").glob("cpu*")):
        pytest.skip("with a PMU, misses are sampled in place of the estimate")
    for kernel, size, low, high in ("chase", "512M", 70, 100), ("div", "16K", 0, 10):
        process = workloads.kernel(kernel, size)
        report = attach(process.pid, "-d", 1, "--top", 1)
        process.stop()
        (first,) = report["functions"]
        assert first["name"] == f"k_{kernel}"
        assert first["est_memory_pct"] is not None, report["notes"]
        assert low <= first["est_memory_pct"] <= high
        assert low <= first["lines"][0]["est_memory_pct"] <= high
        assert first["llc_misses_pct"] is None
        assert first["quality"] == {"est_memory_pct": "estimated", "llc_misses_pct": "unsupported"}


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -TERM $$", 143)])
def test_the_command_keeps_its_streams_and_status(machine, stalltop, script, status):
    result = machine.run(["sh", "-c", 'echo in | "$@"', "sh", stalltop.path, "profile", "--",
                          "sh", "-c", f"cat; {script}"])
    assert (result.returncode, result.stdout) == (status, "in\n")
    assert "Too few samples" in result.stderr


def test_a_signal_is_passed_to_the_command(machine, stalltop, build, start):
    path = machine.new_path("report")
    profiler = start(stalltop.path, "profile", "-o", path, "--", build())
    profiler.signal(signal.SIGTERM)
    assert profiler.wait() == 143 and "samples in" in path.read_text()


@pytest.mark.parametrize("args, status, words", [
    ([], 2, "needs -p"), (["-p", "1,x"], 2, "not a PID"),
    (["-d", 1, "--", "true"], 2, "-d goes with -p"), (["-p", 4194304], 1, "no running process"),
    (["--", "/no/such"], 127, "cannot run")])
def test_mistakes_are_named(stalltop, args, status, words):
    result = stalltop.run("profile", *args)
    assert result.returncode == status and words in result.stderr


@pytest.mark.threads
def test_f_lists_functions_and_lines_from_the_table_and_the_details(screen, build, start):
    process = start(build())
    terminal = screen("-d", 0.3, "-p", process.pid, size=(80, 50))
    listing = re.compile(rf"Functions of PID {process.pid}(?s:.*)\d% .* hot +hotspot *\n"
                         r".*hotspot\.c:\d")
    for awaited, key in [(re.compile(rf"{process.pid} .*hotspot"), "f"), (listing, "Escape"),
                         ("Enter Details", "Enter"),
                         (re.compile(r"Busiest functions(?s:.*)% +hot\b"), "f"), (listing, "f")]:
        terminal.wait_for(awaited)
        terminal.press(key)
    terminal.wait_for("Busiest functions")


def test_the_pane_says_when_sampling_is_denied(screen, workloads):
    terminal = screen("-d", 0.3, "-p", workloads.burn("theirs").pid, user=NOBODY)
    terminal.wait_for(re.compile(r"COMMAND(?s:.*)theirs"))
    terminal.press("f")
    terminal.wait_for("Sampling it is denied")


def test_the_pane_opens_when_no_thread_can_be_started(machine, screen, workloads):
    terminal = screen("-d", 0.3, "-p", workloads.burn("mine", user=NOBODY).pid, user=NOBODY)
    terminal.wait_for(re.compile(r"COMMAND(?s:.*)mine"))
    machine.output(["prlimit", "--pid", terminal.pid, "--nproc=1:"], user=NOBODY)
    terminal.press("f")
    terminal.wait_for("It cannot be sampled")
    usual = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    machine.output(["prlimit", "--pid", terminal.pid, f"--nproc={usual}:"], user=NOBODY)
    terminal.wait_for(re.compile(r"TIME.*FUNCTION"))


def test_a_fifo_in_place_of_split_dwarf_is_not_opened(launch, build, folder):
    program = build("-gsplit-dwarf")
    (part,) = folder.glob("*.dwo")
    part.unlink()
    os.mkfifo(part)
    os.mkfifo(f"{program}.dwp")
    expect_hot(launch(program, "spin", 0.2))


def test_no_symbol_server_is_asked(machine, stalltop, screen, build, start, folder):
    program = build("-s", "-Wl,--build-id")
    pid = start(program, user=NOBODY).pid
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": folder / "cache", "no_proxy": "*"}

        def was_asked():
            return select.select([server], [], [], 0)[0]

        # LeakSanitizer cannot work under strace.
        traced = machine.output(["strace", "-f", "-qq", "-o", folder / "calls", "-e", "signal=none",
                                 "-e", "trace=%network", "-E", "LSAN_OPTIONS=detect_leaks=0",
                                 stalltop.path, "profile", "-p", pid, "-d", 0.4], env=env)
        assert "is stripped" in traced and (folder / "calls").read_text() == ""
        terminal = screen("-d", 0.2, "-p", pid, env=env)
        terminal.wait_for(re.compile(rf"{pid} .*hotspot"))
        terminal.press("f")
        terminal.wait_for("hotspot+0x")
        assert not was_asked()

        client = machine.start(["debuginfod-find", "debuginfo", program], env=env)
        try:
            machine.wait_for(was_asked, "a real client to be noticed")
        finally:
            client.stop()


def section_header(machine, program, name):
    """Its place in the file, and that of its contents."""
    index, offset = re.search(rf"\[ *(\d+)\] {name} +\w+ +\w+ (\w+)",
                              machine.output(["readelf", "-SW", program])).groups()
    return int.from_bytes(program.read_bytes()[40:48], "little") + 64 * int(index), int(offset, 16)


def patch(path, place, data, size=None):
    with path.open("r+b") as file:
        file.seek(place)
        file.write(data)
        if size:
            file.truncate(size)


@pytest.fixture
def frugally(machine, stalltop, start, folder):
    """The first function of a profile, which must not have taken much memory."""
    def profile(program):
        process = start(program, user=NOBODY)
        command = machine.command([stalltop.path, "profile", "-p", process.pid, "-d", 0.3,
                                   "--format", "json", "-o", folder / "report"])
        _, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, "timeout",
                                               ["timeout", "-sKILL", "30", *command]), 0)
        program.unlink()
        assert status == 0 and usage.ru_maxrss < 300 << 10
        return json.loads((folder / "report").read_text())["functions"][0]

    return profile


@LIMITED
@pytest.mark.parametrize("fault", ["sparse", "bomb", "garbage", "endless"])
def test_a_false_line_table_costs_only_the_lines(machine, frugally, build, folder, fault):
    program = build("-gz" if fault == "bomb" else "-gz=none")
    header, contents = section_header(machine, program, ".debug_line")
    if fault == "sparse":
        patch(program, header + 32, struct.pack("Q", 1 << 36), 1 << 37)
    elif fault == "bomb":
        patch(program, contents + 8, struct.pack("Q", 1 << 36))
    elif fault == "garbage":
        patch(program, contents, b"\xff" * 64)
    else:
        # Each further byte is a row of the table.
        whole, end = program.read_bytes(), 1 << 20
        length, = struct.unpack_from("I", whole, contents)
        table = whole[contents + 4:contents + 4 + length] + b"\1" * (33 << 20)
        patch(program, end, struct.pack("I", len(table)) + table)
        patch(program, header + 24, struct.pack("QQ", end, len(table) + 4))
    first = frugally(program)
    assert (first["name"], first["lines"]) == ("hot", [])


@pytest.fixture
def many_rows(machine, build, folder):
    """A program of a few dozen KB whose compressed line table has 20 million rows."""
    program, table = build("-gz=none"), folder / "table"
    machine.output(["objcopy", f"--dump-section=.debug_line={table}", program])
    rows = table.read_bytes()[4:] + b"\1" * 20_000_000
    table.write_bytes(struct.pack("I", len(rows)) + rows)
    machine.output(["objcopy", f"--update-section=.debug_line={table}", program])
    machine.output(["objcopy", "--compress-debug-sections", program])
    table.unlink()
    assert program.stat().st_size < 64 << 10
    return program


ROWS_REFUSED = re.compile(r"source lines of \S+hotspot were not loaded: .* limit of 256 MiB")


@LIMITED
def test_millions_of_rows_cost_a_profile_only_the_lines(frugally, many_rows, folder):
    first = frugally(many_rows)
    assert (first["name"], first["lines"]) == ("hot", [])
    assert ROWS_REFUSED.search((folder / "report").read_text())


@LIMITED
def test_millions_of_rows_leave_no_memory_with_the_pane(screen, start, many_rows):
    terminal = open_pane(screen, start(many_rows, user=NOBODY).pid, "f")
    text = terminal.wait_for(re.compile(r"% .* hot +hotspot"))
    status = pathlib.Path(f"/proc/{terminal.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 64 << 10
    assert ROWS_REFUSED.search(text)


@LIMITED
@pytest.mark.parametrize("fault", ["symbols", "sections"])
def test_a_table_that_claims_gigabytes_is_not_loaded(machine, frugally, build, fault):
    program = build()
    if fault == "symbols":
        place = section_header(machine, program, ".symtab")[0] + 32
        patch(program, place, struct.pack("Q", 24 << 26), 1 << 37)
    else:
        table, = struct.unpack_from("Q", program.read_bytes(), 40)
        patch(program, 60, struct.pack("H", 0))
        patch(program, table + 32, struct.pack("Q", 1 << 22), 1 << 37)
    assert frugally(program)["name"].startswith("hotspot+0x")


@pytest.mark.unsanitized("a sanitizer's own memory would count")
@pytest.mark.parametrize("dwarf_mib, cache_mib, lines", [(0, 0, True), (80, 0, False),
                                                         (80, 900, True)])
def test_a_full_cgroup_costs_only_what_cannot_fit(machine, launch, build, seeing, tmp_path,
                                                  dwarf_mib, cache_mib, lines):
    program = build("-gz=none")
    if dwarf_mib:
        place = section_header(machine, program, ".debug_aranges")[0] + 32
        patch(program, place, struct.pack("Q", dwarf_mib << 20), 1 << 30)
    for name in "max", "current":
        (tmp_path / f"memory.{name}").write_text(f"{1 << 30}\n")
    (tmp_path / "memory.stat").write_text(f"inactive_file 0\nactive_file {cache_mib << 20}\n")
    under = seeing({"self/cgroup": "0::/\n",
                    "self/mountinfo": f"9 1 0:9 / {tmp_path} rw - cgroup2 none rw\n"})
    report = launch(program, "spin", 0.2, under=under)
    first = report["functions"][0]
    assert (first["name"], bool(first["lines"])) == ("hot", lines)
    assert any("limit of 16 MiB, which follows from the cgroup's memory limit" in note
               for note in report["notes"]) != lines


@LIMITED
def test_a_debug_file_that_is_too_large_is_not_called_missing(machine, launch, build, folder):
    program, debug = build(), folder / "hotspot.debug"
    split_debug_file(machine, program, debug)
    place = section_header(machine, debug, ".symtab")[0] + 32
    patch(debug, place, struct.pack("Q", 24 << 26), 1 << 37)
    notes = " ".join(launch(program, "spin", 0.2)["notes"])
    assert "limit of 256 MiB" in notes and "stripped" not in notes


@pytest.mark.parametrize("impostor", ["fifo", "device", "link"])
def test_what_takes_the_place_of_a_program_is_not_read(attach, build, start, impostor):
    program = build()
    pid = start(program, user=NOBODY).pid
    program.unlink()
    if impostor == "link":
        program.symlink_to(build('-DSYMBOL="wrong"', name="other"))
    elif impostor == "fifo":
        os.mkfifo(program)
    else:
        os.mknod(program, S_IFCHR | 0o644, os.stat("/dev/zero").st_rdev)
    expect_hot(attach(pid))


def test_a_debug_file_that_is_cut_short_while_open_costs_only_the_lines(machine, screen, build,
                                                                        start, folder):
    program, debug = build(), folder / "hotspot.debug"
    split_debug_file(machine, program, debug)
    pid = start(program).pid
    terminal = screen("-d", 0.2, "-p", pid, size=(80, 50))
    terminal.wait_for(re.compile(rf"{pid} .*hotspot"))
    terminal.press("Enter")
    terminal.wait_for(re.compile(r"Busiest functions(?s:.*)% +hot\b"))
    os.truncate(debug, 0)
    terminal.press("f")
    seen = set()

    def has_refreshed(text):
        if re.search(r"Functions of PID(?s:.*) hot +hotspot", text):
            seen.add(text)
        return len(seen) > 2

    terminal.wait_until(has_refreshed, "two more refreshes")
    terminal.press("q", "q")
    assert terminal.wait_exit() == 0


def test_a_debug_file_that_the_programs_owner_cannot_read_is_not_used(machine, attach, build, start,
                                                                      folder):
    program, debug = build(), folder / "hotspot.debug"
    split_debug_file(machine, program, debug)
    pid = start(program, user=NOBODY).pid
    shutil.chown(program, NOBODY)
    expect_hot(attach(pid))
    debug.chmod(0o600)
    assert attach(pid)["functions"][0]["name"].startswith("hotspot+0x")


def test_a_map_that_the_process_cannot_read_is_not_used(attach, build, start, unshare, folder):
    build()
    process = start(*unshare, "sh", "-c", f"mount --bind {folder} /tmp && exec setpriv "
                    f"--reuid={NOBODY} --regid={NOBODY} --clear-groups /tmp/hotspot jit")
    path = folder / f"perf-{process.pid}.map"
    path.write_text(f"{process.output().split()[0]} 100 secret\n")
    for mode, name in (0o644, "secret"), (0o600, "[jit]"):
        path.chmod(mode)
        assert attach(process.pid)["functions"][0]["name"] == name


class Gate:
    """Holds up whoever opens a file, as a stalled file system does, until it is closed."""

    FAN_CLOEXEC, FAN_CLASS_CONTENT, FAN_MARK_ADD, FAN_OPEN_PERM, AT_FDCWD = 1, 4, 1, 0x10000, -100

    def __init__(self, path):
        libc = ctypes.CDLL(None)
        self._fd = libc.fanotify_init(self.FAN_CLOEXEC | self.FAN_CLASS_CONTENT, os.O_RDONLY)
        if self._fd < 0 or libc.fanotify_mark(self._fd, self.FAN_MARK_ADD,
                                              ctypes.c_uint64(self.FAN_OPEN_PERM), self.AT_FDCWD,
                                              bytes(path)) < 0:
            skip_or_fail("holding up an open() takes root and fanotify")

    def wait_for_reader(self, machine, parent):
        """The PID of a child of `parent` that is held up. Other tests' monitors may be too."""
        def reader():
            if not select.select([self._fd], [], [], 0)[0]:
                return None
            fd, pid = struct.unpack_from("ii", os.read(self._fd, 24), 16)
            os.close(fd)
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                status = pathlib.Path(f"/proc/{pid}/status").read_text()
                return f"\nPPid:\t{parent}\n" in status and pid

        return machine.wait_for(reader, "the file to be opened")

    def close(self):
        if self._fd >= 0:
            os.close(self._fd)
        self._fd = -1


@pytest.fixture
def stalled(build, start):
    """The PID of a program whose file cannot be opened for now, and the gate before that file."""
    program = build()
    pid = start(program).pid
    with contextlib.closing(Gate(program)) as gate:
        yield pid, gate


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return pathlib.Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    return True


def expect_refreshes_while_loading(terminal):
    """In the detail pane, whose trend grows with each refresh."""
    seen = set()

    def has_refreshed(text):
        assert "hotspot+0x" not in text and "[unknown]" not in text
        if "Loading function names" in text:
            seen.add(text)
        return len(seen) > 2

    terminal.wait_until(has_refreshed, "three refreshes while names are loading")


@pytest.mark.threads
def test_refreshes_go_on_while_names_are_loading(machine, screen, stalled):
    pid, gate = stalled
    terminal = open_pane(screen, pid, "Enter")
    gate.wait_for_reader(machine, terminal.pid)
    expect_refreshes_while_loading(terminal)
    terminal.press("f")
    terminal.wait_for(re.compile(r"Functions of PID(?s:.*)Loading function names"))
    gate.close()
    terminal.wait_for(re.compile(r"% .* hot +hotspot *\n.*hotspot\.c:\d"))


@pytest.mark.threads
@pytest.mark.parametrize("ending", ["Escape", "q", signal.SIGTERM, signal.SIGKILL])
def test_the_reader_of_symbols_ends_with_the_pane(machine, screen, stalled, ending):
    pid, gate = stalled
    terminal = open_pane(screen, pid, "f")
    reader = gate.wait_for_reader(machine, terminal.pid)
    assert pathlib.Path(f"/proc/{reader}/comm").read_text() == "stalltop-syms\n"
    held = [os.readlink(fd) for fd in pathlib.Path(f"/proc/{reader}/fd").iterdir()]
    assert not [name for name in held if re.search("perf_event|/dev/pts", name)]
    if ending == "Escape":
        terminal.press(ending)
        machine.wait_for(lambda: not os.path.exists(f"/proc/{reader}"), "it to be reaped")
        return
    if ending == "q":
        terminal.press("q", "q")
    else:
        os.kill(terminal.pid, ending)
    assert terminal.wait_exit() == (0 if ending == "q" else 128 + ending)
    machine.wait_for(lambda: has_ended(reader), "it to end")


@pytest.mark.parametrize("target, number, cause", [
    pytest.param("stalltop", signal.SIGTERM, "a signal interrupted it", marks=pytest.mark.threads),
    ("reader", signal.SIGSEGV, "crashed or was killed"),
    ("reader", signal.SIGXCPU, "more CPU time than the limit of 10 s"),
    (None, None, "no answer for 5 s")])
def test_a_profile_does_without_names_that_do_not_come(machine, stalltop, workloads, stalled,
                                                       target, number, cause):
    pid, gate = stalled
    profiler = workloads.start(stalltop.path, "profile", "-p", pid, "-d", 0.3, "--format", "json")
    reader = gate.wait_for_reader(machine, profiler.pid)
    limits = pathlib.Path(f"/proc/{reader}/limits")
    machine.wait_for(lambda: re.search(r"Max cpu time +10 ", limits.read_text()), "its limits")
    if target:
        os.kill(reader if target == "reader" else profiler.pid, number)
    if target == "reader":
        gate.close()
    assert profiler.wait() == 0
    report = json.loads(profiler.output())
    assert report["functions"][0]["name"].startswith("hotspot+0x")
    assert any(cause in note for note in report["notes"])
    assert not any("stripped" in note for note in report["notes"])


def test_a_file_is_not_read_again_for_addresses_that_have_names(machine, screen, build, start):
    program = build()
    process = start(program)
    terminal = open_pane(screen, process.pid, "f", "--estimate", "off")
    terminal.wait_for(re.compile(r"\d{3} recent samples(?s:.*)% .* hot +hotspot"))
    process.signal(signal.SIGSTOP)

    def reports_come_without_the_file():
        """The samples fade. If the last new addresses are held up, it is tried again."""
        seen = set()

        def is_decided(text):
            seen.update(re.findall(r"\d+ recent samples", text))
            return len(seen) > 4 or "loading names" in text

        with contextlib.closing(Gate(program)):
            terminal.wait_until(is_decided, "new reports, or none")
        return len(seen) > 4

    machine.wait_for(reports_come_without_the_file, "new reports")


@pytest.fixture
def blocked_maps(build, start, unshare, folder):
    """A PID, and a command under which opening its maps blocks."""
    pid = start(build()).pid
    os.mkfifo(folder / "fifo")
    return pid, [*unshare, "sh", "-c",
                 f'mount --bind {folder}/fifo /proc/{pid}/maps && exec "$@"', "sh"]


@pytest.mark.threads
def test_maps_that_block_hold_up_no_refresh(screen, blocked_maps):
    pid, under = blocked_maps
    terminal = open_pane(screen, pid, "Enter", "--estimate", "off", under=under)
    expect_refreshes_while_loading(terminal)
    terminal.press("q", "q")
    assert terminal.wait_exit() == 0


def test_maps_that_block_do_not_keep_a_profile_from_ending(machine, stalltop, workloads,
                                                           blocked_maps):
    pid, under = blocked_maps
    profiler = workloads.start(*under, "sh", "-c", 'exec "$@" 2>&1', "sh", stalltop.path,
                               "profile", "-p", pid, "-d", 0.2)

    def is_stuck():
        return any(path.read_text() in ("wait_for_partner", "fifo_open")
                   for path in pathlib.Path(f"/proc/{profiler.pid}/task").glob("*/wchan"))

    machine.wait_for(is_stuck, "the maps to be opened")
    machine.wait_for(lambda: profiler.signal(signal.SIGTERM) or profiler.output(), "an error")
    assert profiler.wait() == 1 and "is stuck" in profiler.output()


@pytest.fixture
def on_fuse(machine, build, start, unshare, folder):
    """A FUSE server, a program with a library from it, and a command to run beside that."""
    if not os.access("/dev/fuse", os.W_OK):
        skip_or_fail("serving a file takes /dev/fuse")
    library, mount = build("-DONLY_HOT", "-fPIC", "-shared", name="libhot.so"), folder / "mount"
    mount.mkdir()
    server = start(*unshare, sys.executable, SOURCES / "stalling-fuse.py", library, mount)
    inside = ["nsenter", f"--mount=/proc/{server.pid}/ns/mnt", "setpriv", f"--reuid={NOBODY}",
              f"--regid={NOBODY}", "--clear-groups"]
    program = build("-DONLY_MAIN", f"-L{folder}", "-lhot", f"-Wl,-rpath,{mount}")
    yield server, start(*inside, program).pid, inside
    server.stop()


def test_a_library_on_fuse_is_named_and_its_stall_does_not_delay_quitting(machine, attach, screen,
                                                                          on_fuse):
    """Without privilege the library is found by its path, and not even SIGKILL ends that wait."""
    server, pid, inside = on_fuse
    expect_hot(attach(pid, under=inside))
    server.signal(signal.SIGUSR1)
    machine.wait_for(lambda: "stalled" in server.output(), "the server to stall")
    terminal = open_pane(screen, pid, "f", "--estimate", "off", under=inside)
    machine.wait_for(lambda: "ignored" in server.output(), "a request")
    terminal.wait_for("Loading function names")
    terminal.press("q", "q")
    assert terminal.wait_exit() == 0
