"""Copies of the programs under test, where an unprivileged user and a guest can reach them."""
import contextlib
import ctypes
import os
import pathlib
import shutil
import subprocess
import tempfile
import warnings

import pytest

TOP = pathlib.Path(__file__).resolve().parents[3]
STALLTOP = pathlib.Path(os.environ.get("STALLTOP", TOP / "build/stalltop")).resolve()
WORKLOADS = ("burn", "crowd", "incidents", "kernels", "old-kernel", "sharing", "tasks",
             "without-perf", "workers")
SYSTEM_FOLDER = "/etc/stalltop"
CLONE_NEWNS = 0x20000


def hide_system_configuration():
    """No variable moves that folder, so root covers it in a mount namespace of its own."""
    if not os.path.exists(SYSTEM_FOLDER):
        return
    cover = f"mount --make-rslave / && mount -t tmpfs -o mode=755 none {SYSTEM_FOLDER}"
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0 or subprocess.call(cover, shell=True) != 0:
        warnings.warn(f"{SYSTEM_FOLDER} cannot be hidden, and may fail tests of the defaults")


def programs_in(stalltop):
    """The program and the workloads of the same build."""
    return [stalltop, *(stalltop.parent / "tests/workloads" / name for name in WORKLOADS)]


@contextlib.contextmanager
def staged(programs):
    with tempfile.TemporaryDirectory(prefix="stalltop-test-", dir="/tmp") as name:
        stage = pathlib.Path(name)
        (stage / "bin").mkdir()
        for program in programs:
            if not program.exists():
                pytest.fail(f"{program} is missing: run `make all workloads`", pytrace=False)
            shutil.copy(program, stage / "bin")
        for path in (stage, *stage.rglob("*")):
            path.chmod(0o755)
        yield stage
