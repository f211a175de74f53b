"""stalltop record, and stalltop replay in batch."""
import contextlib
import json
import os
import signal
import subprocess

import pytest
from pytest import approx

from harness.cgroups import Cgroups
from harness.machine import NOBODY, skip_or_fail
from harness.program import Report
from harness.wait import wait_for
from harness.stage import TOP

VERSION_1 = TOP / "tests/data/recording-version-1.st"
QUICK = ["-d", 0.1, "--engine", "task", "--estimate", "off"]


def zstd(*args, given):
    return subprocess.run(["zstd", "-q", *args], input=given, capture_output=True,
                          check=True).stdout


def replay(stalltop, path, *args, **how):
    text = stalltop.output("replay", "--format", "json", path, *args, **how)
    return [Report.parse(line) for line in text.splitlines()]


@pytest.fixture
def path(machine):
    return machine.new_path("recording")


@pytest.fixture(scope="module")
def text():
    return zstd("-d", given=VERSION_1.read_bytes())


def test_a_version_1_file_from_ice_lake_replays_without_privilege(stalltop, path):
    path.write_bytes(VERSION_1.read_bytes())
    path.chmod(0o644)
    reports = replay(stalltop, path, "--top", 1, user=NOBODY)
    (row,) = reports[-1]["rows"]
    assert (len(reports), reports[-1]["counters"], row["verdict"]) == (4, "hardware", "memory")
    assert (row["ipc"], row["backend_pct"]) == approx((0.25, 80), rel=0.05)


def test_table_options_apply_to_a_recording(stalltop):
    everything = replay(stalltop, VERSION_1)
    assert replay(stalltop, VERSION_1, "--from", everything[2]["time"][:19] + "Z",
                  "-n", 1)[0] in everything[1:3]
    assert not replay(stalltop, VERSION_1, "--ipc-threshold", 0.1)[-1]["rows"][0]["low_ipc"]
    assert replay(stalltop, VERSION_1, "--view", "cgroups")[-1]["view"] == "cgroups"
    assert "takes record -H" in stalltop.run("replay", "-H", VERSION_1).stderr
    assert "takes record -c" in stalltop.run("replay", "-c", VERSION_1).stderr


def test_a_time_is_found_on_either_side_of_a_clock_that_was_set_back(stalltop, path, text):
    lines = [json.loads(line) for line in text.splitlines()]
    samples = [line for line in lines if "time_ns" in line]
    for sample, second in zip(samples, [7200, 7210, 3600, 3610]):
        sample["time_ns"] = second * 10**9
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    times = [report["time"] for report in replay(stalltop, path)]
    assert [time[11:19] for time in times] == ["02:00:00", "02:00:10", "01:00:00", "01:00:10"]
    for time in times:
        assert replay(stalltop, path, "--from", time[:19] + "Z", "-n", 1)[0]["time"] == time


@pytest.mark.parametrize("resave", [
    lambda text: text,
    lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").rstrip(),
    lambda text: zstd("-19", given=text),
    lambda text: text.replace(b'{"pid"', b'{"new":[1],"pid"').replace(b"\n", b'\n{"new":1}\n'),
], ids=["plain", "windows", "recompressed", "unknown keys"])
def test_a_recording_saved_another_way_replays_the_same(stalltop, path, text, resave):
    path.write_bytes(resave(text))
    result = stalltop.run("replay", path)
    assert (result.stdout, result.stderr) == (stalltop.output("replay", VERSION_1), "")


def test_names_from_a_file_cannot_control_the_terminal(stalltop, path, text):
    name = replay(stalltop, VERSION_1)[-1]["rows"][0]["name"]
    path.write_bytes(text.replace(f'"{name}"'.encode(), rb'"a\u001b[2Jb"'))
    assert "a?[2Jb" in stalltop.output("replay", path)


def test_a_user_is_one_of_the_recorded_machine(stalltop, path, text):
    path.write_bytes(text.replace(b'"user":"root"', b'"user":"nobody"'))
    assert replay(stalltop, path, "-u", "nobody") == replay(stalltop, path)
    result = stalltop.run("replay", "-u", "root", path)
    assert result.returncode == 0 and "no task of the user 'root'" in result.stderr
    assert replay(stalltop, path, "-u", "root")[-1]["rows"] == []


def test_a_sample_with_a_wrong_index_is_skipped(stalltop, path, text):
    head, _, tail = text.rpartition(b'"readings":[[')
    path.write_bytes(head + b'"readings":[[999' + tail[tail.index(b","):])
    assert "Skipped 1 sample " in stalltop.run("replay", path).stderr
    assert len(replay(stalltop, path)) == 3


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: b"", "it is empty"),
    (lambda text: b"\x7fELF", "not a stalltop recording"),
    (lambda text: zstd(given=b'{"other": 1}\n'), "not a stalltop recording"),
    (lambda text: zstd(given=text.replace(b'"version":1', b'"version":2')), "version 2 needs"),
    (lambda text: zstd(given=b"{" + b" " * 2**25), "longer than 32 MiB"),
    (lambda text: zstd(given=(b" " * 1023 + b"\n") * 66000), "larger than 64 MiB"),
], ids=["empty", "binary", "other JSON", "newer", "long line", "large frame"])
def test_what_cannot_be_replayed_is_refused_by_name(stalltop, path, text, spoil, cause):
    path.write_bytes(spoil(text))
    result = stalltop.run("replay", path)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr and path.name in result.stderr


@pytest.mark.threads
def test_a_recording_is_private_json_lines_and_keeps_its_filter(stalltop, workloads, path):
    pid = workloads.burn("membound").pid
    stalltop.output("record", *QUICK, "-n", 2, "-p", pid, "-c", path)
    header, plan, *samples = map(json.loads, zstd("-d", given=path.read_bytes()).splitlines())
    assert (header["version"], list(plan), len(samples)) == (1, ["plan"], 2)
    assert path.stat().st_mode & 0o777 == 0o600
    (row,) = replay(stalltop, path, "--columns", "pid,command,cgroup")[-1]["rows"]
    assert row["pid"] == pid and "membound" in row["command"] and row["cgroup"].startswith("/")


def test_nothing_is_overwritten_unasked_or_through_a_link(stalltop, path):
    link = path.with_suffix(".link")
    path.write_text("precious")
    link.symlink_to(path)
    assert "--force replaces" in stalltop.run("record", *QUICK, "-n", 1, path).stderr
    assert "symbolic link" in stalltop.run("record", *QUICK, "-n", 1, "--force", link).stderr
    assert path.read_text() == "precious"
    stalltop.output("record", *QUICK, "-n", 1, "--force", path)
    assert "would overwrite" in stalltop.run("replay", path, "-o", link).stderr
    assert len(replay(stalltop, path)) == 1 and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_only_a_killed_recorder_leaves_a_warning(stalltop, machine, path, ending):
    recorder = machine.start([stalltop.path, "record", *QUICK, path])
    try:
        wait_for(lambda: stalltop.run("replay", path).returncode == 0, "a sample")
        recorder.signal(ending)
        recorder.wait()
    finally:
        recorder.stop()
    result = stalltop.run("replay", path)
    assert result.stdout and ("cut short" in result.stderr) == (ending == signal.SIGKILL)


def test_a_file_that_cannot_grow_ends_the_recording_and_still_replays(stalltop, path):
    result = stalltop.run("record", *QUICK, "-p", 1, path, under=["prlimit", "--fsize=3000"])
    assert result.returncode == 1 and "File too large" in result.stderr
    assert replay(stalltop, path)


def times_in(stalltop, *files):
    return [report["time"] for file in files for report in replay(stalltop, file)]


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_rotation_keeps_so_many_files_that_each_replay(stalltop, folder):
    stalltop.output("record", *QUICK, "-n", 8, "-i", "--max-size", "4k", "--keep", 2, folder / "r")
    assert sorted(files_in(folder)) == ["r", "r.1", "r.2"]
    times = times_in(stalltop, folder / "r.2", folder / "r.1", folder / "r")
    assert times == sorted(set(times)) and 3 <= len(times) < 8


def test_a_file_is_filled_although_a_sample_is_larger_before_compression(stalltop, workloads,
                                                                         folder):
    pid = workloads.tasks("sleepers", 300).pid
    stalltop.output("record", *QUICK, "-n", 6, "-i", "-H", "-p", pid, "--max-size", "40k",
                    folder / "r")
    assert list(files_in(folder)) == ["r"] and len(times_in(stalltop, folder / "r")) == 6
    assert len(zstd("-d", given=(folder / "r").read_bytes())) > 6 * 40 * 1024


@pytest.fixture
def history(stalltop, folder):
    """Gives the command that left a recording with two old files."""
    command = ["record", *QUICK, "--force", "--max-size", "1M", "--keep", 2, folder / "r"]
    stalltop.output(*command, "-n", 1, "-p", 1)
    for name in "r.1", "r.2":
        (folder / name).write_bytes(VERSION_1.read_bytes())
    return command


@pytest.mark.parametrize("options", [[], ["--max-size", "1M"], ["--max-size", "1M", "-H"]],
                         ids=["replaced", "continued", "rotated"])
def test_a_start_that_fails_changes_no_file(stalltop, folder, history, options):
    before = files_in(folder)
    command = ["record", *QUICK, "--force", *options, folder / "r"]
    assert stalltop.run(*command, "--", "./missing").returncode == 127
    for room in 100, len(before["r"]) + 100:
        result = stalltop.run(*command, "-i", under=["prlimit", f"--fsize={room}"])
        assert result.returncode == 1 and "File too large" in result.stderr
    assert files_in(folder) == before


def test_a_start_that_fails_leaves_no_new_file(stalltop, folder):
    assert stalltop.run("record", folder / "r", "--", "./missing").returncode == 127
    assert not files_in(folder)


def test_short_runs_add_to_the_file_and_push_no_history_out(stalltop, workloads, folder, history):
    before = files_in(folder)
    pids = [workloads.start("sleep", 300).pid for _ in range(3)]
    for pid in pids:
        stalltop.output(*history, "-n", 1, "-c", "-p", pid)
    after = files_in(folder)
    assert after.pop("r").startswith(before.pop("r")) and after == before
    reports = replay(stalltop, folder / "r", "-i", "-c")
    assert [report.column("pid") for report in reports] == [[pid] for pid in [1, *pids]]
    assert reports[-1]["rows"][0]["command"] == "sleep 300"


def test_a_file_that_others_can_read_is_rotated_and_not_continued(stalltop, folder, history):
    (folder / "r").chmod(0o644)
    before = files_in(folder)
    stalltop.output(*history, "-n", 1)
    assert (folder / "r.1").read_bytes() == before["r"]
    assert (folder / "r").stat().st_mode & 0o777 == 0o600


def start_recorder(stalltop, workloads, path, *args, samples=2):
    recorder = workloads.start(stalltop.path, "record", *QUICK, "-p", 1, *args, path)
    wait_for_samples(stalltop, path, samples)
    return recorder


def wait_for_samples(stalltop, path, count):
    wait_for(lambda: stalltop.run("replay", "--format", "json", path).stdout.count("\n") >= count,
             f"{count} samples", pause_s=0.1)


@pytest.mark.parametrize("cut", [0, 5])
def test_the_samples_of_a_killed_recorder_outlast_a_restart(stalltop, workloads, path, cut):
    start_recorder(stalltop, workloads, path, samples=3).stop()
    os.truncate(path, path.stat().st_size - cut)
    before = times_in(stalltop, path)
    stalltop.output("record", *QUICK, "-n", 2, "--force", "--max-size", "1M", path)
    after = times_in(stalltop, path)
    assert after[:-2] == before and len(before) >= 2
    assert stalltop.run("replay", path).stderr == ""
    assert zstd("-d", given=path.read_bytes()).count(b'"time_ns"') == len(after)


def test_files_that_are_joined_replay_whole_after_a_killed_recorder(stalltop, workloads, folder):
    start_recorder(stalltop, workloads, folder / "a").stop()
    stalltop.output("record", *QUICK, "-n", 2, folder / "b")
    (folder / "both").write_bytes((folder / "a").read_bytes() + (folder / "b").read_bytes())
    assert times_in(stalltop, folder / "both") == times_in(stalltop, folder / "a", folder / "b")
    assert replay(stalltop, folder / "both")[-1] == replay(stalltop, folder / "b")[-1]


@pytest.mark.parametrize("first, second", [(["-c"], []), ([], ["-p", 1]), (["-u", 0], ["-p", 1])])
def test_a_file_that_holds_more_than_a_run_selects_is_rotated(stalltop, folder, first, second):
    for options in first, second:
        stalltop.output("record", *QUICK, "-n", 1, "--force", "--max-size", "1M", folder / "r",
                        *options)
    assert [len(replay(stalltop, folder / name)) for name in ("r.1", "r")] == [1, 1]


@pytest.mark.parametrize("filtered", [False, True])
def test_a_thread_that_was_recorded_replays_as_its_process(stalltop, workloads, path, filtered):
    pid = workloads.burn("one", "two").pid
    tid = max({int(name) for name in os.listdir(f"/proc/{pid}/task")} - {pid})
    stalltop.output("record", *QUICK, "-n", 1, "-p", tid, path)
    assert replay(stalltop, path, *["-p", tid] * filtered)[0].column("pid") == [pid]


@pytest.mark.parametrize("second", [["record", *QUICK, "-n", 1, "--force"],
                                    ["record", *QUICK, "-n", 1, "--force", "--max-size", "1M"],
                                    ["--list-screens", "-o"]])
def test_a_running_recorders_file_is_refused_to_others(stalltop, workloads, path, second):
    start_recorder(stalltop, workloads, path)
    first = times_in(stalltop, path)[0]
    result = stalltop.run(*second, path)
    assert result.returncode == 1 and "is writing it" in result.stderr
    assert times_in(stalltop, path)[0] == first


def overwrite_start(path, start):
    with path.open("r+b") as file:
        file.write(start)


# In the last two, the recorder has started again between echo's truncation and its write.
@pytest.mark.parametrize("rotate", [lambda path: os.truncate(path, 0), os.remove,
                                    lambda path: path.write_text("\n"),
                                    lambda path: overwrite_start(path, b"\n"),
                                    lambda path: overwrite_start(path, b"\n\x28\xb5\x2f\xfd")],
                         ids=["copytruncate", "deleted", "echo", "echo-over", "echo-before"])
def test_a_file_that_is_emptied_under_the_recorder_stays_a_recording(stalltop, workloads, path,
                                                                     rotate):
    recorder = start_recorder(stalltop, workloads, path)
    before = times_in(stalltop, path)
    rotate(path)
    wait_for_samples(stalltop, path, 2)
    recorder.signal(signal.SIGTERM)
    recorder.wait()
    assert stalltop.run("replay", path).stderr == "" and times_in(stalltop, path)[0] > before[-1]


def test_a_recorder_stops_if_another_program_overwrites_its_file(stalltop, workloads, path):
    recorder = start_recorder(stalltop, workloads, path)
    # While it is stopped, no write of its own can fall between the truncation and the text.
    recorder.signal(signal.SIGSTOP)
    path.write_text("Mine.\n")
    recorder.signal(signal.SIGCONT)
    assert recorder.wait() == 1 and path.read_bytes().startswith(b"Mine.\n")


@pytest.mark.unsanitized("LeakSanitizer does not work under strace")
def test_a_closed_frame_is_on_the_disk(stalltop, path):
    calls = stalltop.run("record", *QUICK, "-n", 2, path, under=[
        "strace", "-qq", "-y", "-e", "trace=write,fsync,fdatasync"]).stderr
    *_, last_write, last = (call for call in calls.splitlines() if path.name in call)
    assert "frame_bytes" in last_write and last.startswith("fdatasync(")


@pytest.mark.parametrize("engine", ["task", "bpf"])
@pytest.mark.parametrize("selection", ["-p {pid}", "-p {name}", "-u {uid}", "--cgroup", "--"])
def test_a_recording_names_only_what_was_selected(stalltop, workloads, folder, selection, engine):
    if not stalltop.machine.is_root:
        skip_or_fail("only root can act as two users, and load BPF")
    other = workloads.burn("password123")
    # Other tests run at the same time, so the name and the user are this one's own.
    name, uid = f"chosen{other.pid}.", 100_000 + other.pid
    chosen = workloads.burn(name, user=uid)
    with contextlib.ExitStack() as stack:
        words = selection.format(pid=chosen.pid, name=name, uid=uid).split()
        if selection == "--cgroup":
            cgroups = stack.enter_context(contextlib.closing(Cgroups(stalltop.machine)))
            words.append(cgroups.put(chosen, "selected"))
        if selection == "--":
            words += [stalltop.machine.program("burn"), "-r", 1, name]
        stalltop.output("record", *QUICK, "--engine", engine, "-c", "-i", "-n", 2, folder / "r",
                        *words)
    text = zstd("-d", given=(folder / "r").read_bytes())
    assert b"password123" not in text and b'"pid":%d,' % other.pid not in text
    tasks = json.loads(text.splitlines()[-1])["tasks"]
    assert set(tasks.pop()) <= {"name", "ran", "unselected", "figures", "readings"}
    assert {task["name"] for task in tasks} == {name}
    assert set(replay(stalltop, folder / "r", "-p", "o")[-1].column("name")) == {name}
