"""The full screen on a recording. Its header is this machine's, and its samples are made up."""
import json
import random
import re

import pytest

START_S = 1772323200  # 2026-03-01 00:00:00 UTC
COUNT = 1200
PEAKS = {300: 1.0, 900: 2.0}  # Stalled CPUs, by sample.
UNCOUNTED = range(500, 750)
EXIT = 1000


def made_up_sample(number):
    cpu_seconds = 0.1 + number % 19 / 10
    task = {"pid": 4021, "start_ticks": 1, "uid": 4242, "user": "dba", "name": "postgres",
            "cgroup": "/db", "state": "R", "threads": 1, "ran": True, "exited": number == EXIT,
            "figures": {"cpu_seconds": cpu_seconds}}
    sample = {"time_ns": (START_S + 2 * number) * 10**9, "interval_ns": 2 * 10**9,
              "engine": "task", "cgroups": True, "cpu_count": 4, "process_count": 1,
              "busy_seconds": cpu_seconds, "tasks": [task] if number <= EXIT else []}
    if number not in UNCOUNTED:
        sample["stalled_cpus"] = PEAKS.get(number, 0)
    return sample


@pytest.fixture(scope="module")
def recording(machine):
    real, path = machine.new_path("real"), machine.new_path("made-up")
    machine.output([machine.program("stalltop"), "record", "-d", 0.1, "-n", 1, real])
    header, plan = machine.output(["zstd", "-dc", real]).splitlines()[:2]
    header = re.sub(r'"hostname": ?"[^"]*"', '"hostname":"db7"', header)
    samples = [json.dumps(made_up_sample(number)) for number in range(1, COUNT + 1)]
    path.write_text("\n".join([header, plan, *samples, ""]))
    return path


@pytest.fixture
def replay(screen, recording):
    def start(path=recording, env=None, **how):
        terminal = screen("replay", path, env={"TZ": "UTC", **(env or {})}, **how)
        terminal.wait_for("sample 1 of")
        return terminal

    return start


def arrives(terminal, number):
    return terminal.wait_for(f"sample {number} of")


def go_to(terminal, time):
    terminal.type(f"g{time}\r")


def test_it_opens_paused_and_steps_both_ways(replay):
    terminal = replay()
    assert terminal.lines()[0].split() == (
        f"REPLAY db7 2026-03-01 00:00:02 UTC sample 1 of {COUNT} paused".split())
    for keys, shown in [(",", "the first sample"), ("...,", "sample 3 of"),
                        ("}", f"sample {COUNT} of"), (".", "the last sample"),
                        ("{", "sample 1 of")]:
        terminal.type(keys)
        terminal.wait_for(shown)


def test_it_can_open_at_a_time(screen, recording):
    arrives(screen("replay", "--from", "+1m", recording), 31)


def test_playing_pauses_at_the_end(replay):
    terminal = replay()
    terminal.type("- ")
    terminal.wait_for("playing 0.5x")
    terminal.type(" },,,,,+++++++ ")
    terminal.wait_for(f"sample {COUNT} of {COUNT}  paused 64x")


def test_it_goes_to_a_time_or_says_why_not(replay):
    terminal = replay()
    for time, shown in [("0:10", "sample 300 of"), ("-30s", "sample 285 of"),
                        ("2026-03-01T01:20+01:00", "sample 600 of"),
                        ("+1d", "ends at 2026-03-01 00:40:00"), ("noon", "'noon' is not a time")]:
        go_to(terminal, time)
        terminal.wait_for(shown)


def test_the_worst_stalls_are_marked_in_ascii_and_reached_by_keys_and_clicks(replay):
    terminal = replay(env={"LANG": "C", "NO_COLOR": "1"})
    timeline = terminal.lines()[1]
    assert re.fullmatch(r"00:00:02 @_+=*!=*_+\.+_+#*!#*_+ 00:40:00", timeline)
    for key, number in [("]", 300), ("]", 900), ("[", 300)]:
        terminal.type(key)
        arrives(terminal, number)
    terminal.click(timeline.rindex("!"), 1)
    arrives(terminal, 900)
    terminal.click(timeline.rindex("_"), 1)
    arrives(terminal, COUNT)


def test_a_jump_or_a_step_back_shows_the_details_that_playing_would(replay):
    terminal = replay(size=(120, 40))
    terminal.press("Enter", *"." * 50)
    played = arrives(terminal, 51)
    assert len(set(re.findall("[▁-█]", played.split("The last 60 seconds")[1]))) > 5
    terminal.type(".")
    arrives(terminal, 52)
    terminal.type(",")
    terminal.wait_for(played)
    go_to(terminal, "00:33:30")
    terminal.wait_for("This process has exited")
    go_to(terminal, "00:01:42")
    terminal.wait_for(played)


def test_what_a_recording_cannot_give_is_said(replay):
    terminal = replay()
    for key, shown in [("d", "interval takes a live machine"), ("K", "counted takes a live"),
                       ("f", "functions takes a live"), ("2", "Threads were not recorded"),
                       ("4", "CPUs were not recorded"), ("3", "─db"), ("1", "postgres"),
                       ("i", "Not recorded in this sample: idle tasks"), ("c", "command lines")]:
        terminal.type(key)
        terminal.wait_for(shown)


def test_users_are_those_of_the_recorded_machine(replay):
    terminal = replay()
    terminal.type("udba\r")
    assert "postgres" in terminal.wait_for("user: dba")


def test_a_cut_is_reported(replay, recording, machine):
    cut = machine.new_path("cut")
    cut.write_bytes(recording.read_bytes()[:-20])
    replay(cut).wait_for("cut short")


def test_only_a_replay_offers_its_keys(replay, screen):
    for terminal, offered in [(replay(), True), (screen(), False)]:
        assert ("Space Play" in terminal.wait_for("F10 Quit")) == offered
        terminal.press("F1")
        assert ("Keys in a replay" in terminal.wait_for("Esc Close")) == offered


def test_the_details_keep_their_way_out_in_80_columns(replay):
    terminal = replay()
    terminal.press("Enter")
    assert ". Step" in terminal.wait_for("Esc Close")


def test_random_keys_and_clicks_never_crash_a_replay(replay):
    chance = random.Random(0)
    keys = [*",,..  +-{}[]g1234:5mhu/\\tci!dKfCFZSUkpwe", *"Up Down Left Right Tab F6".split(),
            *"Enter Enter Enter Escape Escape".split()]
    terminal = replay()
    for _ in range(20):
        terminal.press(*chance.choices(keys, k=20))
        width = chance.randint(1, 120)
        terminal.resize(width, chance.randint(3, 40))
        terminal.click(chance.randrange(width), 1)
        terminal.resize(120, 41)
        terminal.wait_until(lambda text: text.split("\n")[40], "the key bar")
    terminal.press("F10", "F10")
    assert terminal.wait_exit() == 0
