"""A terminal of fixed size, on a tmux server of its own."""
import re
import shlex

# The shell outlives the command, so that its status and what it left behind can be read.
_SUPERVISOR = 'trap : INT; "$@"; echo "[exit $?]"; exec sleep 300'


class Screen:
    def __init__(self, machine, argv, size=(80, 24), user=None, env=None):
        self._machine = machine
        self._socket = f"/tmp/{machine.stage.name}-{machine.new_path('tmux').name}"
        # What the key W saves must not reach the next test.
        own = {"TERM": "tmux-256color", "XDG_STATE_HOME": machine.new_path("state")}
        command = machine.command(argv, user, {**own, **(env or {})})
        self.tmux("start-server", ";", "set", "-g", "status", "off", ";",
                  "set", "-s", "escape-time", 0, ";",
                  "new-session", "-d", "-x", size[0], "-y", size[1],
                  shlex.join(["exec", "sh", "-c", _SUPERVISOR, "sh", *command]))

    def tmux(self, *args):
        return self._machine.output(["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *args],
                                    env={"TMUX": None, "SHELL": "/bin/sh"})

    def variable(self, name):
        """One of tmux's formats, such as alternate_on or cursor_flag."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    @property
    def pid(self):
        """The command's process."""
        return int(self._machine.output(["pgrep", "-P", self.variable("pane_pid")]))

    def press(self, *keys):
        """Keys by their tmux names: "q", "Down", "F6", "Enter", "Escape", "C-c"."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def click(self, column, line):
        """The left button, in SGR encoding. The top left cell is (0, 0)."""
        place = f"\x1b[<0;{column + 1};{line + 1}"
        self.type(f"{place}M{place}m")

    def wheel(self, column, line, down=True):
        self.type(f"\x1b[<{64 + down};{column + 1};{line + 1}M")

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def text(self, colours=False):
        """What is on the screen; with colours, as escape sequences."""
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def lines(self, colours=False):
        return self.text(colours).split("\n")[:-1]

    def wait_until(self, condition, what="a condition", colours=False):
        """Returns the first true result of condition(text of the screen)."""
        return self._machine.wait_for(lambda: condition(self.text(colours)),
                                      lambda: f"{what} on this screen:\n{self.text()}")

    def wait_for(self, wanted, colours=False):
        """Waits for a text or a compiled pattern, and returns the screen that has it."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return self.wait_until(lambda text: pattern.search(text) and text, repr(wanted), colours)

    def wait_gone(self, unwanted):
        self.wait_until(lambda text: unwanted not in text, f"{unwanted!r} to go")

    def wait_exit(self):
        """The command's exit status."""
        return int(self.wait_until(re.compile(r"\[exit (\d+)\]").search, "an exit")[1])

    def close(self):
        self._machine.run(["sh", "-c", 'tmux -S "$0" kill-server; rm -f "$0"', self._socket])
