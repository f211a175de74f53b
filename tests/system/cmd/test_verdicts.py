"""Verdicts and their words in a whole report. The counts are made up."""
import json

import pytest


@pytest.fixture
def explain(stalltop, machine):
    def run(counts, *options):
        path = machine.new_path("perf-stat")
        lines = "".join(f"    {line}\n" for line in counts)
        path.write_text(f" Performance counter stats for 'a':\n\n{lines}\n"
                        " 1.0 seconds time elapsed\n")
        return " ".join(stalltop.output("explain", *options, path).split())

    return run


STALLED = ["5000000000 cycles", "6000000000 instructions", "3750000000 stalled-cycles-backend"]


def verdict(explain, counts, *options):
    return json.loads(explain(counts, "--cpu", "generic", "--format", "json", *options))["verdict"]


def test_core_needs_misses_that_cannot_explain_the_stalls(explain):
    assert verdict(explain, STALLED) == "likely_memory"
    assert verdict(explain, [*STALLED, "0 L1-dcache-load-misses"]) == "likely_memory"
    assert verdict(explain, [*STALLED, "20000000 L1-dcache-load-misses"]) == "likely_memory"
    assert verdict(explain, [*STALLED, "20000 L1-dcache-load-misses"]) == "core"


def test_a_share_that_perf_rounded_to_0_is_evidence(explain):
    shares = ["TopdownL2 # 0.0 % tma_memory_bound", "# 75.0 % tma_core_bound"]
    assert "It waits for execution units, not for cache misses" in explain([*STALLED, *shares])


def test_a_configuration_can_move_the_limits_and_change_released_rules(explain, machine):
    config = machine.new_path("config.ini")
    config.write_text("[term stalled_backend_pct]\nformula = 80\n")
    assert verdict(explain, STALLED, "--config", config) == "ok"
    config.write_text("[term ipc_threshold]\nformula = 1.5\n[rule low_ipc]\nverdict = core\n")
    assert verdict(explain, STALLED, "--config", config) == "core"


def test_a_short_run_has_an_ipc_only_if_its_counts_are_exact(explain):
    text = explain(["3000000 cycles", "4200000 instructions"])
    assert "IPC 1.40" in text and "The counts are exact" in text
    for instructions in "4200000 instructions (50.00%)", "3 instructions":
        assert "IPC unknown" in explain(["3000000 cycles", instructions])


def test_the_words_fit_the_figures_and_describe_no_machine(explain):
    text = explain(["4000000000 cycles", "3990000000 instructions", "1 page-faults",
                    "700000000 branches", "1400000 branch-misses"])
    assert "IPC 0.99 (low)" in text and "retires 0.99 instructions" in text
    assert "1 page fault " in text
    assert "pages are o" not in text
    assert "code 100%, code 100%" not in text


def test_an_open_cause_gets_no_remedy_as_if_it_were_known(explain):
    slow = ["5000000000 cycles", "2000000000 instructions"]
    text = explain(slow)
    assert "What to try - Find the cause" in text and "If cache misses are the cause" in text
    assert "64-byte" not in text and "huge pages" not in text
    assert "hot data" not in explain([*slow, "1100000000 stalled-cycles-backend"])
    assert "unless different threads write" in explain([*slow, "40000000 LLC-load-misses"])


def test_an_ok_with_many_stalls_is_told_where_they_are(explain):
    shares = ["# 48.0 % tma_retiring", "# 45.0 % tma_backend_bound"]
    text = explain(shares)
    assert "Verdict ok" in text and "do less" not in text and "TopdownL2" in text
    text = explain([*shares, "# 30.0 % tma_memory_bound"])
    assert "30% of slots wait for loads and stores, and 15% for" in text and "Next" not in text


def test_a_users_own_tip_is_the_first_of_three(explain, machine):
    config = machine.new_path("config.ini")
    config.write_text("[advice ours]\nwithout = server\ntext = {phrase: misses}. Ask Ada.\n")
    counts = ["5000000000 cycles", "2000000000 instructions", "40000000 LLC-load-misses"]
    tips = json.loads(explain(counts, "--config", config, "--format", "json"))["advice"]
    assert len(tips) == 3
    assert tips[0] == "20 of every 1,000 instructions miss the last-level cache. Ask Ada."
