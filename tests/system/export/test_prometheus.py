"""--format prometheus: what it prints, how it replaces its file, and the rules that go with it."""
import os
import re
import signal
import time

import pytest

from harness import wait_for
from harness.prometheus import promtool
from harness.stage import TOP

EXPORT = ("--format", "prometheus", "-d", 0.1)
REFRESHED = 'stalltop_last_refresh_timestamp_seconds{view="processes"}'


def parse(text):
    lines = [line.rsplit(" ", 1) for line in text.split("\n")[:-1] if not line.startswith("#")]
    samples = {series: float(value) for series, value in lines}
    assert text.endswith("\n") and len(samples) == len(lines), text
    return samples


def cpu(name):
    return f'stalltop_cpu_seconds_total{{name="{name}"}}'


def names(samples):
    return set(re.findall(r'{name="(.*)"}', "\n".join(samples)))


def only(*processes):
    return "-p", ",".join(str(process.pid) for process in processes)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "stalltop.prom"


@pytest.fixture
def export(stalltop, workloads, file):
    """Starts stalltop on the file, under a umask that would hide it, and waits for a refresh."""
    def start(*args):
        process = workloads.start("sh", "-c", 'umask 077; exec "$@"', "sh", stalltop.path, *EXPORT,
                                  "-o", file, *args)
        wait_for(file.exists)
        return process

    return start


def test_hostile_names_pass_promtool_and_stay_apart(workloads, export, file):
    hostile = {'a"} 1\nb{c="': r'a\"} 1?b{c=\"', "end\\": r"end\\", b"\xff\x1b[2J": "??[2J",
               "漢字 # %s%n": "漢字 # %s%n", "other": "other_"}
    export(*only(*map(workloads.burn, hostile)))
    wait_for(lambda: names(parse(file.read_text())) == set(hostile.values()), file.read_text)
    promtool("check", "metrics", text=file.read_text())


def test_counters_never_fall_as_processes_come_and_go(workloads, export, file):
    seen = {}

    def watch():
        now = parse(file.read_text())
        assert all(now[series] >= value for series, value in seen.items())
        seen.update((series, value) for series, value in now.items() if "_total{" in series)
        return now

    export("-p", "comes-and-goes")
    for _ in range(3):
        target = seen.get(cpu("comes-and-goes"), 0) + 0.1
        process = workloads.burn("comes-and-goes")
        wait_for(lambda: watch().get(cpu("comes-and-goes"), 0) > target)
        process.stop()
        settled = time.time() + 0.2
        wait_for(lambda: watch()[REFRESHED] > settled)


def test_names_past_the_cap_are_summed_as_other(stalltop, workloads):
    three = only(*map(workloads.burn, "abc"))
    found = names(parse(stalltop.batch(*EXPORT, "-d", 0.4, "--max-series", 2, *three)))
    assert len(found) == 3 and "other" in found


def test_what_cannot_be_counted_has_no_series(stalltop, workloads):
    text = stalltop.batch(*EXPORT, "-d", 0.3, "--counters", "proc", *only(workloads.burn("a")))
    assert parse(text)[cpu("a")] > 0
    assert 'counters="proc"' in text
    assert not re.search("cycles|instructions|llc|estimated", text)


def test_each_refresh_is_printed_and_cgroups_label_it(stalltop, workloads):
    workloads.burn("a")
    text = stalltop.batch(*EXPORT, "--view", "cgroups", refreshes=2)
    assert text.count("# TYPE stalltop_info ") == 2
    assert 'stalltop_cpu_seconds_total{cgroup="/' in text and "{name=" not in text


def test_a_reader_keeps_a_whole_refresh_while_the_next_replaces_it(export, file):
    process = export()
    with file.open() as held:
        first = held.read()
        wait_for(lambda: parse(file.read_text())[REFRESHED] > parse(first)[REFRESHED])
        held.seek(0)
        assert held.read() == first
    process.signal(signal.SIGTERM)
    process.wait()
    assert os.listdir(file.parent) == [file.name]
    assert file.stat().st_mode & 0o777 == 0o644


def test_a_failed_write_leaves_the_old_file_and_nothing_else(stalltop, file):
    file.write_text("old")
    result = stalltop.run(*EXPORT, "-o", file, under=["prlimit", "--fsize=100"])
    assert result.returncode == 1 and "File too large" in result.stderr
    assert file.read_text() == "old"
    assert os.listdir(file.parent) == [file.name]


def test_a_missing_folder_is_reported_before_the_first_interval(stalltop, file):
    result = stalltop.run(*EXPORT, "-d", 3600, "-o", file / "below")
    assert result.returncode == 1 and "No such file" in result.stderr


def test_a_link_stays_a_link(stalltop, file):
    file.write_text("old")
    link = file.with_name("link")
    link.symlink_to(file)
    stalltop.batch(*EXPORT, "-o", link)
    assert link.is_symlink() and REFRESHED in parse(file.read_text())


def test_a_pipe_is_written_in_place(stalltop, workloads, file):
    os.mkfifo(file)
    reader = workloads.start("cat", file)
    stalltop.batch(*EXPORT, "-o", file)
    reader.wait()
    assert file.is_fifo() and REFRESHED in parse(reader.output())


@pytest.mark.parametrize("args, message", [
    (["-H"], "not of threads"),
    (["--view", "cpus"], "not of cpus"),
    (["--top", 3], "--top"),
    (["--columns", "ipc"], "fixed metrics"),
    (["--list-columns"], "cannot print a list"),
    (["--max-series", 0], "1 to 10000"),
    (["--max-series", 5, "--format", "json"], "only for --format prometheus"),
])
def test_choices_that_make_no_sense_are_bad_usage(stalltop, args, message):
    result = stalltop.run(*EXPORT, *args)
    assert result.returncode == 2 and message in result.stderr


def test_the_rules_fire_when_they_should_and_only_then():
    promtool("test", "rules", TOP / "tests/data/prometheus-rules.yml")
