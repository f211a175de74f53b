"""Copies of the programs under test, where an unprivileged user and a guest can reach them."""
import contextlib
import os
import pathlib
import shutil
import tempfile

import pytest

TOP = pathlib.Path(__file__).resolve().parents[3]
STALLTOP = pathlib.Path(os.environ.get("STALLTOP", TOP / "build/stalltop")).resolve()
WORKLOADS = ("burn", "crowd", "kernels", "old-kernel", "tasks", "without-perf")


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
