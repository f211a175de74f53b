"""stalltop simulate: Cachegrind's files, and commands run under it."""
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness.machine import skip_or_fail
from harness.program import Report
from harness.wait import wait_for
from harness.stage import TOP

DATA = TOP / "tests/data/cachegrind"
EVENTS = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim".split()

# Made up, so that each kind of cost has a function of its own.
SMALL = f"""\
desc: I1 cache:         32768 B, 64 B, 8-way associative
cmd: ./small one
events: {" ".join(EVENTS)}
fl=small.c
fn=near
1 1000 0 0 500 100
fn=far
2 10 . . 10 4 4
fn=branchy
3 50 0 0 0 0 0 0 0 0 40 10 10 5
fn=far
2 1
4 5 1 1
summary: 1066 1 1 510 104 4 0 0 0 40 10 10 5
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "counts.out"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path
    return save


@pytest.fixture
def scratch(tmp_path):
    """The environment of a run, which must leave its TMPDIR empty."""
    if not shutil.which("valgrind"):
        skip_or_fail("valgrind is not installed")
    folder = tmp_path / "100%p tmp"
    folder.mkdir()
    yield {"TMPDIR": folder}
    assert list(folder.iterdir()) == []


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    program = tmp_path_factory.mktemp("walk") / "walk"
    subprocess.run(["gcc", "-gdwarf-4", "-o", program, DATA / "walk.c"], check=True)
    return program


def read(stalltop, *args):
    return Report.parse(stalltop.output("simulate", "--format", "json", *args))


def names(report):
    return [function["name"] for function in report["functions"]]


def counts(entry):
    return [entry[event] for event in EVENTS]


def annotated(path):
    """What cg_annotate says: the totals, and the counts of each (file, function)."""
    text = subprocess.run(["cg_annotate", "--threshold=0", "--auto=no", "--show-percs=no", path],
                          capture_output=True, text=True, check=True, cwd="/proc").stdout
    totals, functions, file = None, {}, None
    for line in text.split("-- Function:file summary")[0].splitlines():
        if not (row := re.fullmatch(r"[< ]*((?:[\d,]+ +){13})(.*)", line)):
            continue
        numbers = [int(word.replace(",", "")) for word in row[1].split()]
        if row[2].startswith("PROGRAM TOTALS"):
            totals = numbers
        elif "File:function summary" in text and not line.startswith("<"):
            functions[file, row[2]] = numbers  # From 3.21, a file's functions come under it.
        else:
            file, name = row[2].split(":", 1)
            if name:
                functions[file, name] = numbers
    # Newer versions make up an empty function for each file.
    return totals, {place: numbers for place, numbers in functions.items() if any(numbers)}


@pytest.mark.parametrize("version", ["installed", "3.27"])
def test_totals_and_functions_equal_cg_annotates(stalltop, scratch, walk, tmp_path, version):
    path = DATA / f"walk-{version}.out"
    if version == "installed":
        path = tmp_path / "walk.out"
        subprocess.run(["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
                        f"--cachegrind-out-file={path}", walk], capture_output=True, check=True)
    totals, functions = annotated(path)
    report = read(stalltop, path)
    assert counts(report["totals"]) == totals
    assert {(f["file"], f["name"]): counts(f) for f in report["functions"]} == functions
    assert {"by_rows", "by_columns"} < set(names(report))


def test_misses_are_priced_and_ranked(stalltop, saved):
    report = read(stalltop, saved(SMALL))
    assert (report["origin"], report["simulated"]) == ("simulate", True)
    assert report["subject"] == "./small one"
    assert [(f["name"], f["estimated_cycles_lost"]) for f in report["functions"]] == [
        ("far", 1550), ("near", 1000), ("branchy", 300)]
    assert [(x["line"], x["Ir"]) for x in report["functions"][0]["lines"]] == [(2, 11), (4, 5)]
    assert report["metrics"] == pytest.approx({
        "l1i_miss_pct": 100 / 1066, "l1i_mpki": 1000 / 1066,
        "l1d_miss_pct": 10400 / 510, "l1d_mpki": 104000 / 1066,
        "llc_miss_pct": 500 / 105, "llc_mpki": 5000 / 1066,
        "branch_miss_pct": 30, "branch_mpki": 15000 / 1066,
        "estimated_cycles_lost": 2850, "estimated_cycles": 3916}, rel=1e-5)
    assert names(read(stalltop, "--costs", "1,0,9", "--top", 2, saved(SMALL))) == [
        "branchy", "near"]


def test_text_has_the_caches_and_totals_and_says_that_they_are_simulated(stalltop, saved):
    text = stalltop.output("simulate", "--top", 1, saved(SMALL))
    assert text.startswith("Simulated")
    assert "32768 B, 64 B, 8-way" in text and "far (small.c)" in text and "2 more" in text
    assert [re.search(rf"\b{event} +(\d+)", text)[1] for event in EVENTS] == SMALL.split()[-13:]
    assert max(map(len, text.splitlines())) <= 80


def test_events_that_were_not_simulated_are_null_rather_than_zero(stalltop, saved):
    report = read(stalltop, DATA / "walk-3.27-default.out")
    assert counts(report["totals"])[1:] == counts(report["functions"][0])[1:] == [None] * 12
    assert set(report["metrics"].values()) == set(report["caches"].values()) == {None}
    assert set(names(report)[:2]) == {"by_rows", "by_columns"}
    report = read(stalltop, saved("events: Ir Bc Bcm Bi Bim\nfl=a\nfn=f\n1 9 4 2\nsummary: 9 4 2"))
    assert report["metrics"]["estimated_cycles"] == 49
    assert report["costs"] == {"l1_miss": None, "ll_miss": None, "mispredict": 20}
    assert "--cache-sim=yes" in report["notes"][0]


def test_large_counts_stay_exact(stalltop, saved):
    count = 2**63 - 1
    report = read(stalltop, saved(f"events: Ir\nfl=a\nfn=f\n1 {count}\nsummary: {count}\n"))
    assert report["totals"]["Ir"] == report["functions"][0]["Ir"] == count


@pytest.mark.parametrize("text", [
    "\ufeff" + SMALL.replace("\n", "\r\n"), SMALL.rstrip(), SMALL.replace("\n", " \n\n  "),
    SMALL.replace("./small one", "./small\none"), SMALL.encode("utf-16")],
    ids=["windows", "unended", "pasted", "newline", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(stalltop, saved, text):
    assert read(stalltop, saved(text)) == read(stalltop, saved(SMALL))


def test_a_dash_is_standard_input(stalltop, saved):
    piped = ["sh", "-c", 'cat "$0" | "$@"', saved(SMALL)]
    text = stalltop.output("simulate", "-", under=piped)
    assert text == stalltop.output("simulate", saved(SMALL))


BAD_FILES = {
    "1: the file is empty": "",
    "13: truncated": SMALL[:SMALL.index("summary")],
    "14: truncated": SMALL[:SMALL.index("summary") + 4],
    "2: truncated": SMALL[:SMALL.index("events")],
    "13: truncated or damaged: the summary has 1066 for Ir": SMALL.replace("2 1\n", ""),
    "15: expected the end": SMALL + SMALL,
    "1: this is Callgrind's": "# callgrind format\nversion: 1\n",
    "2: this is Callgrind's": "version: 1\ncreator: callgrind-3.10.0\n",
    "3: this is Massif's": "desc: (none)\ncmd: ls\ntime_unit: i\n",
    "1: these are Valgrind's messages": "==12== Cachegrind, a cache profiler\n",
    "1: binary or compressed data": b"\x7fELF\0\0",
    "1: not Cachegrind's output: expected desc:, cmd: or events:, found '?[2J'": "\x1b[2J\n",
    "3: Cachegrind has no event 'Ge'": SMALL.replace("Bim", "Ge"),
    "3: a second column": SMALL.replace("Bim", "Ir"),
    "5: counts come before": SMALL.replace("fn=near\n", ""),
    "6: expected a whole number": SMALL.replace("1000", "1,000"),
    "6: differences": SMALL.replace("1000", "-1000"),
    "6: 2^63": SMALL.replace("1000", "9" * 30),
    "8: the total of Ir": SMALL.replace("1000", str(2**63 - 1)),
    "10: more counts": SMALL.replace("10 5\nfn", "10 5 0\nfn"),
    "1: the line is longer than 4 MiB": "x" * (5 << 20),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gets_its_name_line_and_cause_and_no_report(stalltop, saved, cause):
    result = stalltop.run("simulate", saved(BAD_FILES[cause]))
    assert (result.returncode, result.stdout) == (1, "")
    assert f"counts.out:{cause}" in result.stderr


def test_a_file_past_the_limits_is_refused(stalltop, saved):
    path = saved("events: Ir\nfl=a\n" + "".join(f"fn={n}\n1\n" for n in range(250001)))
    assert "more than 250000 functions" in stalltop.run("simulate", path).stderr
    os.truncate(path, 257 << 20)
    assert "larger than 256 MiB" in stalltop.run("simulate", path).stderr


@pytest.mark.parametrize("args, cause", [
    ([], "either a command"), (["a", "--", "true"], "either a command"),
    (["ls", "/"], "put -- before"), (["--costs", "1,2", "a"], "three whole numbers"),
    (["--costs", "1,2,3,4", "a"], "--costs"), (["--costs", "1,-2,3", "a"], "--costs")])
def test_bad_usage_is_explained(stalltop, args, cause):
    result = stalltop.run("simulate", *args)
    assert result.returncode == 2 and cause in result.stderr


def test_source_comes_only_from_small_regular_files_and_stays_text(stalltop, saved, tmp_path):
    for name in "plain", "huge":
        (tmp_path / name).write_bytes(b"\tx\t= 1; \x1b[2J\xff\r\n")
    os.truncate(tmp_path / "huge", 17 << 20)
    os.mkfifo(tmp_path / "pipe")
    files = [tmp_path / name for name in ("plain", "huge", "pipe", "missing", ".")]
    path = saved("events: Ir\n" + "".join(f"fl={file}\nfn=f\x1b[2J\n1 1\n9 1\n" for file in files)
                 + "summary: 10\n")
    sources = [(f["file"], line["source"]) for f in read(stalltop, path)["functions"]
               for line in f["lines"] if line["source"] is not None]
    assert sources == [(str(files[0]), "x = 1; ?[2J?")]
    text = stalltop.output("simulate", path)
    assert "\x1b" not in text and "changed since" not in text
    os.utime(path, (1000, 1000))
    assert "(plain, changed since the run)" in stalltop.output("simulate", path)


def test_a_commands_children_are_summed_down_to_the_source_line(stalltop, scratch, walk, tmp_path):
    result = stalltop.run("simulate", "--format", "json", "-o", tmp_path / "report", "--",
                          "sh", "-c", f"cd /; {walk}; {walk}; exit 0", env=scratch)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    report = Report.parse((tmp_path / "report").read_text())
    line = report["functions"][names(report).index("by_columns")]["lines"][0]
    assert line["source"] == "sum += matrix[row][column];"
    assert line["D1mr"] == pytest.approx(2 * 512 * 512, rel=0.01)
    assert "3 processes" in report["notes"][0]


def test_a_command_keeps_its_input_output_and_status(stalltop, scratch):
    result = stalltop.run("simulate", "--", "sh", "-c", 'read word; echo "got $word"; exit 7',
                          under=["sh", "-c", 'echo it | "$@"', "sh"], env=scratch)
    assert (result.returncode, result.stdout) == (7, "got it\n")
    assert result.stderr.startswith("Simulated")


def test_a_signal_reaches_the_command(stalltop, scratch, workloads, tmp_path):
    process = workloads.start(stalltop.path, "simulate", "-o", tmp_path / "report", "--", "sh",
                              "-c", "trap 'exit 9' TERM; echo ready; while :; do :; done",
                              env=scratch)
    wait_for(process.output, "the command to start")
    process.signal(signal.SIGTERM)
    assert process.wait() == 9
    assert "SHARE" in (tmp_path / "report").read_text()


def test_a_terminal_shows_that_it_is_running_and_ctrl_c_reports(scratch, screen):
    terminal = screen("simulate", "--top", 1, "--", "cat", size=(80, 60), env=scratch)
    terminal.wait_for("still simulating")
    terminal.press("C-c")
    assert terminal.wait_exit() == 128 + signal.SIGINT
    assert "SHARE" in terminal.text() and "==" not in terminal.text()


@pytest.mark.parametrize("command, env, status, cause", [
    ("no-such-program", {}, 127, "no-such-program: command not found"),
    ("true", {"VALGRIND_OPTS": "--LL=1,2,3"}, 1, "--LL=1,2,3"),
    ("true", {"PATH": "/nowhere"}, 1, "apt install valgrind")])
def test_a_run_that_fails_says_why(stalltop, scratch, command, env, status, cause):
    result = stalltop.run("simulate", "--", command, env={**scratch, **env})
    assert result.returncode == status
    assert cause in result.stderr and "SHARE" not in result.stderr
