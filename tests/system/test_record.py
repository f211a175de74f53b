"""stalltop record, and stalltop replay in batch."""
import json
import pathlib
import signal
import subprocess

import pytest
from pytest import approx

from harness.machine import NOBODY
from harness.program import Report
from harness.wait import wait_for

VERSION_1 = pathlib.Path(__file__).parents[1] / "data/recording-version-1.st"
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


def test_rotation_keeps_so_many_files_that_each_replay(stalltop, path):
    for _ in range(2):
        stalltop.output("record", *QUICK, "-n", 4, "-i", "--max-size", "4k", "--keep", 2,
                        "--force", path)
    files = [path.with_suffix(suffix) for suffix in (".2", ".1", "")]
    assert set(path.parent.glob(f"{path.name}.*")) == set(files[:2])
    times = [report["time"] for file in files for report in replay(stalltop, file)]
    assert times == sorted(set(times)) and 3 <= len(times) < 8
