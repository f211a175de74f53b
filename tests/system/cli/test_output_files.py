"""No command destroys an input, or an earlier report before its successor is whole."""
import json
import os
import shutil
import signal
import stat
import struct

import pytest

from harness import NOBODY, skip_or_fail, stage

DATA = stage.TOP / "tests/data"
ONCE = ["-n", 1, "-d", 0.1, "--estimate", "off"]
SAMPLES = {"perf": "perf-stat/icelake.txt", "report": "stat-schema-1.json",
           "counts": "cachegrind/walk-3.27.out", "recording": "recording-version-1.st"}
OLD = "an earlier report\n"

# The sample that each reads, and its arguments. IN is that file, and OUT another name for it.
READERS = {
    "explain": ("perf", "explain -o OUT IN"),
    "diff before": ("report", f"diff -o OUT IN {DATA}/stat-schema-1.json"),
    "diff after": ("report", f"diff -o OUT {DATA}/stat-schema-1.json IN"),
    "simulate": ("counts", "simulate -o OUT IN"),
    "replay": ("recording", "replay -o OUT IN"),
    "standard input": ("recording", "replay -o OUT - <IN"),
    "list": ("recording", "replay --list-columns -o OUT IN"),
    "dump": (None, "--config IN --dump-config -o OUT"),
    "error log": (None, "--config IN -b -n 1 -E OUT"),
    "metrics": (None, "--config IN --format prometheus -n 1 -o OUT"),
    "record": (None, "record --config IN --force -n 1 OUT"),
    "argument": ("perf", "stat -o OUT -- cat IN"),
    "command's input": ("perf", "profile -o OUT -- cat <IN"),
}
REPORTS = {
    "stat": ["stat", "--format", "json", "-o", "OUT", "--", "true"],
    "profile": ["profile", "--format", "json", "-o", "OUT", "--", "true"],
    "simulate": ["simulate", "-o", "OUT", DATA / SAMPLES["counts"]],
    "explain": ["explain", "-o", "OUT", DATA / SAMPLES["perf"]],
    "diff": ["diff", "-o", "OUT", DATA / SAMPLES["report"], DATA / SAMPLES["report"]],
    "replay": ["replay", "-o", "OUT", DATA / SAMPLES["recording"]],
    "table": [*ONCE, "-o", "OUT"],
    "metrics": [*ONCE, "--format", "prometheus", "-o", "OUT"],
    "dump": ["--dump-config", "--tree", "-o", "OUT"],
}


@pytest.fixture
def out(folder):
    (folder / "out").write_text(OLD)
    return folder / "out"


def writing(command, path):
    return [path if word == "OUT" else word for word in REPORTS[command]]


def assert_untouched(out):
    assert out.read_text() == OLD and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("alias", ["same", "symlink", "hard link"])
@pytest.mark.parametrize("reader", READERS)
def test_an_input_is_never_the_output(machine, stalltop, folder, reader, alias):
    sample, words = READERS[reader]
    content = (DATA / SAMPLES[sample]).read_bytes() if sample else b"# Mine.\n"
    given, other = folder / "given", folder / ("given" if alias == "same" else "other")
    given.write_bytes(content)
    if alias != "same":
        (os.symlink if alias == "symlink" else os.link)(given, other)
    script = words.replace("OUT", str(other)).replace("IN", str(given))
    result = machine.run(["sh", "-c", f"{stalltop.path} {script}"])
    assert result.returncode == 1 and "would overwrite" in result.stderr
    assert given.read_bytes() == other.read_bytes() == content


def test_a_file_that_a_command_names_after_an_equals_sign_is_an_input(stalltop, out):
    result = stalltop.run("stat", "-o", out, "--", "dd", f"if={out}", "of=/dev/null")
    assert result.returncode == 1 and "would overwrite" in result.stderr
    assert_untouched(out)


@pytest.mark.parametrize("name", ["out", "new"])
def test_the_output_is_not_the_error_log(stalltop, out, name):
    result = stalltop.run(*ONCE, "-o", out.parent / name, "-E", out.parent / name)
    assert result.returncode == 1 and "both the output and the error log" in result.stderr
    assert_untouched(out)


def test_a_program_that_is_found_on_the_path_is_an_input(stalltop, out):
    result = stalltop.run("stat", "-o", out, "--", out.name, env={"PATH": f"/bin:{out.parent}"})
    assert "would overwrite" in result.stderr
    assert_untouched(out)


def test_the_configuration_and_a_source_file_are_inputs_too(stalltop, folder):
    config = folder / "stalltop/config.ini"
    config.parent.mkdir()
    config.write_text("# Mine.\n")
    result = stalltop.run("--dump-config", "-o", config, env={"XDG_CONFIG_HOME": folder})
    assert "would overwrite" in result.stderr and config.read_text() == "# Mine.\n"
    (folder / "counts").write_text(f"cmd: a\nevents: Ir\nfl={config}\nfn=f\n1 5\nsummary: 5\n")
    result = stalltop.run("simulate", folder / "counts", "-o", config)
    assert "would overwrite" in result.stderr and config.read_text() == "# Mine.\n"


@pytest.mark.parametrize("command", REPORTS)
def test_an_old_report_stays_until_the_new_one_is_whole(stalltop, out, command):
    result = stalltop.run(*writing(command, out), under=["prlimit", "--fsize=8"])
    assert result.returncode == 1 and "File too large" in result.stderr
    assert_untouched(out)


def test_a_measurement_that_cannot_be_saved_goes_to_standard_error(stalltop, out):
    result = stalltop.run(*writing("stat", out), under=["prlimit", "--fsize=8"])
    assert json.loads(result.stderr.splitlines()[0])["origin"] == "stat"


def test_a_replay_that_fails_after_its_first_sample_leaves_the_old_report(stalltop, out):
    first = stalltop.output("replay", "-n", 1, DATA / SAMPLES["recording"])
    result = stalltop.run(*writing("replay", out), under=["prlimit", f"--fsize={len(first) + 99}"])
    assert result.returncode == 1
    assert_untouched(out)


@pytest.mark.unsanitized("LeakSanitizer does not work under strace")
def test_a_report_is_on_the_disk_before_it_gets_its_name(stalltop, out):
    calls = stalltop.run(*writing("explain", out),
                         under=["strace", "-qq", "-e", "trace=fsync,/^rename"]).stderr
    assert [call[:5] for call in calls.splitlines()] == ["fsync", "renam", "fsync"]


@pytest.mark.parametrize("command", ["stat", "profile", "simulate"])
def test_a_failed_run_replaces_no_report(stalltop, out, command):
    result = stalltop.run(command, "--format", "json", "-o", out, "--", "false")
    remark, report = result.stderr.splitlines()
    assert result.returncode == 1 and "left as it was" in remark and json.loads(report)["schema"]
    assert_untouched(out)


@pytest.mark.parametrize("prepare", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_failed_run_is_saved_where_there_is_no_report(stalltop, out, prepare):
    prepare(out)
    assert stalltop.run("stat", "--format", "json", "-o", out, "--", "false").stderr == ""
    assert json.loads(out.read_text())["failed"]


@pytest.mark.parametrize("command", [["stat"], ["profile"], ONCE])
def test_a_command_that_is_missing_leaves_no_file(stalltop, folder, command):
    assert stalltop.run(*command, "-o", folder / "new", "--", "./missing").returncode == 127
    assert not list(folder.iterdir())


def test_a_new_report_keeps_the_link_the_mode_and_the_owner(machine, stalltop, out):
    owner = NOBODY if machine.is_root else os.getuid()
    os.chown(out, owner, -1)
    out.chmod(0o640)
    link = out.with_name("link")
    link.symlink_to(out.name)
    stalltop.output(*writing("stat", link))
    assert link.is_symlink() and json.loads(out.read_text())["origin"] == "stat"
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_uid) == (0o640, owner)


def test_a_folders_default_acl_opens_no_report_to_others(stalltop, out):
    out.chmod(0o640)
    # The kernel's encoding: a version, then a tag, permissions and an ID for each entry.
    entries = [(1, 6, 0), (2, 4, NOBODY), (4, 4, 0), (0x10, 4, 0), (0x20, 0, 0)]
    os.setxattr(out.parent, "system.posix_acl_default",
                struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries))
    stalltop.output(*writing("stat", out))
    assert stalltop.machine.run(["cat", out], user=NOBODY).returncode == 1


def test_a_running_program_and_a_read_only_file_are_not_replaced(stalltop, workloads, folder, out):
    program = shutil.copy("/bin/sh", folder)
    shell = workloads.start(program, "-c", "echo ready; sleep 300; :")
    stalltop.machine.wait_for(shell.output, "the shell")
    assert "Text file busy" in stalltop.run("--dump-config", "-o", program).stderr
    folder.chmod(0o777)
    out.chmod(0o444)
    assert "Permission denied" in stalltop.run("--dump-config", "-o", out, user=NOBODY).stderr
    assert out.read_text() == OLD


@pytest.mark.parametrize("obstacle", ["closed folder", "another's file", "mount point"])
def test_a_file_that_cannot_be_renamed_over_is_written_in_place(stalltop, unshare, out, obstacle):
    if not stalltop.machine.is_root:
        skip_or_fail("only root can act as two users")
    out.chmod(0o666)
    out.parent.chmod(0o755 if obstacle == "closed folder" else 0o777)
    how, under = {"user": NOBODY}, []
    if obstacle == "mount point":
        how, under = {}, [*unshare, "sh", "-c", f'mount --bind {out} {out} && exec "$@"', "sh"]
    whole = stalltop.output("--list-screens")
    limit = ["prlimit", f"--fsize={len(whole) + 1}"]
    assert stalltop.run("--list-screens", "-o", out, under=under + limit, **how).returncode == 1
    assert_untouched(out)
    stalltop.output("--list-screens", "-o", out, under=under, **how)
    assert out.read_text() == whole and out.stat().st_uid == 0
    stalltop.output("-b", *ONCE, "-n", 2, "--format", "json", "-o", out, under=under, **how)
    assert [json.loads(line)["schema"] for line in out.read_text().splitlines()] == [1, 1]


@pytest.mark.parametrize("redirection", ["-o /dev/stdout >>OUT", "-o /dev/fd/3 3>>OUT",
                                         "-o OUT >>OUT"])
def test_a_file_that_the_shell_opened_is_added_to(machine, stalltop, out, redirection):
    machine.output(["sh", "-c",
                    f"{stalltop.path} --list-screens {redirection.replace('OUT', str(out))}"])
    assert out.read_text() == OLD + stalltop.output("--list-screens")


def test_a_fifo_stays_one(machine, stalltop, workloads, folder):
    os.mkfifo(folder / "fifo")
    reader = workloads.start("cat", folder / "fifo")
    stalltop.output("--list-screens", "-o", folder / "fifo")
    reader.wait()
    assert reader.output() == stalltop.output("--list-screens") and (folder / "fifo").is_fifo()


@pytest.mark.parametrize("args", [
    ["record", "-d", 0.1, "OUT"], ["record", "-d", 0.1, "OUT", "--", "sleep", 300],
    ["-b", "-d", 0.1], ["stat", "-p", os.getpid(), "-d", 300], ["stat", "--", "sleep", 300],
    ["profile", "--", "sleep", 300], ["probe", "-d", 300],
], ids=lambda args: f"{args[0]} {args[-1]}".replace("OUT", ""))
def test_sigint_ends_a_background_job_of_a_script(machine, stalltop, workloads, folder, args):
    words = [folder / "out" if word == "OUT" else word for word in args]
    job = workloads.start("env", "--ignore-signal=INT", stalltop.path, *words)

    def interrupt():
        job.signal(signal.SIGINT)
        return job.has_ended()

    machine.wait_for(interrupt, "its end")


@pytest.mark.parametrize("command", ["stat", "record r"])
def test_ctrl_c_leaves_a_background_job_of_a_script_alone(screen, folder, command):
    job = "echo ready; until [ -e go ]; do sleep 0.05; done; echo finished"
    terminal = screen(*command.split(), "--", "sh", "-c", job, size=(100, 60),
                      under=["env", "--ignore-signal=INT", f"--chdir={folder}"])
    terminal.wait_for("ready")
    terminal.press("C-c")
    terminal.wait_for("^C")
    (folder / "go").touch()
    assert terminal.wait_exit() == 0 and "finished" in terminal.text()


@pytest.mark.unsanitized("a sanitizer reserves terabytes")
@pytest.mark.parametrize("command", ["diff", "replay"])
def test_too_little_memory_is_not_blamed_on_the_file(machine, stalltop, folder, command):
    if command == "diff":
        report = json.loads((DATA / SAMPLES["report"]).read_text())
        (folder / "in").write_text(json.dumps({"more": [{"a": 1}] * 20000, **report}))
        args = ["diff", folder / "in", folder / "in"]
    else:
        lines = machine.output(["zstd", "-dc", DATA / SAMPLES["recording"]])
        (folder / "in").write_text(lines.replace('{"time_ns"', '{"more":[' + '{"a":1},' * 20000
                                                 + '0],"time_ns"', 1))
        args = ["replay", folder / "in"]
    whole, outcomes = stalltop.output(*args), set()
    for mib in range(4, 48, 2):
        result = stalltop.run(*args, under=["prlimit", f"--data={mib << 20}"])
        outcomes.add(result.returncode)
        assert (result.stdout, result.stderr) == (whole, "") or (
            result.stderr == f"stalltop: out of memory; ulimit -d is {mib << 10} KiB\n")
    assert outcomes == {0, 1}


@pytest.mark.parametrize("command, limit", [("diff", 32), ("replay", 16)])
def test_a_limit_on_nesting_is_named(stalltop, folder, command, limit):
    (folder / "in").write_text('{"a":' * 40 + "1" + "}" * 40 + "\n")
    result = stalltop.run(command, *[folder / "in"] * (2 if command == "diff" else 1))
    assert result.returncode == 1 and f"more than {limit} levels" in result.stderr
