"""stalltop diff, on a stored report of schema 1 and on changed copies of it."""
import json
import statistics

import pytest
from pytest import approx

from harness.stage import TOP

STORED = TOP / "tests/data/stat-schema-1.json"


@pytest.fixture
def save(tmp_path):
    def saved(times=(1,), metrics=(), **changes):
        report = {**json.loads(STORED.read_text()), "spread": {}, **changes}
        report["metrics"].update(metrics, elapsed_s=statistics.mean(times))
        if len(times) > 1:
            report["spread"] = {"elapsed_s": {"mean": statistics.mean(times), "n": len(times),
                                              "stddev": statistics.stdev(times)}}
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        path.write_text(json.dumps(report, indent=1))
        return path

    return saved


def diff(stalltop, *args, **how):
    return json.loads(stalltop.output("diff", "--format", "json", *args, **how))


def test_a_report_of_schema_1_still_compares_with_a_new_one(stalltop, tmp_path):
    stalltop.output("stat", "-r", 2, "--format", "json", "-o", tmp_path / "new", "--", "true")
    stored, new = json.loads(STORED.read_text()), json.loads((tmp_path / "new").read_text())
    assert set(stored) <= set(new) and set(stored["metrics"]) <= set(new["metrics"])
    result = diff(stalltop, STORED, tmp_path / "new")
    assert result["metrics"]["elapsed_s"]["before"] == stored["metrics"]["elapsed_s"]
    assert result["better"] == "after"


def test_text_has_both_verdicts_and_limits(stalltop, save):
    held = save(verdict="false_sharing", quality={"verdict": "estimated"}, limited_by="quota")
    text = stalltop.output("diff", held, save(verdict="ok", quality={}, limited_by=None))
    assert "~false_sharing before, ok after" in text and "quota before, none after" in text
    assert "unknown before, quota after" in stalltop.output("diff", STORED, held)


# With one and two degrees of freedom, Student's distribution has a closed form. The last case is
# the tables' t = 2.306 for eight.
@pytest.mark.parametrize("before, after, p_value, better", [
    ([1, 3], [3, 3], 0.5, "neither"),
    ([1, 3], [11, 13], 1 - (50 / 52) ** 0.5, "before"),
    ([2, 2], [1, 1], 0, "after"),
    ([1, 2, 3, 4, 5], [3.306 + i for i in range(5)], 0.0500001, "neither"),
])
def test_noise_is_judged_by_welchs_test(stalltop, save, before, after, p_value, better):
    result = diff(stalltop, save(before), save(after))
    assert result["metrics"]["elapsed_s"]["p_value"] == approx(p_value, abs=1e-5)
    assert result["better"] == better


def test_time_decides_though_instructions_rise_and_single_runs_have_unknown_noise(stalltop, save):
    files = save([2], {"instructions": 100}), save([1], {"instructions": 150})
    result = diff(stalltop, *files)
    assert (result["better"], result["metrics"]["instructions"]["change_pct"]) == ("after", 50)
    assert result["metrics"]["elapsed_s"]["beyond_noise"] is None
    text = stalltop.output("diff", *files)
    assert "elapsed_s 2 1 -50.0% unknown" in " ".join(text.split())


@pytest.mark.parametrize("flaw", ["failed", "attached"])
def test_a_time_that_means_nothing_decides_nothing(stalltop, save, flaw):
    assert diff(stalltop, save([2]), save([1], **{flaw: True}))["better"] is None


def test_another_machine_mode_or_command_gets_an_inert_warning(stalltop, save):
    assert diff(stalltop, save(), save())["warnings"] == []
    other = save(machine={"cpu": "Z80"}, counters="proc", subject="x\x1b[2J")
    text = stalltop.output("diff", save(), other)
    for part in ("The CPU differs", "kind of counters differs", "command differs"):
        assert part in text
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("formula, status, message", [
    ("change.elapsed_s > 5", 1, "holds"), ("change.elapsed_s > 15", 0, ""),
    ("after.elapsed_s - BEFORE.elapsed_s > 0.9", 1, "holds"),
    ("after.ipc < 1", 1, "cannot be decided: after.ipc is absent"),
    ("p.elapsed_s < 0.05", 1, "cannot be decided"),
    ("change.elapsed > 5", 2, "change.elapsed_s"), ("1 +", 2, "--fail-if"),
])
def test_fail_if_passes_only_when_its_formula_is_false(stalltop, save, formula, status, message):
    result = stalltop.run("diff", "--fail-if", formula, save([10]), save([11]))
    assert result.returncode == status and message in result.stderr


def test_a_run_that_crashed_early_does_not_pass_the_guard(stalltop, save):
    result = stalltop.run("diff", "--fail-if", "change.elapsed_s > 5", save([10]),
                          save([1], failed=True))
    assert result.returncode == 1 and "a run failed" in result.stderr


def test_simulations_are_decided_by_estimated_cycles(stalltop, save, tmp_path):
    for name, instructions, misses in ("a", 1000, 100), ("b", 1500, 10):
        counts = f"{instructions} 0 0 200 {misses} {misses} 0 0 0 0 0 0 0"
        (tmp_path / "out").write_text(
            "cmd: x\nevents: Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim\n"
            f"fl=x.c\nfn=walk\n1 {counts}\nsummary: {counts}\n")
        stalltop.output("simulate", "--format", "json", "-o", tmp_path / name, tmp_path / "out")
    result = diff(stalltop, tmp_path / "a", tmp_path / "b")
    assert (result["better"], result["decided_by"]) == ("after", "estimated_cycles")
    assert result["metrics"]["Ir"]["change_pct"] == 50
    assert [(f["name"], f["change_pct"]) for f in result["functions"]] == [("walk", -90)]
    mixed = stalltop.run("diff", tmp_path / "a", save())
    assert mixed.returncode == 1 and "cannot be compared" in mixed.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_from_windows_is_read_from_standard_input(stalltop, save, encoding):
    path = save([3])
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    result = diff(stalltop, "-", save([6]), under=["sh", "-c", f'"$@" <{path}', "sh"])
    assert result["metrics"]["elapsed_s"]["change_pct"] == 100


HEAD = '{"schema": 1, "origin": "stat",\n'


@pytest.mark.parametrize("text, cause", [
    ("", ":1: the file is empty"), ("\nSubject  x\n", ":2: not a JSON report"),
    (HEAD + '"metrics": {"ipc', ":2: the file is truncated"), (HEAD + "\n]}", ":3: bad JSON"),
    ("{}\n{}\n", ":2: more follows"), ('{"a": 1}', ':1: "schema" is missing'),
    ('{\n"schema": 2}', ':2: "schema" is newer'), ('{"schema": 1, "rows": []}', ':1: "origin"'),
    (HEAD + '"metrics": []}', ':2: "metrics"'),
    (HEAD + '"metrics": {\n"ipc": NaN}}', ':3: "ipc" is not a number'),
    (HEAD + '"metrics": {"a": 1}, "spread": {"a": 2}}', ':2: "a" has a spread'),
    (HEAD + '"metrics": ' + json.dumps(dict.fromkeys(range(513))) + "}", ":2: more than 512"),
    ('{"a":' * 1000, ":1: the JSON is nested more than 32"),
    (None, ":1: the file is larger than the limit of 32 MiB"),
], ids=range(14))
def test_a_bad_file_gets_its_name_line_and_cause(stalltop, tmp_path, text, cause):
    (tmp_path / "bad").write_text("{" + " " * 2**25 if text is None else text)
    result = stalltop.run("diff", STORED, tmp_path / "bad")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{tmp_path}/bad{cause}" in result.stderr


@pytest.mark.parametrize("args", [[], ["a"], ["a", "b", "c"], ["-", "-"]])
def test_it_takes_two_reports(stalltop, args):
    assert stalltop.run("diff", *args).returncode == 2
