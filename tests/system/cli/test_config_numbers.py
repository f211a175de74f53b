"""Numbers with a comma, wherever they can be typed."""
import json
import os

import pytest

FIX = "'1,000' is ambiguous: write 1000 or 1.000"
ONCE = ("-b", "-n", 1)


@pytest.mark.parametrize("args, words", [
    ((*ONCE, "-d", "1,000"), FIX),
    (("--format", "tiptop", "-n", 1, "-d", "1,000"), FIX),
    ((*ONCE, "--cpu-min", "1,000"), FIX),
    (("stat", "-p", 1, "-d", "1,000"), FIX),
    (("record", "-n", 1, "--max-size", "1,000M", "/no/such/file"), FIX),
    (("record", "--max-size", "1,000,000", "/no/such/file"), "without separators of thousands"),
    ((*ONCE, "--top", "1,000"), "without a comma"),
])
def test_a_comma_that_may_separate_thousands_is_refused(stalltop, args, words):
    result = stalltop.run(*args)
    assert result.returncode != 0 and words in result.stderr


@pytest.mark.parametrize("text, words", [
    ("[options]\ndelay = 1,000\n", f"delay: {FIX}"),
    ("[column capped]\nformula = min(cpu_pct, 1,000)\n", "'1,000' is ambiguous"),
])
def test_such_a_comma_in_a_file_is_refused_with_its_line(stalltop, tmp_path, text, words):
    (tmp_path / "own.ini").write_text(text)
    result = stalltop.run(*ONCE, "--config", tmp_path / "own.ini")
    assert result.returncode == 2 and "own.ini:2: " in result.stderr and words in result.stderr


@pytest.mark.parametrize("typed, seconds", [("0,5", "0.50"), ("0,500", "0.50"), ("1,5", "1.50")])
def test_a_decimal_comma_is_read(stalltop, typed, seconds):
    assert f"delay: {seconds} " in stalltop.output("--format", "tiptop", "-n", 1, "-d", typed)


def test_the_start_of_a_replay_takes_a_decimal_comma_only(stalltop, tmp_path):
    stalltop.output("record", "-n", 3, "-d", 0.1, "-p", os.getpid(), tmp_path / "recording")
    replay = ("replay", "--format", "json", "-n", 1, tmp_path / "recording", "--from")
    assert FIX in stalltop.run(*replay, "+1,000s").stderr
    assert (json.loads(stalltop.output(*replay, "+0,15s"))["time"]
            == json.loads(stalltop.output(*replay, "+0.15s"))["time"])


def test_the_prompt_for_the_interval_refuses_such_a_comma(screen):
    shown = screen("-d", 0.2)
    shown.wait_for("PID")
    shown.type("d1,000\r")
    shown.wait_for(FIX)
