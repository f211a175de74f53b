"""Names and arguments are chosen by whoever owns the process. They stay text in every format."""
import csv
import io
import os
import re
import unicodedata

import pytest

from harness import Workloads

PRINTABLE = ["a) R 1 (b", 'say "hi", ok', "back\\slash", "%s%n%d", "漢字テスト", "e\u0301e\u0301"]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1"]
CONTROLS = ["two\nlines", "re\rturn", "\x1b[2J\x1b]0;x\x07", "c1\u009b31m", "bidi\u202egpj", "\x7f"]
NOT_UTF8 = [b"\xff\xfe\x9b", b"cut\xe6\xbc", b"\xc0\xaf\xed\xa0\x80"]
NAMES = PRINTABLE + FORMULAS + CONTROLS + NOT_UTF8

with_and_without_arguments = pytest.mark.parametrize("column", ["name", "command"])


@pytest.fixture(scope="module")
def pids(machine):
    """The PID of a sleeping process for each name, which is also its last argument."""
    workloads = Workloads(machine)
    yield {name: workloads.tasks("idle", name).pid for name in NAMES}
    workloads.close()


@pytest.fixture
def only(pids):
    return "-i", "-p", ",".join(map(str, pids.values()))


def assert_inert(text):
    assert not [c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf")]


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) == "W" else 1
               for c in text)


@pytest.mark.parametrize("view", ["processes", "threads"])
def test_a_name_that_mimics_proc_stat_changes_no_figure(stalltop, workloads, view):
    process = workloads.burn("a) Z 1 (b", "c\n) Z 9 9 9")
    report = stalltop.report("--view", view, "-p", process.pid,
                             "--columns", "name,state,ppid,nice,cpu_pct")
    names = ["a) Z 1 (b", "c?) Z 9 9 9"]
    assert sorted(report.column("name")) == (names if view == "threads" else names[:1])
    for row in report["rows"]:
        assert (row["state"], row["ppid"], row["nice"]) == ("R", os.getpid(), os.nice(0))
        assert row["cpu_pct"] > 0


@with_and_without_arguments
def test_json_is_valid_inert_and_keeps_printable_names(stalltop, pids, only, column):
    options = (*only, "--columns", f"pid,cpu_pct,{column}")
    assert_inert(stalltop.batch(*options, "--format", "json").replace("\x7f", ""))
    report = stalltop.report(*options)
    assert sorted(report.column("pid")) == sorted(pids.values())
    assert set(report.column("cpu_pct")) == {0}
    for name in PRINTABLE:
        assert report.row(pid=pids[name])[column].endswith(name)
    for text in report.column(column):
        text.encode()  # Fails on a lone surrogate.


@with_and_without_arguments
def test_csv_has_a_line_for_each_row_and_no_formula(stalltop, pids, only, column):
    text = stalltop.batch(*only, "--format", "csv", "--columns", f"{column},pid")
    assert_inert(text.replace("\r\n", "\n"))
    assert text.count("\n") == 1 + len(NAMES)
    cells = {int(row["pid"]): row[column] for row in csv.DictReader(io.StringIO(text))}
    assert cells.keys() == set(pids.values())
    assert not [cell for cell in cells.values() if cell.startswith(tuple("=+-@"))]
    assert cells[pids['say "hi", ok']].endswith('say "hi", ok')


@with_and_without_arguments
@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_text_has_an_aligned_line_for_each_row(stalltop, pids, only, column, locale):
    text = stalltop.batch(*only, "--columns", f"{column},pid", env={"LC_ALL": locale})
    assert_inert(text)
    assert locale != "C" or text.isascii()
    rows = re.split(r"PID.*\n", text)[-1].strip("\n").split("\n")
    assert sorted(int(row.split()[-1]) for row in rows) == sorted(pids.values())
    assert len({width(row.rstrip()) for row in rows}) == 1, text
