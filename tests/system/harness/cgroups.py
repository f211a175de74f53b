"""Cgroups that a test makes for itself."""
import os

import pytest

from .machine import skip_or_fail


class Cgroups:
    """A tree under `top`, in the first mount of a type. close() ends its members."""

    def __init__(self, machine, kind="cgroup2", option="rw"):
        mounts = machine.run(["findmnt", "-nro", "TARGET", "-t", kind, "-O", option]).stdout.split()
        if not mounts and kind != "cgroup2":
            pytest.skip("no cgroup v1 hierarchy is mounted")
        self._machine = machine
        self._members = []
        self.top = f"/stalltop-test-{os.getpid()}"
        self.directory = mounts[0] + self.top if mounts else ""
        if not mounts or machine.run(["mkdir", self.directory]).returncode:
            skip_or_fail("cannot make a cgroup")

    def put(self, process, below):
        """Moves the process to `below` under the top, and returns that cgroup's path."""
        self._members.append(process)
        self._machine.output(["sh", "-ec", 'mkdir -p "$0"; echo "$1" >"$0/cgroup.procs"',
                              f"{self.directory}/{below}", process.pid])
        return f"{self.top}/{below}"

    def set(self, below, file, text):
        """Writes a control file of the cgroup `below` the top."""
        self._machine.output(["sh", "-ec", 'mkdir -p "$0"; echo "$2" >"$0/$1"',
                              f"{self.directory}/{below}", file, text])

    def close(self):
        for process in self._members:
            process.stop()
        remove = ["find", self.directory, "-depth", "-type", "d", "-delete"]
        self._machine.wait_for(lambda: self._machine.run(remove).returncode == 0,
                               "the cgroups to empty")
