"""Every command that prints, when its reader has gone or its disk is full."""
import os
import subprocess

import pytest

from harness import stage

DATA = stage.TOP / "tests/data"
ONE_REFRESH = ["-n", 1, "-d", 0.1, "--estimate", "off"]

# The live table's text, CSV and JSON are in test_batch.py. `probe` would take seconds to get there.
COMMANDS = {
    "help": ["--help"],
    "list": ["--list-columns"],
    "dump": ["--dump-config"],
    "prometheus": ["--format", "prometheus", *ONE_REFRESH],
    "tiptop": ["--format", "tiptop", *ONE_REFRESH],
    "doctor": ["doctor"],
    "stat": ["stat", "-o", "-", "--", "true"],
    "profile": ["profile", "-o", "-", "--", "true"],
    "diff": ["diff", DATA / "stat-schema-1.json", DATA / "stat-schema-1.json"],
    "explain": ["explain", "--cpu", "icelake", DATA / "perf-stat/icelake.txt"],
    "simulate": ["simulate", DATA / "cachegrind/walk-3.27.out"],
    "replay": ["replay", DATA / "recording-version-1.st"],
}


def run_into(machine, stdout, command):
    """Gives the status, and the messages apart from the tiptop format's word on counters."""
    argv = machine.command(["env", "--default-signal=PIPE", machine.program("stalltop"),
                            *COMMANDS[command]])
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE,
                            text=True, timeout=machine.patience_s)
    return result.returncode, [line for line in result.stderr.splitlines() if "'?'" not in line]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_ends_quietly_without_a_reader(machine, command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert run_into(machine, pipe, command) == (0, [])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_reports_a_full_disk(machine, command):
    with open("/dev/full", "wb") as full:
        assert run_into(machine, full, command) == (
            1, ["stalltop: cannot write the output: No space left on device"])
