"""Where commands run. A rig's guest offers the same methods as the host."""
import contextlib
import itertools
import os
import signal
import subprocess

import pytest

from .wait import PATIENCE_S, wait_for

NOBODY = 65534


def skip_or_fail(reason):
    """Skips a test that cannot run here, except in CI, where everything must run."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"may not be skipped in CI: {reason}", pytrace=False)
    pytest.skip(reason)


class Machine:
    """`stage` is a folder that any user can read, with the programs under test in bin/."""

    is_root = True
    patience_s = PATIENCE_S

    # What a workload is started under.
    yielding = ()

    def __init__(self, stage):
        self.stage = stage
        self._serial = itertools.count()

    def program(self, name):
        return str(self.stage / "bin" / name)

    def new_path(self, stem):
        return self.stage / f"{stem}-{next(self._serial)}"

    def wait_for(self, condition, what):
        return wait_for(condition, what, self.patience_s)

    def command(self, argv, user=None, env=None):
        """Wraps argv so that it sees none of the developer's settings. None in env unsets."""
        settings = {"LANG": "C.UTF-8", "LC_ALL": None, "NO_COLOR": None, "COLUMNS": None,
                    "LINES": None, "XDG_CONFIG_HOME": self.stage / "no-config",
                    "HOME": self.stage / "no-home", "TIPTOP": None, "XDG_STATE_HOME": None,
                    **(env or {})}
        words = ["env"]
        words += [f"--unset={name}" for name, value in settings.items() if value is None]
        words += [f"{name}={value}" for name, value in settings.items() if value is not None]
        if user is not None:
            if not self.is_root:
                skip_or_fail("only root can run a command as another user")
            words += ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        return words + [os.fsdecode(w) if isinstance(w, bytes) else str(w) for w in argv]

    def output(self, argv, **how):
        """The standard output of a command that must succeed."""
        result = self.run(argv, **how)
        assert result.returncode == 0, f"{argv}: status {result.returncode}\n{result.stderr}"
        return result.stdout

    @staticmethod
    def _completed(argv, status, stdout, stderr):
        # Strict decoding: output that is not UTF-8 fails whichever test provoked it.
        return subprocess.CompletedProcess(argv, status, stdout.decode(), stderr.decode())


class HostProcess:
    """A command in the background, with its standard output in a file."""

    def __init__(self, argv, output, cwd):
        self._output = output
        with output.open("wb") as file:
            self._popen = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=file, cwd=cwd,
                                           start_new_session=True)
        self.pid = self._popen.pid

    def output(self):
        return self._output.read_text(errors="replace")

    def signal(self, number):
        self._popen.send_signal(number)

    def has_ended(self):
        return self._popen.poll() is not None

    def wait(self):
        return self._popen.wait(PATIENCE_S)

    def stop(self):
        """Ends the process and all that it started."""
        if self._popen.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait()


class Host(Machine):
    is_root = os.geteuid() == 0

    def run(self, argv, user=None, env=None):
        """Runs a command to its end; gives its returncode, stdout and stderr."""
        result = subprocess.run(self.command(argv, user, env), stdin=subprocess.DEVNULL,
                                capture_output=True, cwd=self.stage, timeout=self.patience_s)
        return self._completed(argv, result.returncode, result.stdout, result.stderr)

    def start(self, argv, user=None, env=None):
        return HostProcess(self.command(argv, user, env), self.new_path("output"), self.stage)
