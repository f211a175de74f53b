"""A booted rig that takes commands as the host does, so that many tests share one boot.

The rigs have no network and no standard input. Commands and results travel as files in the
stage, which the guest can write to; guest-agent is the other end.
"""
import itertools
import os
import pathlib
import shlex
import shutil
import signal
import subprocess
import time

from .machine import Machine

_PROGRAMS = "/var/tmp/bin"
_SILENCE_S = 60
FROZE = "the guest froze"


class GuestProcess:
    def __init__(self, guest, argv):
        self._guest = guest
        self._job = guest.submit(f"exec {shlex.join(argv)}")
        self.pid = self._number("pid", argv)

    def read(self, part):
        path = self._job.with_suffix(f".{part}")
        return path.read_bytes() if path.exists() else b""

    def _number(self, part, of):
        self._guest.wait_for(lambda: self.read(part).endswith(b"\n"), f"the {part} of {of}")
        return int(self.read(part))

    def output(self):
        return self.read("stdout").decode(errors="replace")

    def signal(self, number):
        self._guest.output(["kill", f"-{int(number)}", self.pid])

    def wait(self):
        return self._number("status", self._job.with_suffix(".sh").read_bytes())

    def stop(self):
        if not self.read("status"):
            # The shell's own kill: starting a program takes a busy guest half a second.
            self._guest.submit(f"kill -KILL -- -{self.pid}")
            self.wait()


class Guest(Machine):
    patience_s = 120
    # Emulated CPUs are slow enough without sharing them evenly with busy loops.
    yielding = ("nice", "-n", 15)

    def __init__(self, stage, rig_command):
        """`rig_command` is a rig's run script with options that let it write to the stage."""
        super().__init__(stage)
        self._jobs = (stage / "jobs" / str(number) for number in itertools.count())
        self._log = stage / "rig.log"
        self._beats, self._heard_at = 0, None
        (stage / "jobs").mkdir()
        agent = shutil.copy(pathlib.Path(__file__).with_name("guest-agent"), stage)
        with self._log.open("wb") as log:
            self._rig = subprocess.Popen([*rig_command, "--", agent, _PROGRAMS], cwd=stage,
                                         stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                         start_new_session=True)

    def is_frozen(self):
        """Whether the agent, which adds to a file every second, has long stopped doing so."""
        pulse = self.stage / "pulse"
        beats = pulse.stat().st_size if pulse.exists() else 0
        if beats > self._beats:
            self._beats, self._heard_at = beats, time.monotonic()
        return beats > 0 and time.monotonic() - self._heard_at > _SILENCE_S

    def wait_for(self, condition, what):
        def met_while_running():
            if self._rig.poll() is not None:
                raise RuntimeError(f"the rig stopped:\n{self._log.read_text()}")
            if self.is_frozen():
                raise RuntimeError(FROZE)
            return condition()

        return super().wait_for(met_while_running, what)

    def program(self, name):
        return f"{_PROGRAMS}/{name}"

    def submit(self, script):
        """Gives the path, less a suffix, of the files that tell of the job."""
        job = next(self._jobs)
        # The rename keeps the agent from reading half a script.
        job.write_bytes(os.fsencode(script + "\n"))
        job.rename(job.with_suffix(".sh"))
        return job

    def start(self, argv, user=None, env=None):
        return GuestProcess(self, self.command(argv, user, env))

    def run(self, argv, **how):
        process = self.start(argv, **how)
        return self._completed(argv, process.wait(), process.read("stdout"),
                               process.read("stderr"))

    def close(self):
        if self._rig.poll() is None:
            os.killpg(self._rig.pid, signal.SIGTERM)
            self._rig.wait()
