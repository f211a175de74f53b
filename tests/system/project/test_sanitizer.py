"""A sanitized run would notice a fault, even where no test reads the program's errors."""
import contextlib
import shutil

import pytest

from harness import NOBODY, Screen, sanitizer, stage

FAULTS = {
    "asan": {"overflow": "heap-buffer-overflow", "undefined": "signed integer overflow",
             "leak": "detected memory leaks"},
    "tsan": {"race": "data race"},
}


@pytest.mark.threads
def test_a_fault_of_another_user_inside_tmux_is_reported(machine, sanitizer_reports):
    if not sanitizer_reports:
        pytest.skip("this build has no sanitizer")
    faulty = shutil.copy(stage.STALLTOP.parent / "tests/tools/faulty", machine.new_path("faulty"))
    for fault, words in FAULTS[sanitizer.built_in()].items():
        with contextlib.closing(Screen(machine, [faulty, fault], user=NOBODY)) as terminal:
            terminal.wait_exit()
        assert words in sanitizer_reports.take()
