"""Here the usual fixtures act inside the guests that a test's `rig` mark names."""
import contextlib

import pytest
from _pytest.runner import runtestprotocol

from harness import Stalltop, rigs
from harness.guest import FROZE

# Long enough for every multiplexed group to get its turns under emulation.
INTERVAL_S = 1
DEFAULT_GUESTS = ["icelake", "zen4", "c7i"]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("boot", metafunc.definition.get_closest_marker("rig").args)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Keeps the tests of the chosen guests, each guest's together so that it boots once."""
    def boot_of(item):
        return item.callspec.params["boot"] if item.get_closest_marker("rig") else None

    typed = config.getoption("guests")
    guests = list(rigs.BOOTS) if typed == "all" else typed.split(",") if typed else DEFAULT_GUESTS
    if unknown := set(guests) - set(rigs.BOOTS):
        raise pytest.UsageError(f"no guest is named {', '.join(unknown)}")

    def is_kept(item):
        """To save time, the default guests do not repeat each other's tests."""
        named = item.get_closest_marker("rig").args if boot_of(item) else ()
        chosen = [guest for guest in named if guest in guests]
        return not named or boot_of(item) in (chosen if typed else chosen[:1])

    config.hook.pytest_deselected(items=[item for item in items if not is_kept(item)])
    items[:] = [item for boot in (None, *guests) for item in items
                if boot_of(item) == boot and is_kept(item)]


def pytest_runtest_protocol(item, nextitem):
    """A guest can freeze with no stalltop running. Only that earns a test a second try."""
    if not item.get_closest_marker("rig"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    if any(FROZE in report.longreprtext for report in reports):
        item.warn(pytest.PytestWarning(f"{FROZE}, so this was run again on a new one"))
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def hide_kernel_symbols(guest, hidden):
    """Under emulation, reading them takes a CPU from the workloads for seconds."""
    guest.output(["sh", "-c", f"echo {2 if hidden else 0} >/proc/sys/kernel/kptr_restrict"])


@pytest.fixture(scope="session")
def guest_named():
    """Keeps a guest running until a test asks for another."""
    running = {}
    with contextlib.ExitStack() as current:
        def get(name):
            if name not in running or running[name].is_frozen():
                running.clear()
                current.close()
                running[name] = current.enter_context(rigs.booted(name))
                hide_kernel_symbols(running[name], True)
            return running[name]

        yield get


@pytest.fixture
def machine(guest_named, boot):
    return guest_named(boot)


@pytest.fixture
def kernel_symbols(machine):
    """Lets root tell why a sample was in the kernel, until the test ends."""
    hide_kernel_symbols(machine, False)
    yield
    hide_kernel_symbols(machine, True)


@pytest.fixture
def pmu(machine):
    """pmu.set(unbacked=1, dead=[0x412e]) changes the x86 rig's PMU until the test ends."""
    with contextlib.closing(rigs.ScriptedPmu(machine)) as scripted:
        yield scripted


@pytest.fixture
def stalltop(machine):
    with contextlib.closing(Stalltop(machine, INTERVAL_S)) as program:
        yield program
