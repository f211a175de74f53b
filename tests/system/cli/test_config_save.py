"""The W key, and the file that it writes."""
import configparser
import json
import os
import re

import pytest

from harness.machine import NOBODY, skip_or_fail

OWN = ("-p", os.getpid())


@pytest.fixture
def env(tmp_path):
    return {"HOME": tmp_path, "XDG_CONFIG_HOME": None, "XDG_STATE_HOME": None}


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".local/state/stalltop/full-screen.ini"


@pytest.fixture
def config(tmp_path):
    return tmp_path / ".config/stalltop/config.ini"


@pytest.fixture
def start(screen, env):
    def started(*args, **how):
        shown = screen(*args, size=(250, 24), env=env, **how)
        shown.wait_for("screen: ")
        return shown

    return started


@pytest.fixture
def recording(stalltop, tmp_path):
    stalltop.output("record", "-n", 1, "-d", 0.1, *OWN, tmp_path / "recording")
    return tmp_path / "recording"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def save(shown, answer="Saved"):
    shown.press("W")
    shown.wait_for(answer)


def saved(path):
    parser = configparser.ConfigParser()
    parser.read_string(path.read_text())
    return dict(parser["saved"])


def titles(shown):
    return re.search(r"(?m)^ +[PT]ID\b.*", shown.wait_for(re.compile(r"[PT]ID\b")))[0].split()


def test_saving_makes_a_file_of_its_own_and_leaves_filters_out(start, path, config):
    write(config, "[options]\ntree = yes\n")
    save(start("-d", 0.2, "-H", "-S", "cache", "--theme", "light", *OWN, "--columns", "pid,name",
               "-U", "--cpu-min", "2,5"), f"Saved the settings in {path}")
    assert saved(path) == {"view": "threads", "screen": "cache", "columns": "pid name",
                           "delay": "0.2", "theme": "light", "user-column": "yes", "cpu-min": "2.5"}
    assert path.parent.stat().st_mode & 0o777 == 0o700
    assert config.read_text() == "[options]\ntree = yes\n"


def test_what_a_key_saved_changes_the_full_screen_only(start, stalltop, env, recording, tmp_path):
    dump = stalltop.output("--dump-config", env=env)
    shown = start("-d", 0.2, "--sort", "pid")
    shown.press("c")
    save(shown)
    start(*OWN).wait_for(re.compile(r"PID▲(?s:.*)/python"))
    start("replay", recording).wait_for("PID▲")
    assert "command" not in stalltop.report("-d", 0.1, *OWN, env=env)["rows"][0]
    assert stalltop.output("--dump-config", env=env) == dump
    assert not stalltop.run("replay", recording, env=env).stderr
    stalltop.output("record", "-n", 1, "-d", 0.1, *OWN, tmp_path / "later", env=env)
    assert "no command lines" in stalltop.run("replay", "-c", tmp_path / "later").stderr


def test_it_lies_over_the_configuration_and_under_the_command_line(start, config):
    write(config, "[options]\ncolumns = pid ppid\nsort = ppid\ndelay = 0.1\n")
    save(start("--columns", "pid,nice", "--sort", "nice", "--reverse"))
    assert titles(start()) == ["PID", "NI▼"]
    assert titles(start("--sort", "pid")) == ["PID▲", "NI"]
    assert "RES" in titles(start("-S", "software"))
    shown = start("--no-config")
    assert "%CPU▼" in titles(shown)
    save(shown, "--no-config")


def test_a_typed_user_still_filters_when_settings_were_saved(start, path, workloads):
    write(path, "[saved]\nsort = pid\n")
    workloads.burn("mine")
    workloads.burn("theirs", user=54321)
    assert "mine" not in start("-d", 0.2, "-u", 54321).wait_for("theirs")


def test_a_user_column_that_was_hidden_stays_hidden(start):
    shown = start("-d", 0.1)
    shown.press("U")
    save(shown)
    assert "USER" not in titles(start())
    assert "USER" in titles(start("-U"))


def test_a_later_edit_of_the_configuration_takes_effect(start, config):
    save(start("-d", 0.1, "-S", "cache", "--sort", "pid"))
    write(config, "[options]\ncolumns = pid ppid\nreverse = yes\n")
    assert titles(start()) == ["PID▼", "PPID"]


def test_a_view_that_a_recording_lacks_is_skipped(start, stalltop, env, path, recording):
    save(start("-d", 0.1))
    shown = start("replay", recording)
    shown.press("4")
    save(shown)
    assert saved(path) == {"view": "cpus", "delay": "0.1"}
    shown = start("replay", recording)
    shown.wait_for(f"{path}:3: view: a recording has no view of CPUs")
    assert "%CPU▼" in titles(shown)
    result = stalltop.run("replay", recording, env=env)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_configured_view_that_a_recording_lacks_is_skipped(start, stalltop, env, config,
                                                             recording):
    write(config, "[options replay]\nview = cpus\n")
    result = stalltop.run("replay", recording, "--format", "json", env=env)
    assert json.loads(result.stdout)["view"] == "processes"
    assert result.returncode == 0 and f"{config}:2: view: " in result.stderr
    start("replay", recording).wait_for(f"{config}:2: view: ")
    assert stalltop.run("replay", recording, "--view", "cpus", env=env).returncode == 1


@pytest.mark.parametrize("line", ["pid = 4194304", "cgroup = /no/such/group", "kernel = yes",
                                  "counters = hardware", "output = /no/such/folder/file"])
def test_a_configured_option_that_fails_is_named_with_its_line(stalltop, machine, env, config,
                                                               line):
    write(config, f"[options]\n{line}\n")
    result = stalltop.run("-b", "-n", 1, env=env, under=[machine.program("without-perf")])
    assert result.returncode == 1 and f"{config}:2: {line.split()[0]}: " in result.stderr


@pytest.mark.parametrize("line", ["columns = pid gone", "screen = gone", "theme = gone",
                                  "view = gone", "tree = gone", "delay = 1,000"])
def test_a_saved_value_that_no_longer_applies_is_skipped_alone(start, path, line):
    write(path, f"[saved]\n{line}\nsort = pid\n")
    shown = start()
    shown.wait_for(f"{path}:2: {line.split()[0]}: ")
    assert "PID▲" in titles(shown)


@pytest.mark.parametrize("damage", ["[saved", "\0\0\0", "output = x", "[options]\ntree = 1"])
def test_a_damaged_file_is_skipped_and_then_replaced(start, path, damage):
    write(path, f"[saved]\nsort = pid\n{damage}\n")
    shown = start("--tree")
    shown.wait_for(f"The saved settings are skipped: {path}")
    assert "%CPU▼" in titles(shown)
    save(shown)
    assert saved(path) == {"tree": "yes"}


def test_a_fifo_holds_nothing_up(start, path):
    path.parent.mkdir(parents=True)
    os.mkfifo(path)
    shown = start()
    shown.wait_for(f"{path} is skipped")
    save(shown, f"not saved: {path}: it is not a regular file")


def test_the_column_of_a_typed_event_is_not_saved(start, path):
    save(start("-e", "task-clock", "--columns", "pid,name", "--sort", "task_clock"))
    assert saved(path) == {"screen": "default", "columns": "pid name"}


def test_a_failed_write_is_reported_and_loses_nothing(start, path):
    write(path, "[saved]\nsort = pid\n")
    save(start("--tree", under=["prlimit", "--fsize=20"]), "File too large")
    assert saved(path) == {"sort": "pid"}
    assert os.listdir(path.parent) == [path.name]


def test_root_neither_reads_nor_writes_in_another_users_home(start, machine, path, tmp_path):
    if not machine.is_root:
        skip_or_fail("it takes root")
    write(path, "[saved]\nsort = pid\n")
    os.chown(tmp_path / ".local", NOBODY, NOBODY)
    shown = start("--tree")
    shown.wait_for(f"{path} is skipped")
    assert "%CPU▼" in titles(shown)
    save(shown, re.compile("not saved: .*another user"))
    assert saved(path) == {"sort": "pid"}


def test_a_read_only_folder_is_reported(screen, machine):
    folder = machine.new_path("state")
    folder.mkdir(0o555)
    shown = screen(size=(200, 24), env={"XDG_STATE_HOME": folder},
                   user=NOBODY if machine.is_root else None)
    shown.wait_for("PID")
    save(shown, "stalltop: Permission denied")


def test_a_replay_without_command_lines_leaves_them_as_they_were_saved(start, path, recording):
    live = start(*OWN)
    live.press("c")
    save(live)
    save(start("replay", recording))
    assert saved(path)["command-lines"] == "yes"
