"""Whatever happens to the terminal, the full screen survives it or leaves it as it was."""
import contextlib
import fcntl
import os
import pathlib
import pty
import random
import select
import signal
import struct
import subprocess
import termios

import pytest

from harness import stage, wait_for

F1, F2, F3, F4 = "\x1bOP", "\x1bOQ", "\x1bOR", "\x1bOS"
F6, F9, F10 = "\x1b[17~", "\x1b[20~", "\x1b[21~"
DOWN, PAGE_DOWN, REDRAW = "\x1bOB", "\x1b[6~", "\x0c"
# What opens each, and a word that shows it to be open.
PANES = {"table": ("", "Help"), "help": (F1, "Close"), "sort": (F6, "Sort by"),
         "search": (F3, "Search:"), "filter": (F4, "Filter:"), "user": ("u", "User (blank"),
         "detail": ("\r", "Next"), "columns": (F2, "Available"), "tree": ("t", "Help"),
         "messages": ("e", "Since the start"), "watch": ("w", "Watch PIDs")}
LIVE_PANES = {"signal": (F9, "Send a signal"), "functions": ("f", "Functions of"),
              "interval": ("d", "Seconds between"), "frozen": ("Z", "FROZEN"),
              "threads": ("2", "TID"), "cgroups": ("3", "CGROUP"), "cpus": ("4", "NODE")}
REPLAY_PANES = {"time": ("g", "Go to:")}
SIZES = [(1, 1), (10, 3), (38, 10), (500, 200), (2, 50), (200, 2)]
RECORDING = stage.TOP / "tests/data/recording-version-1.st"
TERMINAL_STATE = "alternate_on}#{cursor_flag}#{mouse_any_flag}#{keypad_cursor_flag"
TAKEN, RESTORED = "1011", "0100"
KEYPAD_ON, MOUSE_ON, CLEAR = b"\x1b[?1h", b"\x1b[?1000h", b"\x1b[2J"


class Pty:
    """stalltop on a bare pseudo-terminal, where a test can see its modes and close it."""

    def __init__(self, machine, args=("-d", 3600), under=(), stdin=None):
        self.master, self.slave = pty.openpty()
        self.modes_before = self.modes()
        self._output = b""
        argv = machine.command([*under, machine.program("stalltop"), *args], env={"TERM": "xterm"})
        # A group of its own in this session: an orphaned one could not be suspended.
        self.process = subprocess.Popen(argv, stdin=self.slave if stdin is None else stdin,
                                        stdout=self.slave, preexec_fn=os.setpgrp)

    def modes(self):
        return termios.tcgetattr(self.slave)

    def _read(self):
        while self.master is not None and select.select([self.master], [], [], 0)[0]:
            self._output += os.read(self.master, 65536)
        return self._output

    def wait_for(self, *texts):
        """Only what was written since the last call counts, and that is returned."""
        def written():
            ended = self.process.poll() is not None
            found = all(text in self._read() for text in texts)
            assert found or not ended, f"status {self.process.returncode} before {texts}"
            return found

        wait_for(written, texts, pause_s=0.003)
        output, self._output = self._output, b""
        return output

    def type(self, keys):
        os.write(self.master, keys.encode())

    def resize(self, columns, lines):
        """The kernel sends no signal itself, as this is not the controlling terminal."""
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        self.process.send_signal(signal.SIGWINCH)

    def wait_exit(self):
        wait_for(lambda: self._read() is not None and self.process.poll() is not None, "an exit")
        return self.process.returncode

    def status(self, field):
        text = pathlib.Path(f"/proc/{self.process.pid}/status").read_text()
        return text.split(f"\n{field}:")[1].split()[0]

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        if self.master is not None:
            self.hang_up()


@pytest.fixture
def on_pty(machine):
    with contextlib.ExitStack() as stack:
        yield lambda **how: stack.enter_context(contextlib.closing(Pty(machine, **how)))


def go_through_every_size(terminal, keys, sign):
    """Each size waits for its frames, which tmux does not show apart."""
    def is_open():
        terminal.type(REDRAW)
        return sign.encode() in terminal.wait_for(CLEAR)

    terminal.type(keys)
    wait_for(is_open, sign)
    for size in SIZES:
        terminal.resize(*size)
        terminal.wait_for(CLEAR)
        terminal.type(DOWN + PAGE_DOWN + REDRAW)
        terminal.wait_for(CLEAR)
    terminal.resize(80, 24)
    terminal.wait_for(CLEAR, sign.encode())
    terminal.resize(1, 1)
    terminal.wait_for(CLEAR)
    terminal.type(F10 + F10)  # The first only closes the choice of columns.
    assert terminal.wait_exit() == 0


@pytest.mark.parametrize("pane", {**PANES, **LIVE_PANES})
def test_every_pane_survives_any_window_size(on_pty, workloads, pane):
    own = workloads.burn("bystander")
    terminal = on_pty(args=["-d", 0.1, "-i", *(["-p", own.pid] if pane in LIVE_PANES else [])])
    terminal.wait_for(b"bystander", b"%CPU")
    go_through_every_size(terminal, *{**PANES, **LIVE_PANES}[pane])


@pytest.mark.parametrize("pane", {**PANES, **REPLAY_PANES})
def test_every_pane_of_a_replay_survives_any_window_size(on_pty, pane):
    terminal = on_pty(args=["replay", RECORDING])
    terminal.wait_for(b"%CPU")
    go_through_every_size(terminal, *{**PANES, **REPLAY_PANES}[pane])


@pytest.mark.parametrize("size", SIZES[:4])
@pytest.mark.parametrize("pane", ["table", "help", "sort", "detail", "messages"])
def test_q_quits_at_any_size(on_pty, size, pane):
    terminal = on_pty(args=["replay", RECORDING])
    terminal.wait_for(b"%CPU")
    terminal.resize(*size)
    terminal.wait_for(CLEAR)
    terminal.type(PANES[pane][0] + "q")
    assert terminal.wait_exit() == 0


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.threads), 1])
def test_the_detail_pane_survives_random_keys_while_tasks_come_and_go(screen, workloads, seed):
    chance = random.Random(seed)
    keys = "Up Down Left Right Right PageUp PageDown Home End Space C-l".split()
    workloads.start("sh", "-c", "while sleep 0.15; do :; done")
    workloads.tasks("idle", "sleeper")
    terminal = screen("-d", 0.1, "-i", "-p", "sleep", "--sort", "pid", "--reverse")
    terminal.wait_for("sleeper")
    for _ in range(15):
        terminal.wait_for("Enter Details")
        terminal.press("Home", "Enter")
        terminal.wait_for("Right Next")
        terminal.resize(chance.randint(1, 200), chance.randint(1, 50))
        terminal.press(*chance.choices(keys, k=15))
        terminal.resize(80, 24)
        terminal.press("Enter")
    terminal.press("F10")
    assert terminal.wait_exit() == 0


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.threads), 1, 2])
def test_random_keys_and_clicks_never_crash_it(screen, machine, seed):
    chance = random.Random(seed)
    keys = [*"h?/\\un<>RIPNM!H1234tfcidK 09aéCFZSUkpwesgW+-[]",
            *"Up Down Left Right PageUp PageDown Home End".split(),
            *"F1 F2 F3 F4 F5 F6 F9 Tab BTab Enter Enter Escape Escape BSpace DC".split(),
            *"C-l C-w C-Right".split()]
    terminal = screen("-d", 0.1, "--readonly", env={"XDG_CONFIG_HOME": machine.new_path("config")})
    terminal.wait_for("stalltop")
    for _ in range(40):
        terminal.press(*chance.choices(keys, k=15))
        width, height = chance.randint(1, 120), chance.randint(2, 40)
        terminal.resize(width, height)
        # Not on the last line of any of these sizes, where Quit is.
        terminal.click(chance.randrange(width), chance.randrange(height - 1))
        terminal.resize(120, 41)
        terminal.wait_until(lambda text: text.split("\n")[40], "the key bar")
    terminal.press("F10", "F10")
    assert terminal.wait_exit() == 0


def test_a_mouse_report_that_is_cut_short_does_not_hang_it(on_pty):
    terminal = on_pty()
    terminal.wait_for(b"%CPU")
    terminal.type("\x1b[<0;12")
    terminal.process.terminate()
    assert terminal.wait_exit() == -signal.SIGTERM


@pytest.mark.parametrize("key, status", [("q", 0), ("F10", 0), ("C-c", 130)])
def test_leaving_restores_the_screen_cursor_and_mouse(screen, key, status):
    terminal = screen()
    terminal.wait_for("%CPU")
    assert terminal.variable(TERMINAL_STATE) == TAKEN
    terminal.press(key)
    assert terminal.wait_exit() == status
    assert terminal.variable(TERMINAL_STATE) == RESTORED


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal_modes(on_pty, number):
    terminal = on_pty(under=["env", "--default-signal"])
    terminal.wait_for(b"%CPU")
    assert terminal.modes() != terminal.modes_before
    terminal.process.send_signal(number)
    assert terminal.wait_exit() == -number
    assert terminal.modes() == terminal.modes_before


@pytest.mark.threads
def test_suspending_gives_the_terminal_back_and_resuming_redraws(on_pty):
    terminal = on_pty(under=["env", "--default-signal"])
    terminal.wait_for(b"Help")
    for _ in range(2):
        terminal.process.send_signal(signal.SIGTSTP)
        wait_for(lambda: terminal.status("State") == "T", "it to stop")
        terminal.wait_for(b"\x1b[?1049l")
        assert terminal.modes() == terminal.modes_before
        terminal.process.send_signal(signal.SIGCONT)
        terminal.wait_for(b"Help", KEYPAD_ON, MOUSE_ON)
    terminal.type(F10)
    assert terminal.wait_exit() == 0


def test_a_frame_is_not_written_cell_by_cell(screen):
    terminal = screen("-d", 3600, "-i", size=(120, 40))
    terminal.wait_for("%CPU")
    counts = pathlib.Path(f"/proc/{terminal.pid}/task/{terminal.pid}/io")
    if not counts.exists():
        pytest.skip("this kernel does not count a task's writes")

    def writes():
        return int(counts.read_text().split("syscw:")[1].split()[0])

    before = writes()
    terminal.press("F1")
    terminal.wait_for("Esc Close")
    assert writes() - before < 10


@pytest.mark.parametrize("args", [["-d", 3600], ["-b", "-d", 0.1], ["replay", RECORDING]],
                         ids=["live", "batch", "replay"])
def test_it_exits_when_the_terminal_closes_though_sighup_is_ignored(on_pty, args):
    terminal = on_pty(args=args, under=["env", "--ignore-signal=HUP"])
    terminal.wait_for(b"%CPU")
    terminal.hang_up()
    assert terminal.wait_exit() == 0


def test_a_terminal_that_closes_in_the_middle_of_a_write_is_no_error(on_pty):
    # Every thread in JSON is more than a terminal buffers, so the write is still under way.
    terminal = on_pty(args=["-b", "-H", "-i", "-d", 0.1, "--format", "json"],
                      under=["env", "--ignore-signal=HUP"])
    wait_for(lambda: select.select([terminal.master], [], [], 0)[0], "the first output")
    terminal.hang_up()
    assert terminal.wait_exit() == 0


def test_it_exits_at_the_end_of_standard_input(on_pty):
    terminal = on_pty(stdin=subprocess.DEVNULL)
    assert terminal.wait_exit() == 0
    assert terminal.modes() == terminal.modes_before


def test_it_leaves_after_the_given_number_of_refreshes(screen):
    assert screen("-n", 2, "-d", 0.1).wait_exit() == 0


@pytest.mark.threads
def test_it_leaves_with_the_status_of_its_command(screen):
    assert screen("--", "sh", "-c", "exit 7").wait_exit() == 7


@pytest.mark.parametrize("name, cause", [("dumb", "'dumb' cannot move the cursor"),
                                         ("no-such", "'no-such' is unknown"),
                                         (None, "TERM is not set")])
def test_an_unusable_terminal_type_is_a_clear_error(screen, name, cause):
    terminal = screen(env={"TERM": name}, size=(120, 24))
    assert terminal.wait_exit() == 1
    assert cause in terminal.text()
