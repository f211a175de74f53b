"""Tests wait for conditions, never for fixed times."""
import time

PATIENCE_S = 30


def wait_for(condition, what=None, timeout=PATIENCE_S, pause_s=0.03):
    """Returns the first true result of condition().

    `what` goes into the failure: a text, or a function that gives one.
    """
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            wanted = what() if callable(what) else what or condition.__name__
            raise AssertionError(f"waited {timeout} s for {wanted}")
        time.sleep(pause_s)
    return result
