"""The detail pane explains a row with what the rig was told to count."""
import re

import pytest
from pytest import approx

from harness.rigs import ANSWERS

pytestmark = pytest.mark.rig("icelake")


def share(text, label):
    return int(re.search(rf"(?i){label} +[▇·]+ +~?(\d+)%", text)[1])


def test_the_first_page_has_the_finding_the_advice_and_the_path_to_the_cause(screen, workloads):
    stalled, healthy = workloads.burn("membound"), workloads.burn("cpubound")
    terminal = screen("-d", 1, "-p", f"{stalled.pid},{healthy.pid}", "--sort", "ipc", "--reverse")
    terminal.wait_for(re.compile(r"(?s)DRAM accesses.*\sEnter\sshows\swhy\."))
    terminal.press("Enter")
    text = terminal.wait_for(re.compile(r"(?i)▸ back.end (?s:.*)▸ memory.* \d+%"))
    assert re.match(rf" PID {stalled.pid}  membound  user root  ! memory  %CPU \S+  IPC 0\.25!",
                    text)
    assert re.search(r"What to try.*\n • \w", text)
    assert share(text, "back.end") == approx(ANSWERS["membound"]["backend"], abs=2)
    assert "It stalls on cache misses" in text
    assert "Retiring" in text and "PAUSE" in text, "the tree's first and last lines"

    terminal.resize(80, 60)
    text = terminal.wait_for(re.compile(r"> L2 +\d(?s:.*)\d+% of its CPU time was counted"))
    misses = float(re.search(r"> LLC +([\d.]+)", text)[1])
    assert misses == approx(ANSWERS["membound"]["llc-miss"], rel=0.05)

    terminal.press("Right")
    text = terminal.wait_for(re.compile(rf"PID {healthy.pid}  cpubound  user root  ok"))
    assert not re.search(r"(?i)▸ back.end", text)
