"""stalltop explain. The samples are perf 6.1 in the x86 rig, so their ratios are known."""
import csv
import json
import re

import pytest
from pytest import approx

from harness import stage

DATA = stage.TOP / "tests/data"
PLAIN = (DATA / "perf-stat/icelake.txt").read_text()


def sample(name):
    return (DATA / "perf-stat" / name).read_text()


def report(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f" Performance counter stats for 'a':\n\n{body}\n 1.0 seconds time elapsed\n"


@pytest.fixture
def saved(machine):
    def save(content):
        path = machine.new_path("perf-stat")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def explain(stalltop, saved):
    def run(content, cpu=None):
        named = ["--cpu", cpu] if cpu else []
        page = json.loads(stalltop.output("explain", *named, "--format", "json", saved(content)))
        return {**page, **page["metrics"], "notes": "\n".join(page["notes"])}

    return run


@pytest.mark.parametrize("cpu", [None, "IceLake"])
def test_plain_perf_stat_gives_level_1(explain, cpu):
    page = explain(PLAIN, cpu)
    assert [page[f"{part}_pct"] for part in ("retiring", "bad_speculation", "frontend", "backend")
            ] == approx([8.1, 2.0, 10.0, 79.9], abs=0.06)
    assert [page[key] for key in ("elapsed_s", "cpu_s", "sys_s", "faults")] == approx(
        [0.47928, 0.45307, 0.068157, 56], rel=1e-4)
    assert page["verdict"] == "likely_memory"


@pytest.mark.parametrize("unit", ["CPUs utilized", " CPUs utilized "])
def test_cpus_utilized_in_json_gives_the_elapsed_time(explain, unit):
    line = {"counter-value": "500.000000", "unit": "msec", "event": "task-clock",
            "event-runtime": 500000000, "pcnt-running": 100.0, "metric-value": 0.25,
            "metric-unit": unit}
    assert explain(json.dumps(line) + "\n")["elapsed_s"] == approx(2)


@pytest.mark.parametrize("name, cycles, instructions", [
    ("icelake-repeats.csv", 1316122197, 329233336),
    ("icelake-repeats.json", 1322288298, 330786682),
    ("icelake-intervals.csv", 1292690607, 323363018),
    ("icelake-summary.txt", 1320824043, 330483864),
    ("icelake-cores.txt", 1370249646 + 8229945, 366844074 + 9866959),
    ("icelake-cgroups.txt", 1993563957, 887203688),
    ("icelake-cgroups.csv", 2212458618, 1049674654),
    ("hybrid-cpus.txt", 2044713867 + 1070249028, 878086372 + 2601307285),
])
def test_each_layout_adds_up_once(explain, name, cycles, instructions):
    page = explain(sample(name))
    assert (page["cycles"], page["instructions"]) == approx((cycles, instructions), abs=2)


def test_cgroups_side_by_side_add_up_in_any_order(explain):
    counts = {"b/x": 1, "b": 20, "b.slice": 300, "/a": 4000, "a/y/z": 50000}
    lines = [f"{count}000000,,{event},{cgroup},1000000000,100.00,,\n"
             for event in ("cycles", "instructions") for cgroup, count in counts.items()]
    page = explain("".join(lines) + "7000000,,cycles,other,1000000000,100.00,,\n")
    assert page["cycles"] == 4320e6
    assert "the cgroup b and 2 more" in page["notes"] and "other events" in page["notes"]


@pytest.mark.parametrize("name, pattern", [
    ("icelake-intervals-cpus.txt", r"(\d+) +cycles"),
    ("icelake-intervals-cpus.json", r'"(\d+)\.0+", "unit" : "", "event" : "cycles"'),
])
def test_whole_cpus_add_up_but_their_clocks_are_no_cpu_time(explain, name, pattern):
    page = explain(sample(name))
    assert page["cycles"] == sum(map(int, re.findall(pattern, sample(name))))
    assert page["cpu_pct"] is None


def test_the_scaling_of_a_hybrid_is_undone(explain):
    # The rig's P-core runs at 3 GHz and its E-core at 2, here for 0.3808 and 0.4298 s.
    page = explain(sample("hybrid.csv"), "alderlake-e")
    assert page["cycles"] == approx(3 * 380821632 + 2 * 429793738, rel=0.002)


def localized(mark, decimal=".", pattern=r"(?<=\d)(?=(\d{3})+$)"):
    text = re.sub(r"(?<=\d)\.(?=\d)", decimal, PLAIN)
    return re.sub(r"(?m)(?<= )\d{4,}(?=  )", lambda n: re.sub(pattern, mark, n[0]), text)


@pytest.mark.parametrize("text", [
    localized(","), localized(".", ","), localized("\u202f", ","), localized(" ", ","),
    localized("\u2019"), localized("'"), localized(",", pattern=r"(?<=\d)(?=(\d\d)*\d{3}$)"),
    localized("\xa0", ",").encode("latin-1"), PLAIN.encode("utf-16"), PLAIN.upper(),
    "\ufeff" + PLAIN.replace("\n", "\r\n"), re.sub(" +", " ", PLAIN), PLAIN.replace(" ", "\xa0"),
    re.sub("(?m)^", "> > ", PLAIN), re.sub("(?m)^", "12:00:01 web-1: ", PLAIN),
    f"Hi,\n$ perf stat ./a\n900000000 cycles\n```\n{PLAIN}```\n5 instructions follow\n",
], ids=range(16))
def test_locales_and_pasting_change_nothing(explain, text):
    assert explain(text, "icelake")["metrics"] == explain(PLAIN, "icelake")["metrics"]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ":", "::"])
@pytest.mark.parametrize("decimal", ".,")
def test_any_separator_goes_with_either_decimal_mark(explain, separator, decimal):
    rows = ["500.25~msec~task-clock:u~0.50%~500250000~100.00~~",
            "1000000000~~cycles:u~0.50%~250000000~50.00~~",
            "4800000000~~cpu/event=0x1a0,umask=0x1e/u~1.25%~250000000~50.00~~"]
    page = explain("\n".join(rows).replace(".", decimal).replace("~", separator), "zen4")
    assert (page["cpu_s"], page["backend_pct"], page["measured_pct"]) == approx(
        (0.50025, 80, 50), rel=1e-3)
    assert page["kernel_mode"] is False


@pytest.mark.parametrize("shares", [("60.00", "40.00"), ("50.00", "50.00")])
@pytest.mark.parametrize("order", [1, -1])
def test_an_event_is_set_against_the_cycles_of_its_own_group(explain, shares, order):
    groups = (["1000000000 CPU_CLK_UNHALTED.THREAD", "500000000 inst_retired.any",
               "700000000 r1a2"][::order],
              ["2000000000 cpu-cycles", "800000000 cpu/event=0x9c,umask=1/"][::order])
    page = explain(report(*(f"{line}   ({share}%)" for group, share in zip(groups, shares)
                            for line in group)), "skylake")
    assert (page["ipc"], page["backend_pct"], page["frontend_pct"]) == approx((0.5, 70, 10))


def test_ipc_comes_from_every_group_that_has_both_counts(explain):
    page = explain(report("1000000000 cycles (25.00%)", "2000000000 instructions (25.00%)",
                          "1000000000 cycles (75.00%)", "400000000 instructions (75.00%)"))
    assert page["ipc"] == approx(0.8)


def test_a_share_on_a_later_line_of_comment_counts(explain):
    page = explain(report("900000000 cycles  (80.00%)", "900000000 instructions # 1.00 insn",
                          "      # 0.50 stalled cycles per insn  (40.00%)", "300 msec task-clock"))
    assert page["measured_pct"] == approx(40)


@pytest.mark.parametrize("cpu, llc, l1d", [(None, None, None), ("skylake", 20, None),
                                           ("zen4", None, None), ("neoverse-n1", None, 20)])
def test_cache_misses_are_last_level_only_where_they_are(explain, cpu, llc, l1d):
    page = explain(report("900000000 cycles", "100000000 instructions", "2000000 cache-misses",
                          "800000000 r1234"), cpu)
    assert (page["llc_mpki"], page["l1d_mpki"]) == (llc, l1d)
    assert "r1234" in page["notes"]


def test_user_and_kernel_counts_make_no_ratio(explain):
    page = explain(report("900000000 cycles:u", "100000000 instructions:k", "0 cs:u"))
    assert (page["ipc"], page["switches"], page["cycles"]) == (None, None, 900000000)


def test_absent_events_are_named_with_their_reason(explain):
    page = explain(report("900000000 cycles", "<not counted> instructions (0.00%)",
                          "<not supported> cache-misses"), "skylake")
    assert (page["ipc"], page["quality"]["ipc"]) == (None, "not_scheduled")
    assert re.search("Not supported.*LONGEST_LAT_CACHE.MISS", page["notes"])
    assert re.search("Missing.*RESOURCE_STALLS.ANY", page["notes"])


def test_the_erratum_of_early_n2_is_corrected(explain):
    text = report("1000000000 cpu_cycles", "2000000000 armv8_pmuv3_0/stall_slot_frontend/",
                  "0 br_mis_pred")
    assert explain(text, "neoverse-n2")["frontend_pct"] == approx(40)
    assert explain(text, "neoverse-n2-r0p0")["frontend_pct"] == approx(20)


def test_every_cpus_command_leaves_no_event_missing(stalltop, explain):
    with (DATA / "event-encodings.csv").open() as table:
        cpus = {row["cpu"] for row in csv.DictReader(table)}
    for cpu in cpus:
        groups = re.findall("'{(.*?)}'", stalltop.output("explain", "--cpu", cpu, "--command"))
        events = re.findall(r"\w+/.*?/|[^,]+", ",".join(groups))
        page = explain(report(*(f"100000000 {event}" for event in events)), cpu)
        assert page["ipc"] == 1, cpu
        assert not re.search("Missing|not used", page["notes"]), cpu


@pytest.mark.parametrize("content, message", [
    ("", ":1: it is empty"),
    ("Dear all,\n3 files changed\n", ":2: found no counts"),
    (b"PERFILE2\0\0", ":1: binary"),
    (PLAIN[:PLAIN.index("topdown-retiring")], ":15: truncated"),
    (PLAIN.replace("342491938", "3424x1938"), ":11: this count is damaged"),
    (sample("icelake-repeats.csv").split("ructions")[0], ":5: truncated"),
    (sample("icelake-repeats.json")[:-20], ":7: truncated"),
    ("".join(sample("icelake-intervals.csv").splitlines(True)[:9]), ":9: truncated"),
    ("1,,cycles,1,100.00,,\n" * 2049, ":2049: more than 2048 events"),
    (sample("icelake-repeats.csv").replace("438.80", "#N/A"), ":3: this count is damaged"),
], ids=range(10))
def test_a_bad_file_gets_its_line_and_cause_and_no_report(stalltop, saved, content, message):
    path = saved(content)
    result = stalltop.run("explain", path)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{path}{message}" in result.stderr


def test_a_spreadsheets_semicolons_do_not_split_an_event(explain):
    text = sample("icelake-repeats.csv")
    saved_again, clean = explain(text.replace(",", ";"), "icelake"), explain(text, "icelake")
    assert (saved_again["metrics"], saved_again["notes"]) == (clean["metrics"], clean["notes"])


def test_endless_input_is_refused(stalltop):
    result = stalltop.run("explain", "-", under=["sh", "-c", 'yes | "$@"', "sh"])
    assert result.returncode == 1 and "32 MiB" in result.stderr


def test_an_unknown_cpu_gets_the_list(stalltop):
    result = stalltop.run("explain", "--cpu", "pentium", "--command")
    assert result.returncode == 2 and "neoverse-n2-r0p0" in result.stderr
