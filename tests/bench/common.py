"""Monitors on a pseudo-terminal, workloads, and tables of results."""
import contextlib
import fcntl
import os
import pathlib
import pty
import select
import struct
import subprocess
import tempfile
import termios
import threading
import time

STALLTOP = pathlib.Path(os.environ.get("STALLTOP", "build/stalltop")).resolve()
PROGRAMS = STALLTOP.parent / "tests"

# bootstrap unpacks servers here, so that installing them starts no service.
os.environ["PATH"] += f":{STALLTOP.parent}/servers/usr/bin"

# Output after this much silence starts a new frame.
FRAME_GAP_S = 0.2


def cpu_seconds(pid):
    """The process's CPU clock, whose ID is laid out as in clock_getcpuclockid(3)."""
    return time.clock_gettime((~pid << 3) | 2)


class Monitor:
    """A full-screen program on a 160x50 terminal, with no configuration of the user's."""

    def __init__(self, *argv):
        self._home = tempfile.TemporaryDirectory()
        self.terminal, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        self.process = subprocess.Popen(
            list(map(str, argv)), stdin=theirs, stdout=theirs, stderr=theirs,
            start_new_session=True,
            env={"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8",
                 "HOME": self._home.name})
        os.close(theirs)

    def read_until_quiet(self, quiet_s):
        while select.select([self.terminal], [], [], quiet_s)[0]:
            os.read(self.terminal, 1 << 16)

    def next_frame(self):
        """Returns the CPU time used so far, once the frame has been drawn."""
        if not select.select([self.terminal], [], [], 30)[0]:
            raise SystemExit(f"{self.process.args} draws nothing")
        self.read_until_quiet(FRAME_GAP_S)
        return cpu_seconds(self.process.pid)

    def ignore_output(self):
        def drain():
            with contextlib.suppress(OSError):
                while os.read(self.terminal, 1 << 16):
                    pass

        threading.Thread(target=drain, daemon=True).start()

    def peak_mib(self):
        status = pathlib.Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
        self._home.cleanup()


@contextlib.contextmanager
def running(*argv, ready="ready"):
    """Yields the process once it has printed a line that contains `ready`."""
    with subprocess.Popen(list(map(str, argv)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, bufsize=1) as process:
        try:
            if ready and not any(ready in line for line in process.stdout):
                raise SystemExit(f"{argv[0]} did not start")
            yield process
        finally:
            process.terminate()


def table(*headings):
    """Prints the head of a Markdown table, and returns a function that prints a row."""
    def row(*cells):
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    print()
    row(*headings)
    print("|" + "---|" * len(headings))
    return row
