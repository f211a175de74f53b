"""Choosing columns and themes, saving them, following, freezing and tiptop's keys."""
import re

import pytest

CLOCK = re.compile(r"(?m)^CPU .* (\d\d:\d\d:\d\d)$")


@pytest.fixture
def pair(screen, workloads):
    """Starts a screen that lists two sleeping processes."""
    pids = ",".join(str(workloads.tasks("idle", name).pid) for name in ("castor", "pollux"))

    def start(*args, **how):
        terminal = screen("-d", 3600, "-p", pids, *args, **how)
        terminal.wait_for("pollux")
        return terminal

    return start


def expect_titles(terminal, *titles):
    line = r"[▲▼v^]? +".join(map(re.escape, titles))
    return terminal.wait_for(re.compile(rf"(?m)^ +{line}[▲▼v^]?$"))


def click_on(terminal, word, offset=0):
    lines = terminal.wait_for(word).split("\n")
    line = min(number for number, text in enumerate(lines) if word in text)
    terminal.click(lines[line].index(word) + offset, line)


def test_columns_are_added_moved_removed_and_saved(pair, machine):
    env = {"XDG_STATE_HOME": machine.new_path("state")}
    terminal = pair("--columns", "pid,cpu_pct,name", env=env)
    terminal.press("F2", "ppid", "Space")
    expect_titles(terminal, "PID", "%CPU", "PPID", "COMMAND")
    terminal.press("[", "Left", "Home", "Space")
    expect_titles(terminal, "PPID", "%CPU", "COMMAND")
    terminal.press("Left", "Down", "F10", "W")
    terminal.wait_for("Saved the settings in")
    again = pair(env=env)
    expect_titles(again, "PPID", "%CPU", "COMMAND")
    again.press("C", "Left")
    again.wait_for("▸ light")


def test_the_screen_knows_the_users_columns_themes_and_warnings(pair, tmp_path):
    folder = tmp_path / "stalltop"
    (folder / "themes").mkdir(parents=True)
    (folder / "themes/dusk.ini").write_text("[theme]\ninherit = light\n[palette 256]\nkey = 99\n")
    (folder / "config.ini").write_text("[column twice]\ntitle = X2\nformula = 2 * cpu_pct\n"
                                       "help = Double the use.\n")
    (folder / "cpus").symlink_to("cpus")
    terminal = pair("--theme", "dusk", env={"XDG_CONFIG_HOME": tmp_path})
    assert "38;5;99m" in terminal.wait_for("1 warning at the start", colours=True)
    terminal.press("e")
    terminal.wait_for(re.compile("At the start(?s:.*)skipped"))
    terminal.press("e", "F1", "End")
    terminal.wait_for("Double the use. [twice]")
    terminal.press("F1")
    assert "warning" not in terminal.wait_for("F1 Help")


def test_a_save_that_fails_says_why(pair):
    terminal = pair(env={"XDG_STATE_HOME": "/dev/null/state"})
    terminal.press("W")
    terminal.wait_for(re.compile("not saved: (?s:.*)directory"))


def look_of(text):
    """The words and the colours. Which colour a blank has is up to curses."""
    colour = re.compile(r"\x1b\[[\d;]*m")
    return colour.sub("", text).split(), set(colour.findall(text))


def test_escape_undoes_the_columns_and_the_theme(pair):
    terminal = pair()
    before = look_of(terminal.wait_for("Quit", colours=True))
    terminal.press("C", "Space", "Left", "Down", "Down")
    terminal.wait_until(lambda text: "monochrome" in text and "38;5;" not in text, colours=True)
    terminal.press("Escape")
    terminal.wait_until(lambda text: look_of(text) == before, "the first screen", colours=True)


def test_columns_are_chosen_with_the_mouse_in_ascii(pair):
    terminal = pair("--columns", "name,cpu_pct", env={"LANG": "C", "TERM": "xterm-mono"})
    click_on(terminal, "F2 Columns")
    click_on(terminal, "[ ] PID", 1)
    assert expect_titles(terminal, "COMMAND", "%CPU", "PID").isascii()
    terminal.wheel(30, 5)
    terminal.wait_for(re.compile(r"search\) +4/"))
    click_on(terminal, "Enter Keep")
    terminal.wait_for("screen: custom")


def test_a_column_that_cannot_be_measured_is_marked(pair):
    terminal = pair("--counters", "software")
    terminal.press("F2", "ipc")
    terminal.wait_for(re.compile(r"▸ \[ \] IPC .* n/a(?s:.*)cannot be measured"))
    terminal.press("C-u", "cpu_pct")
    assert "cannot be measured" not in terminal.wait_for("▸ [x] %CPU")
    terminal.press("zzz")
    terminal.wait_for("No column contains")


def test_chosen_columns_suit_the_other_views(pair):
    terminal = pair("--columns", "pid,cpu_pct,name")
    terminal.press("H")
    expect_titles(terminal, "TID", "%CPU", "COMMAND")


def test_a_followed_row_outlasts_sorting_and_idleness(screen, workloads):
    workloads.tasks("idle", "twin-a")
    followed = workloads.tasks("idle", "twin-b")
    terminal = screen("-d", 0.1, "-i", "-p", "twin-", "--sort", "name")
    terminal.wait_for("twin-b")
    terminal.press("End", "F", "N")
    terminal.wait_for(re.compile(rf"following: twin-b \({followed.pid}\)(?s:.*)PID▲(?s:.*)▸.*-b"))
    terminal.press("i")
    terminal.wait_until(lambda text: "twin-a" not in text and re.search("▸.*twin-b", text))
    followed.stop()
    terminal.wait_for(", gone")


def test_a_frozen_screen_can_be_sorted_but_takes_no_new_figures(screen, workloads):
    workloads.tasks("idle", "ice-old")
    terminal, witness = (screen("-d", 0.1, "-i", "-p", "ice-") for _ in range(2))
    terminal.wait_for("ice-old")
    terminal.press("Z")
    frozen_at = CLOCK.search(terminal.wait_for("FROZEN"))[1]
    workloads.tasks("idle", "ice-new")
    witness.wait_until(lambda text: "ice-new" in text and CLOCK.search(text)[1] != frozen_at)
    terminal.press("N")
    assert "ice-new" not in terminal.wait_for("PID▲")
    terminal.press("Enter")
    assert f"FROZEN at {frozen_at}" in terminal.wait_for("Right Next")
    terminal.press("Z", "Enter")
    assert "FROZEN" not in terminal.wait_for("ice-new")


def test_the_keys_of_tiptop_work(pair):
    terminal = pair("--sort", "name", env={"NO_COLOR": "1"})
    for keys, wanted in [(["w", "poll", "Enter"], re.compile(r"watch: poll(?s:.*)\n\*.*pollux")),
                         (["S"], "with exited"), (["g"], "no debug mode"),
                         (["s"], "Seconds between"), (["Enter", "p", "1,x", "Enter"], "not a PID")]:
        terminal.press(*keys)
        terminal.wait_for(wanted)
    terminal.press("C-u", "castor", "Enter", "U", "+")
    terminal.wait_until(lambda text: "name: castor" in text and not re.search(
        "pollux|USER|screen: default", text))
    terminal.press("U", "-")
    terminal.wait_for(re.compile("screen: default(?s:.*)PID +USER"))


@pytest.mark.parametrize("keys, wanted", [([], re.compile("▸.*pollux")), (["F6"], " 4 of "),
                                          (["F4"], re.compile("▸.*pollux")), (["F1"], "lines 4-")])
def test_the_wheel_moves_through_each_pane(pair, keys, wanted):
    terminal = pair("--sort", "pid")
    terminal.press("C-l", *keys)
    terminal.wheel(10, 12)
    terminal.wait_for(wanted)


def test_a_copy_of_the_sort_column_stands_for_it(pair, machine):
    folder = machine.new_path("rc")
    folder.mkdir(parents=True)
    (folder / ".tiptoprc").write_text('<tiptop><screen name="own">'
                                      '<column header="BUSY" format="%5.1f" expr="CPU_TOT"/>'
                                      '</screen></tiptop>')
    terminal = pair("-W", folder, "-S", "own")
    assert re.search(r"(?m)^ +PID +BUSY[▼v] +COMMAND$", terminal.wait_for("BUSY"))
