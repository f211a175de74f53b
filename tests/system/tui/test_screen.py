"""The full screen, driven with keys and the mouse."""
import os
import pwd
import re

import pytest

from harness import Workloads

# Started in this order, so that sorting by name differs from sorting by PID.
NAMES = ["pear", "apple", "quince", "pineapple"]
ROW = re.compile(r"^[ ▸>x] *\d+ .* (\S+)$")


@pytest.fixture(scope="module")
def fruit(machine):
    """The PIDs of sleeping processes, by name."""
    workloads = Workloads(machine)
    yield {name: workloads.tasks("idle", name).pid for name in NAMES}
    workloads.close()


@pytest.fixture
def basket(screen, fruit):
    """Starts a screen that lists only those. It never refreshes unless a test asks it to."""
    def start(*args, **how):
        terminal = screen("-d", 3600, "-p", ",".join(map(str, fruit.values())), *args, **how)
        terminal.wait_until(lambda text: sorted(names(text)) == sorted(NAMES), "all rows")
        return terminal

    return start


def table(text):
    """The lines under the column titles."""
    return "".join(re.split(r"(?m)^ +[PT]ID\b.*\n", text, maxsplit=1)[1:]).split("\n")


def names(text):
    return [match[1] for line in table(text) if (match := ROW.match(line))]


def selected(text):
    return [line.split()[-1] for line in table(text) if line.startswith("▸")]


def expect_rows(terminal, wanted):
    terminal.wait_until(lambda text: names(text) == wanted, f"the rows {wanted}")


def expect_selected(terminal, name):
    terminal.wait_until(lambda text: selected(text) == [name], f"{name} to be selected")


def click_on(terminal, word):
    lines = terminal.wait_for(word).split("\n")
    line = max(number for number, text in enumerate(lines) if word in text)
    terminal.click(lines[line].index(word), line)


def test_a_busy_process_is_shown_under_a_complete_header(screen, workloads):
    process = workloads.burn("toiler")
    text = screen("-d", 0.2).wait_for(re.compile(rf"{process.pid} .* toiler"))
    lines = text.split("\n")
    assert lines[0].startswith("stalltop")
    assert re.search(r"user\+kernel$|user only$|\(stalltop doctor\)$", lines[0])
    assert re.match(r"CPU +\d+% of \d+00 +\[[█▒·]+\] .* \d\d:\d\d:\d\d$", lines[1])
    assert "%CPU▼" in text
    assert re.match("F1 Help .* F10 Quit$", lines[23])


def test_keys_sort_and_reverse(basket, fruit):
    terminal = basket()
    by_pid = sorted(NAMES, key=fruit.get)
    terminal.press("N")
    terminal.wait_for("PID▲")
    expect_rows(terminal, by_pid)
    terminal.press("R")
    terminal.wait_for("PID▼")
    expect_rows(terminal, by_pid[::-1])
    terminal.press(">")
    terminal.wait_for("USER▲")
    terminal.press("P")
    terminal.wait_for("%CPU▼")


def test_a_click_on_a_title_sorts_and_a_second_reverses(basket):
    terminal = basket()
    click_on(terminal, "COMMAND")
    expect_rows(terminal, sorted(NAMES))
    click_on(terminal, "COMMAND")
    expect_rows(terminal, sorted(NAMES, reverse=True))


def test_the_menu_sorts_by_a_column_that_was_not_shown(basket):
    terminal = basket("--columns", "pid,name", "--sort", "pid")
    click_on(terminal, "F6 Sort")
    click_on(terminal, " cpu_pct ")
    terminal.wait_for(re.compile("PID +%CPU▼"))


def test_search_selects_as_you_type_and_goes_on_to_the_next_match(basket):
    terminal = basket("--sort", "name")
    terminal.type("/QUI")
    expect_selected(terminal, "quince")
    terminal.type("x")
    terminal.wait_for("No row contains 'QUIx'")
    terminal.press("C-u", "apple")
    expect_selected(terminal, "apple")
    terminal.press("F3")
    expect_selected(terminal, "pineapple")
    terminal.press("Enter", "n")
    expect_selected(terminal, "apple")


def test_a_filter_narrows_the_rows_until_escape(basket):
    terminal = basket("--sort", "name")
    terminal.press("F4", "apple", "Enter")
    expect_rows(terminal, ["apple", "pineapple"])
    terminal.wait_for("filter: apple")
    terminal.press("\\", "sauce", "Enter")
    terminal.wait_for("No row matches")
    terminal.press("Escape")
    expect_rows(terminal, sorted(NAMES))


def test_the_user_prompt_filters_and_refuses_an_unknown_name(basket):
    terminal = basket("--sort", "name")
    terminal.press("u", "no-such-user", "Enter")
    terminal.wait_for("There is no user 'no-such-user'")
    terminal.press("C-u", "54321", "Enter")
    terminal.wait_for("No row matches")
    me = pwd.getpwuid(os.getuid()).pw_name
    terminal.press("u", me, "Enter")
    terminal.wait_for(f"user: {me}")
    expect_rows(terminal, sorted(NAMES))


def test_flagged_only_explains_an_empty_table(basket):
    terminal = basket()
    terminal.press("!")
    assert "flagged only" in terminal.wait_for("No row is flagged")


@pytest.mark.threads
def test_a_shorter_interval_takes_effect_at_once(screen, workloads):
    terminal = screen("-d", 3600)
    terminal.wait_for("%CPU")
    terminal.press("d", "0.01", "Enter")
    terminal.wait_for("from 0.1 to 3600")
    terminal.press("C-u", "0,2", "Enter")
    terminal.wait_for("F1 Help")
    workloads.burn("latecomer")
    terminal.wait_for("latecomer")


def test_the_selection_stays_on_its_task_when_rows_move(screen, workloads):
    workloads.tasks("idle", "moving-m")
    workloads.tasks("idle", "moving-z")
    terminal = screen("-d", 0.2, "-i", "-p", "moving-", "--sort", "name")
    expect_rows(terminal, ["moving-m", "moving-z"])
    click_on(terminal, "moving-z")
    expect_selected(terminal, "moving-z")
    workloads.tasks("idle", "moving-a")
    expect_rows(terminal, ["moving-a", "moving-m", "moving-z"])
    assert selected(terminal.text()) == ["moving-z"]


def test_the_table_scrolls_to_follow_the_selection(basket):
    terminal = basket("--sort", "name")
    terminal.resize(100, 8)
    expect_rows(terminal, ["apple", "pear", "pineapple"])
    terminal.press("End")
    expect_rows(terminal, ["pear", "pineapple", "quince"])
    terminal.press("Up")
    expect_selected(terminal, "pineapple")
    terminal.press("PageUp")
    expect_selected(terminal, "apple")


@pytest.mark.parametrize("key", ["H", "2", "Tab"])
def test_threads_appear_without_waiting_for_the_interval(screen, workloads, key):
    process = workloads.burn("leader", "follower")
    terminal = screen("-d", 3600, "-p", process.pid)
    assert "follower" not in terminal.wait_for(re.compile(f"{process.pid} .*leader"))
    terminal.press(key)
    assert "TID" in terminal.wait_for("follower")
    terminal.press("1")
    terminal.wait_gone("follower")


@pytest.mark.threads
def test_command_lines_and_idle_rows_appear_on_request(screen, workloads):
    name = f"medlar{os.getpid()}"
    workloads.tasks("idle", name)
    terminal = screen("-d", 3600, "-p", name, size=(200, 24))
    terminal.wait_for("Press i")
    terminal.press("i")
    expect_rows(terminal, [name])
    terminal.press("c")
    terminal.wait_for(f"idle {name}")


def test_command_lines_keep_the_sort_mark_of_names(basket):
    terminal = basket("--sort", "name", size=(200, 24))
    terminal.press("c")
    text = terminal.wait_for("idle quince")
    assert text.count("COMMAND") == text.count("COMMAND▲") == 1


@pytest.mark.threads
def test_arrows_go_round_the_screens_and_back_to_chosen_columns(basket):
    terminal = basket("--columns", "pid,name")
    terminal.wait_for("screen: custom")
    terminal.press("Right")
    assert "USER" in terminal.wait_for("screen: default")
    terminal.press("Left")
    assert "USER" not in terminal.wait_for("screen: custom")


def test_a_screen_that_cannot_be_filled_says_why(screen, workloads):
    process = workloads.burn("toiler")
    terminal = screen("-d", 0.2, "--counters", "software", "-S", "cache", "-p", process.pid)
    terminal.wait_for("Not available without hardware counters: IPC, ")
    terminal.press("Left", "Left")
    assert "Not available" not in terminal.wait_for(re.compile(r"screen: default(?s:.*)toiler"))


def test_help_explains_keys_columns_verdicts_and_absences(basket):
    terminal = basket(size=(120, 400))
    terminal.press("?")
    text = terminal.wait_for("Esc Close")
    for wanted in ["Reverse the order", "Ctrl-L", "[cpu_pct]", "[llc_mpki]", "memory?", "too few"]:
        assert wanted in text
    terminal.resize(80, 24)
    terminal.wait_for("lines 1-22 of")
    terminal.press("End")
    terminal.wait_for(re.compile(r"-(\d+) of \1\b"))
    terminal.press("Escape")
    terminal.wait_for("quince")


def test_a_narrow_window_keeps_the_sort_column_and_the_name(basket):
    terminal = basket()
    terminal.resize(24, 12)
    text = terminal.wait_until(lambda text: "F10" in text and "USER" not in text and text)
    assert "%CPU▼" in text and "pineapple" in text
    terminal.resize(120, 30)
    terminal.wait_for("USER")


def test_an_ascii_locale_gets_only_ascii(basket):
    text = basket(env={"LANG": "C"}).wait_for("F10 Quit")
    assert text.isascii()
    assert "%CPUv" in text and "\n>" in text


@pytest.mark.parametrize("options, env, coloured", [
    ([], {}, True),
    ([], {"TERM": "xterm"}, True),
    ([], {"TERM": "vt100"}, False),
    ([], {"NO_COLOR": "1"}, False),
    (["--theme", "monochrome"], {}, False),
    (["--theme", "light"], {"NO_COLOR": "1"}, True),
])
def test_colour_follows_the_theme_the_terminal_and_no_color(basket, options, env, coloured):
    text = basket(*options, env=env).text(colours=True)
    assert bool(re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", text)) == coloured


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_hostile_names_stay_in_their_cells(screen, workloads, locale):
    hostile = ["\x1b[2J\x1b]0;x\x07", "two\nlines", "c1\u009b31m", "bidi\u202egpj", "%s%n%d",
               "漢字テスト", b"\xff\xfe\x9b"]
    pids = [workloads.tasks("idle", name).pid for name in hostile]
    terminal = screen("-p", ",".join(map(str, pids)), "--columns", "name,pid", "--sort", "pid",
                      env={"LANG": locale})
    text = terminal.wait_until(lambda text: "F10" in text and f"{pids[-1]}\n" in text and text)
    rows = [line for line in text.split("\n") if re.search(r"^[ ▸>].*  \d+$", line)]
    assert [int(row.split()[-1]) for row in rows] == sorted(pids)
    assert len({len(re.sub("[漢字テスト]", "..", row)) for row in rows}) == 1
    assert re.search(r"[?.]\[2J[?.]\]0;x", text) and "%s%n%d" in text
    assert ("漢字テスト" in text) == (locale != "C")
