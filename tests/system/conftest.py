"""The fixtures of the system tests. doc/testing.md shows how to use them."""
import contextlib
import os
import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import Host, Screen, Stalltop, Workloads, stage  # noqa: E402


def pytest_configure():
    # Unwinding as after Ctrl-C lets the fixtures end their workloads and guests.
    # A shell's background job starts with the other two ignored, which workloads would inherit.
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.default_int_handler)


@pytest.fixture(scope="session")
def machine():
    """Where the other fixtures run their commands. Under rigs/ it is a guest."""
    # No variable can move this folder, and tests of the defaults would fail for no clear reason.
    if os.path.exists("/etc/stalltop"):
        pytest.exit("/etc/stalltop would change what the tests see: move it aside", 1)
    with stage.staged(stage.programs_in(stage.STALLTOP)) as folder:
        yield Host(folder)


@pytest.fixture
def stalltop(machine):
    with contextlib.closing(Stalltop(machine)) as program:
        yield program


@pytest.fixture
def workloads(machine):
    with contextlib.closing(Workloads(machine)) as started:
        yield started


@pytest.fixture
def screen(machine):
    """screen(*args, size=(80, 24), user=None, env=None, under=()) starts stalltop in tmux."""
    with contextlib.ExitStack() as screens:
        def start(*args, under=(), **how):
            argv = [*under, machine.program("stalltop"), *args]
            return screens.enter_context(contextlib.closing(Screen(machine, argv, **how)))

        yield start
