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
    def run(content, cpu=None, *options):
        named = ["--cpu", cpu, *options] if cpu else options
        page = json.loads(stalltop.output("explain", *named, "--format", "json", saved(content)))
        return {**page, **page["metrics"], "notes": "\n".join(page["notes"])}

    return run


@pytest.mark.parametrize("cpu, events", [
    (None, ["mem_load_l3_hit_retired.xsnp_fwd"]),
    ("skylake", ["mem_load_l3_hit_retired.xsnp_hitm", "mem_load_l3_miss_retired.remote_hitm"]),
    ("zen4", ["ls_dmnd_fills_from_sys.near_cache", "ls_dmnd_fills_from_sys.far_cache"])])
def test_loads_from_another_cores_cache_give_contention(explain, cpu, events):
    page = explain(report("6000000000 cycles", "720000000 instructions",
                          *(f"{28800000 // len(events)} {event}" for event in events)), cpu)
    assert (page["verdict"], page["c2c_mpki"]) == ("contention", approx(40))
    assert "false sharing" in str(page) and "stalltop stat -- a" in str(page)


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
    assert not re.search("cut short|incomplete|reports", page["notes"])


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
    page = explain(report("1000000000 cycles (25.00%)",
                          "2000000000 instructions # 2.00 insn per cycle (25.00%)",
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
    assert re.search("Not supported.*cache-misses", page["notes"])
    assert re.search("Not counted.*instructions", page["notes"])
    assert page["next_step"]["command"] == "perf stat -e cycles,instructions -- a"
    page = explain(report("<not counted> cycles", "<not counted> instructions"))
    assert page["next_step"]["command"] == "stalltop doctor"


def test_the_erratum_of_early_n2_is_corrected(explain):
    text = report("1000000000 cpu_cycles", "2000000000 armv8_pmuv3_0/stall_slot_frontend/",
                  "0 br_mis_pred")
    assert explain(text, "neoverse-n2")["frontend_pct"] == approx(40)
    assert explain(text, "neoverse-n2-r0p0")["frontend_pct"] == approx(20)


def output_of(command):
    """Returns what perf would print for that command, if every event counted the same."""
    groups = re.findall("'{(.*?)}'", command)
    events = re.findall(r"name=(\S+)/", command) + re.findall(r"\w+/.*?/|[^,]+", ",".join(groups))
    return report(*(f"100000000 {event}" for event in events))


def test_the_command_for_this_machine_needs_no_name(stalltop, explain):
    page = explain(output_of(stalltop.output("explain", "--command")))
    assert page["ipc"] == 1 and "stalltop." not in page["notes"]
    assert "--cpu" not in page["notes"] + str(page["next_step"])


@pytest.mark.parametrize("label, cpu, backend", [
    ("stalltop.zen4", None, 80), ("stalltop.zen4", "zen5", 60), ("stalltop.zen99", None, None),
    ("stalltop.amd.family_26.model_0x2.stepping_0", None, 60), ("stalltop.", None, None)])
def test_the_label_names_the_cpu_unless_the_user_does(explain, label, cpu, backend):
    page = explain(report(f"56 {label}:u", "1000000000 cycles:u", "4800000000 r100001ea0:u"), cpu)
    assert page["backend_pct"] == backend


@pytest.mark.parametrize("line", ["800000000 r2a4", "5000000 cache-misses",
                                  "4000000000 de_no_dispatch_per_slot.backend_stalls"])
def test_what_only_the_cpu_can_settle_needs_no_second_run(explain, line):
    step = explain(report("900000000 cycles", "300000000 instructions", line))["next_step"]
    assert step["command"] is None and "again with --cpu" in step["text"]


def test_a_product_name_stands_for_its_core(explain):
    text = report("1000000000 cycles", "4000000000 r3d", "20000000 r10")
    assert explain(text, "graviton4")["metrics"] == explain(text, "neoverse-v2")["metrics"]


def test_every_cpus_command_counts_only_events_that_are_used(stalltop, explain):
    with (DATA / "event-encodings.csv").open() as table:
        cpus = {row["cpu"] for row in csv.DictReader(table)}
    for cpu in cpus:
        text = output_of(stalltop.output("explain", "--cpu", cpu, "--command"))
        page = explain(text)
        assert page == explain(text, cpu), cpu
        assert page["ipc"] == 1, cpu
        assert "not used" not in page["notes"], cpu


@pytest.mark.parametrize("content, message", [
    ("", ":1: it is empty"),
    ("Dear all,\n3 files changed\n", ":2: found no counts"),
    (b"PERFILE2\0\0", ":1: binary"),
    (PLAIN.replace("342491938", "3424x1938"), ":11: this count is damaged"),
    (re.sub("ructions.*", "", sample("icelake-repeats.csv")), ":5: this count is damaged"),
    (report("15.7%  4.3%  14.3%  65.7%"), ":3: this row has no header"),
    ("1,,cycles,1,100.00,,\n" * 2049, ":2049: more than 2048 events"),
    (sample("icelake-repeats.csv").replace("438.80", "#N/A"), ":3: this count is damaged"),
], ids=range(8))
def test_a_bad_file_gets_its_line_and_cause_and_no_report(stalltop, saved, content, message):
    path = saved(content)
    result = stalltop.run("explain", path)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{path}{message}" in result.stderr


@pytest.mark.parametrize("content, note", [
    (PLAIN[:PLAIN.index("topdown-retiring")], "may have lost counts"),
    (sample("icelake-repeats.csv").split("ructions")[0], "Line 5 is cut short"),
    (sample("icelake-repeats.json")[:-20], "Line 7 is cut short"),
    ("".join(sample("icelake-intervals.csv").splitlines(True)[:9]), "last interval is incomplete"),
], ids=range(4))
def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(explain, content, note):
    page = explain(content)
    assert page["cycles"] > 0 and note in page["notes"]


def test_a_spreadsheets_semicolons_do_not_split_an_event(explain):
    text = sample("icelake-repeats.csv")
    saved_again, clean = explain(text.replace(",", ";"), "icelake"), explain(text, "icelake")
    assert (saved_again["metrics"], saved_again["notes"]) == (clean["metrics"], clean["notes"])


@pytest.mark.parametrize("line", ['" 3,000,000,000","","cycles","1,000,000","100.00"',
                                  "3.000.000.000;;cycles;1.000.000;100,00;;"])
def test_a_spreadsheet_may_group_the_digits(explain, line):
    assert explain(line + "\n")["cycles"] == 3e9


def test_endless_input_is_refused(stalltop):
    result = stalltop.run("explain", "-", under=["sh", "-c", 'yes | "$@"', "sh"])
    assert result.returncode == 1 and "32 MiB" in result.stderr


def test_an_unknown_cpu_gets_the_list(stalltop):
    result = stalltop.run("explain", "--cpu", "pentium", "--command")
    assert result.returncode == 2 and "neoverse-n2-r0p0" in result.stderr


# One made-up file for each way in which real pastes differ. perf 7.2 printed the two perf-7 files.

def level_1(page):
    return [page[f"{part}_pct"] for part in ("retiring", "bad_speculation", "frontend", "backend")]


DETAILED = {"l1d_miss_pct": 15, "llc_miss_pct": 50, "branch_miss_pct": 1, "backend_pct": 85}


@pytest.mark.parametrize("name, cpu, expected, words", [
    ("tma-lines.txt", None, {"verdict": "frontend", "retiring_pct": 12, "bad_speculation_pct": 4,
                             "frontend_pct": 75, "backend_pct": 9, "backend_basis": "slots"}, ""),
    ("topdown-table.txt", None, {"backend_pct": 83, "retiring_pct": 11, "cycles": None}, ""),
    ("no-cycles-or-instructions.txt", "icelake",
     {"backend_pct": 92, "llc_miss_pct": 50, "verdict": "likely_memory", "ipc": None,
      "llc_mpki": None, "cycles": None, "backend_cycles": None}, "LLC +- +50.0"),
    ("no-footer.txt", None, {"ipc": 1.5, "elapsed_s": None}, "elapsed time is unknown"),
    ("two-runs-no-header.txt", None, {"ipc": 0.4}, "has 2 reports"),
    ("interval-from-the-middle.txt", None, {"elapsed_s": 2, "switches_per_s": 5000}, ""),
    ("core-without-misses.txt", "generic", {"verdict": "likely_memory"}, "no count of last-level"),
    ("ok-but-stalled.txt", "generic", {"verdict": "likely_memory"}, "75% of"),
    ("misses-but-no-stall-event.txt", "icelake", {"verdict": "memory"}, "explain 96%"),
    ("dead-llc-events.txt", "sapphirerapids",
     {"verdict": "memory", "llc_mpki": None, "llc_misses": None, "dram_bound_pct": None}, "r412e"),
    ("starved-counter.csv", None, {"ipc": None, "verdict": None}, "implausible"),
    *(("detailed-events.txt", cpu, DETAILED, "")
      for cpu in (None, "skylake", "zen3", "generic", "neoverse-n2")),
    ("apple-pmu.txt", None, {"ipc": 2}, ""),
    *(("more-core-types.txt", cpu, {"ipc": 0.5}, "") for cpu in (None, "armv8-pmuv3", "generic")),
    ("new-perf-branch-rate.txt", None, {"branch_miss_pct": 4}, ""),
    ("old-task-clock.txt", None, {"cpu_s": 4}, ""),
    ("simpleperf.txt", None, {"cpu_s": 1.5, "elapsed_s": 3}, ""),
    ("perf-7.csv", None, {"elapsed_s": None, "cpu_s": 0.27811}, "stalltop stat"),
    ("perf-7-duration.csv", None, {"elapsed_s": None, "sys_s": None}, ""),
    ("short-run.txt", None, {"ipc": 1.4}, "counts are exact"),
])
def test_each_kind_of_paste_gives_its_figures(stalltop, explain, name, cpu, expected, words):
    page = explain(sample(name), cpu)
    assert {key: page[key] for key in expected} == approx(expected, rel=1e-3)
    if words:
        text = stalltop.output("explain", *(["--cpu", cpu] if cpu else []),
                               DATA / "perf-stat" / name)
        assert re.search(words, " ".join(text.split()))


def test_the_words_fit_the_file(stalltop):
    text = " ".join(stalltop.output("explain", DATA / "perf-stat/wording.txt").split())
    assert "IPC 0.99 (low)" in text
    assert not re.search(r"Huge pages are|\b1 instructions|100%|Not counted|added up", text)


@pytest.mark.parametrize("name", ["detailed-events.txt", "tma-lines.txt", "icelake.txt"])
@pytest.mark.parametrize("cpu", ["skylake", "zen4", "neoverse-v2", "alderlake-e"])
def test_naming_the_cpu_loses_no_figure(explain, name, cpu):
    def known(page):
        return {key for key, value in page["metrics"].items() if value is not None}

    assert known(explain(sample(name))) <= known(explain(sample(name), cpu))


SHARES = {"retiring": 10, "bad_speculation": 5, "frontend_bound": 15, "backend_bound": 70}


def each(form, separator="\n"):
    return separator.join(form.format(name=name, words=name.replace("_", " "), pct=float(pct),
                                      part=pct / 100) for name, pct in SHARES.items())


@pytest.mark.parametrize("text", [
    each("  1000 ex_ret_ops  #  {pct} %  {name}  (25.00%)"),
    each("  1000 stall_slot  #  {pct} percent of slots  {name}"),
    each("  1000 uops_issued.any  #  {part} {name}"),
    each("  1000 r1234  #  {pct}% {words}"),
    each("> {pct} %  tma_{name}").replace(".", ","),
    ",,,,TopdownL1\n" + each(",,,,,{pct},%  tma_{name}"),
    each("1000;;r1234;5000;100.00;{pct};%  tma_{name}"),
    each('{{"metric-value" : "{pct}", "metric-unit" : "%  tma_{name}"}}'),
    "{" + each('"%  tma_{name}" : "{pct}"', ", ") + "}",
    each("%  tma_{name}", ",") + ",\n" + each("{pct}", ",") + ",",
    "core,cpus," + each("{words}", ",") + "\nS0-C0,2," + each("{pct}", ","),
    "#  time  " + each("{words}", "  ") + "\n1.000100000 S0-D0-C1 2 " + each("{pct}%", " "),
], ids=range(12))
def test_printed_shares_are_read_in_every_layout(explain, text):
    assert level_1(explain(text)) == approx(list(SHARES.values()))


@pytest.mark.parametrize("memory, core", [
    ("tma_memory_bound", "tma_core_bound"), ("backend_bound_memory", "backend_bound_cpu"),
    ("backend_bound_by_memory", "backend_bound_by_cpu")])
@pytest.mark.parametrize("share, verdict", [(65, "memory"), (5, "core")])
def test_level_2_alone_splits_the_back_end(explain, memory, core, share, verdict):
    page = explain(report(f"# {share}.0 %  {memory}", f"# {70 - share}.0 %  {core}"))
    assert (page["verdict"], page["backend_pct"], page["memory_bound_pct"]) == (verdict, 70, share)
    assert page["next_step"] == {"text": None, "command": None}


def test_a_second_comment_does_not_rename_the_first(explain):
    page = explain(report("300 topdown-be-bound # 30.0% Backend Bound",
                          "100 topdown-mem-bound # 10.0% Memory Bound  # 20.0% Core Bound"))
    assert (page["memory_bound_pct"], page["core_bound_pct"]) == (10, 20)


def test_trimmed_cycles_are_estimated_from_the_printed_ipc(explain):
    page = explain(report("2000000000 instructions # 0.25 insn per cycle",
                          "40000000 LLC-load-misses"))
    assert (page["cycles"], page["quality"]["cycles"], page["verdict"]) == (
        8e9, "estimated", "memory")


def test_a_share_under_two_names_counts_once(explain):
    page = explain(report(each("# {pct} %  tma_{name}"), each("1000 r1234 # {pct}% {words}")))
    assert level_1(page) == list(SHARES.values()) and "add up" not in page["notes"]


def test_level_3_alone_shows_waits_for_memory(explain):
    page = explain(report("# 20.0 %  tma_l3_bound", "# 45.0 %  tma_dram_bound"))
    assert (page["verdict"], page["memory_stall_pct"]) == ("memory", 65)
    assert "tma_l3_bound 20%" in page["notes"]


def test_a_hybrids_shares_are_weighted_by_its_cycles(explain):
    page = explain(report("4000000000 cpu_core/cycles/ (75.00%)",
                          "4000000000 cycles [cpu_atom] (25.00%)",
                          "TopdownL1 (cpu_core) # 80.0 %  tma_backend_bound",
                          "TopdownL1 (cpu_atom) # 40.0 %  tma_backend_bound"))
    assert page["backend_pct"] == approx(70)


def test_the_shares_of_intervals_are_weighted_by_their_slots(explain):
    page = explain("1.000100000 9000000000 slots # 80.0 %  tma_backend_bound\n"
                   "2.000200000 1000000000 slots # 30.0 %  tma_backend_bound\n")
    assert page["backend_pct"] == approx(75)


def test_blank_cells_do_not_shift_the_others(explain):
    page = explain(report("       GHz       insn per cycle branch-misses of all branches",
                          "                           0.50                         2.00%"))
    assert (page["ghz"], page["ipc"], page["branch_miss_pct"]) == (None, 0.5, 2)


def test_shares_that_cannot_be_are_left_out(explain):
    page = explain(report("# 151.0 %  tma_retiring", "# 26.0 %  tma_frontend_bound"))
    assert (page["retiring_pct"], page["verdict"]) == (None, None)
    assert "add up to 177%" in page["notes"]


def test_stalls_of_0_are_no_all_clear(explain):
    page = explain(report("9000000000 cycles", "4000000000 instructions",
                          "0 stalled-cycles-backend # 0.00% backend cycles idle",
                          "0 LLC-load-misses # 0.00% of all LL-cache accesses"), "generic")
    assert (page["backend_pct"], page["llc_mpki"], page["llc_miss_pct"]) == (None, None, None)
    assert "stalled-cycles-backend, LLC-load-misses" in page["notes"]


def test_a_named_event_takes_terms(explain):
    event = "de_no_dispatch_per_slot.no_ops_from_frontend"
    page = explain(report("1000000000 cycles", f"3000000000 {event}",
                          f"400000000 cpu/{event},cmask=0x6/"), "zen4")
    assert (page["frontend_pct"], page["fetch_latency_pct"]) == approx((50, 40))


def test_the_cycles_of_an_uncore_pmu_are_not_the_programs(explain):
    page = explain(report("7000000000 arm_dsu_0/cycles/", "1000000000 new_pmu/cycles/",
                          "3000000000 new_pmu/instructions/"))
    assert page["ipc"] == 3


@pytest.mark.parametrize("text", [
    report("900000000 cycles", "450000000 instructions")
    + report("300000000 cycles", "450000000 instructions"),
    "900000000,,cycles,5,100.00,,\n450000000,,instructions,5,100.00,,\n"
    "300000000,,cycles,2,100.00,,\n450000000,,instructions,2,100.00,,\n",
    "1.000100000 900000000 cycles\n1.000100000 450000000 instructions\n"
    "0.500100000 300000000 cycles\n0.500100000 450000000 instructions\n",
    "   GHz   insn per cycle\n   3.0   0.50\n   3.0   1.50\n",
], ids=range(4))
def test_runs_are_told_apart_and_can_be_chosen(stalltop, saved, explain, text):
    assert [explain(text, None, "--report", n)["ipc"] for n in ("1", "2")] == [0.5, 1.5]
    assert "no report 3" in stalltop.run("explain", "--report", "3", saved(text)).stderr


def test_runs_that_could_be_groups_are_not_pooled_in_silence(explain):
    run = "900000000,,cycles,5,50.00,,\n450000000,,instructions,5,50.00,,\n"
    assert "If these are several runs" in explain(run + run)["notes"]
    assert "has 2 reports" in explain(run + "\n" + run)["notes"]


@pytest.mark.parametrize("lines, cpu, command", [
    (["# 70.0 %  backend_bound", "# 9.0 %  smt_contention"], None, "perf stat -M PipelineL1,"),
    (["# 70.0 %  tma_backend_bound"], "icelake", "perf stat -M TopdownL1,TopdownL2 -- a"),
    (["<not supported> LLC-loads"], None, 'eval "$(stalltop explain --command) -- a"'),
    (["300 msec task-clock", "9000 L1-dcache-loads"], None, "explain --command"),
    (["# 70.0 %  tma_backend_bound", "# 9.0 %  tma_fetch_latency"], None, "perf stat -d"),
    (["56 stalltop.zen3"], None, "stalltop profile -- a"),
    (["1000000000 ns duration_time", "9000 r129"], "zen3", "stalltop profile -- a"),
    ([], "zen3", "--cpu zen3 --command"),
    ([], None, "perf stat -d -- a"),
])
def test_the_next_command_suits_that_perf_and_cpu(explain, lines, cpu, command):
    page = explain(report("900000000 cycles", "300000000 instructions", *lines), cpu)
    assert command in page["next_step"]["command"]


def test_a_heading_with_shell_syntax_stays_out_of_the_command(explain):
    text = report("900000000 cycles", "300000000 instructions").replace("'a'", "'a; $(b)'")
    assert explain(text)["next_step"]["command"] == "perf stat -d -- PROGRAM"


@pytest.mark.parametrize("wrap", ["% \n> tma_", "%  tm=\na_"])
def test_a_comment_that_mail_has_wrapped_is_joined(explain, wrap):
    assert level_1(explain(sample("tma-lines.txt").replace("%  tma_", wrap))) == [12, 4, 75, 9]


def test_a_csv_metric_may_follow_a_running_time(explain):
    page = explain(",5000,100.00,,,,TopdownL1 (cpu_atom)\n,2500,50.00,,,24.0,%  tma_retiring\n")
    assert (page["retiring_pct"], page["quality"]["retiring_pct"]) == (24, "scaled")


def test_percentages_of_other_tools_are_no_report(explain):
    page = explain("99.0% org.example.Bench_1.run\n\n98.0% hot_loop\n\n" + sample("no-footer.txt"))
    assert page["ipc"] == 1.5 and "reports" not in page["notes"]


def test_labelled_lines_are_runs_of_their_own(explain):
    page = explain("old: 900 branch-misses # 9.00% of all branches\n"
                   "new: 100 branch-misses # 1.00% of all branches\n")
    assert page["branch_miss_pct"] == 9 and "2 reports" in page["notes"]


def test_misses_that_perf_hides_follow_from_their_rate(explain):
    page = explain(report("100000000 LLC-loads # 40.0 %  llc_miss_rate", "9000000000 cpu-cycles",
                          "2000000000 instructions"))
    assert (page["llc_mpki"], page["verdict"]) == (20, "memory")


def test_events_without_a_pmu_on_a_hybrid_keep_the_order_of_the_others(explain):
    page = explain(report(
        "1000000000 cpu_atom/cycles/ (10.00%)", "1000000000 cpu_core/cycles/ (90.00%)",
        "1000000000 cpu_atom/instructions/ (10.00%)", "1000000000 cpu_core/instructions/ (90.00%)",
        "90000000 LLC-load-misses (10.00%)", "10000000 LLC-load-misses (90.00%)"))
    assert page["llc_mpki"] == approx(18)


def test_generic_cache_events_that_equal_those_of_l1_show_an_arm(explain):
    page = explain(report("9000000000 cycles", "3000000000 instructions", "900 dTLB-load-misses",
                          "900000000 cache-references", "910000000 L1-dcache-loads",
                          "60000000 cache-misses", "61000000 L1-dcache-load-misses"))
    assert page["dtlb_mpki"] is None and "cache-misses" not in page["next_step"]["text"]


def test_zens_stalls_give_a_verdict_without_the_model(explain):
    slots = ["1000000000 cycles", "600000000 instructions",
             "4200000000 de_no_dispatch_per_slot.no_ops_from_frontend",
             "350000000 de_no_dispatch_per_slot.backend_stalls"]
    page = explain(report(*slots))
    assert (page["verdict"], page["quality"]["frontend_pct"]) == ("frontend", "estimated")
    page = explain(report(*slots, "# 4.0 %  backend_bound_memory", "# 2.0 %  backend_bound_cpu"))
    assert page["backend_pct"] == 6
    page = explain(report("1000000000 ls_not_halted_cyc", "700000000 ex_no_retire.not_complete",
                          "650000000 ex_no_retire.load_not_complete"))
    assert page["verdict"] == "memory"


@pytest.mark.parametrize("cpu", [None, "sapphirerapids"])
def test_a_dead_count_of_stalls_yields_to_a_live_one(explain, cpu):
    page = explain(report("1000000000 cycles", "1500000000 instructions", "6000000 cache-misses",
                          "0 cycle_activity.stalls_l3_miss",
                          "50000000 cycle_activity.stalls_l2_miss",
                          "150000000 memory_activity.stalls_l3_miss"), cpu)
    assert (page["dram_bound_pct"], page["memory_stall_pct"]) == approx((15, 15))
    assert "counts some stalls" in page["next_step"]["text"]


def test_an_events_name_wins_over_its_comment(explain):
    page = explain(report("900000000 LLC-load-misses # 90.00% of all L1-icache accesses"))
    assert (page["l1i_miss_pct"], page["llc_miss_pct"]) == (None, 90)


@pytest.mark.parametrize("lines, verdict", [
    (["# 35.0 %  tma_branch_mispredicts", "# 4.0 %  tma_memory_bound"], "branches"),
    (["# 5.0 %  tma_branch_mispredicts", "# 4.0 %  tma_memory_bound"], None),
    (["# 45.0 %  tma_memory_bound", "# 15.0 %  tma_retiring"], "memory"),
    (["# 65.0 %  tma_memory_bound"], "memory"),
    (["2000000000 cycles", "1000000000 instructions", "40000000 branch-load-misses",
      "200000000 branch-loads"], "branches"),
])
def test_one_large_cause_is_enough(explain, lines, verdict):
    assert explain(report(*lines))["verdict"] == verdict


@pytest.mark.parametrize("printed, noted", [("0.50", True), ("1.10", False)])
def test_an_ipc_that_is_not_perfs_is_noted(explain, printed, noted):
    page = explain(report("1000000000 cycles",
                          f"1104000000 instructions # {printed} insn per cycle"))
    assert (f"perf's own IPC is {printed}" in page["notes"]) == noted


def test_an_event_that_is_set_aside_has_its_reason(explain):
    counts = ["1000000000 cycles", "400000000 instructions", "800000000 stalled-cycles-frontend",
              "100000000 dTLB-loads", "90000 dTLB-load-misses"]
    notes = explain(report(*counts))["notes"]
    assert "stalled-cycles-frontend is not used: on Intel" in notes
    assert "dTLB-loads is not used: only on Intel" in notes
    assert "frontend is not used" not in explain(report(*counts), "generic")["notes"]
