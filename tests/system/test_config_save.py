"""The W key."""
import os

import pytest

from harness.machine import NOBODY, skip_or_fail

BY_HAND = ("\ufeff# mine\r\n[Options]\r\n  Delay = 0,2 ; fast\r\n  Tree = OFF # flat\r\n"
           "\r\n[term x]\r\nformula = 1\r\n")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config/stalltop/config.ini"


@pytest.fixture
def start(screen, path):
    def started(*args, **how):
        shown = screen(*args, size=(200, 24), env={"XDG_CONFIG_HOME": path.parents[1]}, **how)
        shown.wait_for("PID")
        return shown

    return started


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def save(shown, answer="Saved"):
    shown.press("W")
    shown.wait_for(answer)


def test_saving_makes_the_file_and_leaves_filters_out(start, path):
    save(start("-d", 0.2, "-H", "-S", "cache", "--theme", "light", "-p", os.getpid(), "--columns",
               "pid,name"))
    assert path.read_text() == ("[options]\nview = threads\nscreen = cache\ncolumns = pid name\n"
                                "delay = 0.2\ntheme = light\n")


def test_the_user_column_and_the_idle_threshold_are_saved(start, path):
    save(start("-U", "--cpu-min", "2,5"))
    assert path.read_text() == "[options]\nuser-column = yes\ncpu-min = 2.5\n"


def test_a_screen_of_a_tiptoprc_is_saved_with_its_definition(start, stalltop, path, tmp_path):
    write(tmp_path / ".tiptoprc", '<tiptop><screen name="mine" desc="Mine">'
          '<column header=" TWICE" format="%6.1f" expr="2 * CPU_TOT"/></screen></tiptop>')
    save(start("-W", tmp_path, "-S", "mine"))
    for again in (), ("-W", tmp_path):
        result = stalltop.run("-b", "-n", 1, "-d", 0.1, *again,
                              env={"XDG_CONFIG_HOME": path.parents[1]})
        assert (result.returncode, result.stderr) == (0, "")
        assert "TWICE" in result.stdout


def test_saving_keeps_the_link_the_mode_and_every_byte_written_by_hand(start, path, tmp_path):
    real = tmp_path / "dotfiles/stalltop.ini"
    write(real, BY_HAND)
    real.chmod(0o640)
    path.parent.mkdir(parents=True)
    path.symlink_to("../../dotfiles/stalltop.ini")
    shown = start("--tree", "--reverse")
    edited = BY_HAND.replace("0,2", "0,3") + "# since the start\r\n"
    write(real, edited)
    save(shown)
    assert real.read_bytes().decode() == edited.replace("OFF # flat\r\n",
                                                        "yes # flat\r\n  reverse = yes\r\n")
    assert path.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert os.listdir(real.parent) == [real.name]


def test_a_named_file_is_saved_to_and_keeps_its_owner(start, machine, tmp_path):
    if not machine.is_root:
        skip_or_fail("it takes root")
    named = tmp_path / "named.ini"
    write(named, "[options]\nthreads = yes\ncolumns = pid\n")
    os.chown(named, NOBODY, NOBODY)
    save(start("--config", named, "--view", "processes", "-S", "tlb"))
    assert named.read_text() == ("[options]\nthreads = no\ncolumns =\nview = processes\n"
                                 "screen = tlb\n")
    assert named.stat().st_uid == NOBODY


def test_a_column_of_an_event_is_saved_with_its_definition(start, stalltop, path):
    save(start("-e", "task-clock", "--columns", "pid,name"))
    for again in (), ("-e", "task-clock"):
        report = stalltop.report("--config", path, "-p", os.getpid(), *again)
        assert list(report["rows"][0]) == ["pid", "task_clock", "name", "quality"]


def test_a_replay_saves_for_replays(start, stalltop, path, tmp_path):
    stalltop.output("record", "-n", 1, "-d", 0.1, tmp_path / "recording")
    save(start("replay", "--sort", "pid", tmp_path / "recording"))
    assert path.read_text() == "[options replay]\nsort = pid\n"


def test_a_failed_write_is_reported_and_loses_nothing(start, path):
    write(path, BY_HAND)
    save(start("--tree", under=["prlimit", "--fsize=20"]), "File too large")
    assert path.read_bytes().decode() == BY_HAND
    assert os.listdir(path.parent) == [path.name]


def test_a_file_that_was_broken_since_the_start_is_left_alone(start, path):
    shown = start("--tree")
    write(path, "[options\n")
    save(shown, "config.ini:1:")
    assert path.read_text() == "[options\n"


def test_root_makes_no_file_in_another_users_home(start, machine, path):
    if not machine.is_root:
        skip_or_fail("it takes root")
    path.parents[1].mkdir()
    os.chown(path.parents[1], NOBODY, NOBODY)
    save(start("--tree"), "another user")
    assert not path.parent.exists()


def test_a_read_only_folder_is_reported(screen, machine):
    folder = machine.new_path("config")
    folder.mkdir(0o555)
    shown = screen(size=(200, 24), env={"XDG_CONFIG_HOME": folder},
                   user=NOBODY if machine.is_root else None)
    shown.wait_for("PID")
    save(shown, "config.ini: Permission denied")
