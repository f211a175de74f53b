"""Collects what the sanitizers of the program under test report, wherever it runs."""
import contextlib
import os
import pathlib
import signal
import tempfile

from .stage import STALLTOP
from .wait import wait_for

SUPPRESSIONS = pathlib.Path(__file__).with_name("leaks.supp")


def built_in():
    """Of "asan" and "tsan", the one that the program has. Otherwise None."""
    program = STALLTOP.read_bytes() if STALLTOP.exists() else b""
    return next((name for name in ("asan", "tsan") if f"__{name}_init".encode() in program), None)


class Reports:
    """Every process that starts from now on reports into one folder, whatever its user."""

    def __init__(self):
        self._directory = tempfile.TemporaryDirectory(prefix="stalltop-reports-", dir="/tmp")
        self._folder = pathlib.Path(self._directory.name)
        self._folder.chmod(0o1777)
        suppressions = self._folder / SUPPRESSIONS.name
        suppressions.write_text(SUPPRESSIONS.read_text())
        suppressions.chmod(0o644)
        self._log = f"log_path={self._folder}/report"
        os.environ.update(
            ASAN_OPTIONS=f"{self._log}:detect_stack_use_after_return=1",
            LSAN_OPTIONS=f"suppressions={suppressions}:print_suppressions=0",
            UBSAN_OPTIONS=f"{self._log}:print_stacktrace=1",
            TSAN_OPTIONS=f"{self._log}:atexit_sleep_ms=0:io_sync=0")

    def _running(self):
        """The stalltops of this test run, which its folder tells from any other."""
        pids = []
        for process in pathlib.Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if ((process / "comm").read_bytes() == b"stalltop\n"
                        and self._log.encode() in (process / "environ").read_bytes()):
                    pids.append(int(process.name))
        return pids

    def end_programs(self):
        """Leaks are found at an orderly exit, and the fixtures would end programs with SIGKILL."""
        for pid in self._running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
                os.kill(pid, signal.SIGCONT)
        # A test can leave one that ignores the signal, or that waits for its command.
        with contextlib.suppress(AssertionError):
            wait_for(lambda: not self._running(), timeout=3)

    def take(self):
        """What has been reported since the last call. A limit on file size can empty a report."""
        texts = []
        for path in sorted(self._folder.glob("report.*")):
            texts.append(f"{path.name}:\n{path.read_text(errors='replace')}")
            path.unlink()
        return "\n".join(texts)

    def close(self):
        self._directory.cleanup()
