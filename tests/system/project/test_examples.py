"""Runs the examples of the documentation, as it has them."""
import json
import os
import re
import shutil
import textwrap

import pytest

from harness import skip_or_fail
from harness.prometheus import promtool
from harness.stage import TOP

PAGES = [str(path.relative_to(TOP)) for pattern in ("*.md", "doc/*.md", "doc/*.in")
         for path in sorted(TOP.glob(pattern))]

# Each pattern is matched against "LANGUAGE: EXAMPLE".
NOT_RUN = {
    r"sh: (\./bootstrap|\.ci/run|\.ci/lint|make -C build)": "it builds or runs the tests",
    r"sh: (autoreconf|\./configure|make deb)": "it builds the program: see .ci/package",
    r"sh: (sudo make -C build bench|make fuzz)": "it takes many minutes",
    r"sh: sudo (?!make)": "it changes the machine",
    r"c: ": "it is a part of a program",
    r"python: @pytest.mark.rig": "it is a test for a rig",
    r"text: ": "it is a diagram or output",
}

# The tests may run as root, so a command has to be one of these, and to name no absolute path.
HARMLESS = re.compile(r"(?!.*[ =>]/)(stalltop|cc|\./matrix|kill \$!|ln -s|zstdcat)( |$)")

# For what only the reader's machine has.
STAND_INS = {
    r"\b(4021|PID)\b": "$busy",
    r"profile -p postgres": "profile -p sleep",
    r"\bCGROUP\b": ". -p $busy",
    r"\bCMD\b": "./benchmark",
    r"\bEVENT\b": "page-faults",
    r"\bFILE\b": "perf-stat.txt",
    r"--from 03:10": "--from $start",
    r"/var/lib/prometheus/node-exporter/": "./",
}

# `stalltop` gets options that shorten the run. They come last, so the example's own are read too.
PRELUDE = r"""
set -eEo pipefail
exec 2>&1
trap 'echo "failed: $BASH_COMMAND"' ERR
cd ~
start=$(date +%T)
./benchmark 300 &
busy=$!
stalltop() {
    echo "$ stalltop $*" >&2
    local options=() bounds=(-n 2 -d 0.1)
    while (($#)) && [[ $1 != -- ]]; do options+=("$1"); shift; done
    case "${options[*]}" in
    probe* | stat*" -p "* | profile*" -p "*) bounds=(-d 0.1) ;;
    diff*--fail-if*) # On a busy machine the same program may well be slower.
        command stalltop "${options[@]}" 2>verdict || grep "' holds$" verdict; return ;;
    record*) ;;
    [a-z]* | *--dump-config*) bounds=() ;;
    esac
    command stalltop "${options[@]}" "${bounds[@]}" "$@"
}
"""


def blocks_of(page):
    """Pairs of a language and a text, in the order of the page."""
    text = (TOP / page).read_text()
    if page.endswith(".in"):
        for block in re.findall(r"^\.EX\n(.*?)^\.EE", text, re.MULTILINE | re.DOTALL):
            block = block.replace(r"\-", "-").replace(r"\(aq", "'")
            yield "ini" if block[0] == "[" else "sh", block
        return
    pattern = r"^ *```(\w*)\n(?s:(.*?))^ *```|^\n((?: {4}.*\n)+)|`(stalltop (?:-|\w+ )[^`]+)`"
    for language, fenced, indented, inline in re.findall(pattern, text, re.MULTILINE):
        if language == "console":
            yield "sh", "\n".join(re.findall(r"^\$ (.*)", fenced, re.MULTILINE))
        elif fenced:
            yield language or "text", textwrap.dedent(fenced)
        else:
            yield "sh", textwrap.dedent(indented) or inline


def examples_of(page):
    """The same, with each command apart."""
    for language, text in blocks_of(page):
        parts = text.replace("\\\n", "").splitlines() if language == "sh" else [text]
        yield from ((language, part) for part in parts if part)


def excuses_for(language, text):
    return {pattern for pattern in NOT_RUN if re.match(pattern, f"{language}: {text}")}


def with_stand_ins(command):
    for pattern, stand_in in STAND_INS.items():
        command = re.sub(pattern, stand_in, command)
    return command


def can_run(language, text):
    if language == "sh":
        return HARMLESS.match(with_stand_ins(text))
    return language in ("ini", "promql")


def runnable(language, page):
    return [text for its, text in examples_of(page) if its == language and can_run(its, text)]


def pages_with(language):
    return [page for page in PAGES if runnable(language, page)]


def furnish(home):
    """Makes the files that the examples take for granted."""
    for folder in "bin", "doc":
        (home / folder).mkdir(parents=True)
    (home / "benchmark").write_text('#!/bin/sh\nexec sleep "${1:-0}"\n')
    (home / "benchmark").chmod(0o755)
    (home / ".tiptoprc").write_text('<tiptop><screen name="mine">'
                                    '<column header="CPU" format="%5.1f" expr="CPU_TOT"/>'
                                    '</screen></tiptop>')
    shutil.copy(TOP / "tests/data/perf-stat/icelake.txt", home / "perf-stat.txt")
    # A sixteenth of the matrix, which the tutorial sums some fifty times.
    program = (TOP / "doc/matrix.c").read_text()
    (home / "doc/matrix.c").write_text(program.replace("SIZE 8192", "SIZE 2048"))


def script_of(page):
    script = "\n".join(map(with_stand_ins, runnable("sh", page)))
    # The function of that name would be found first.
    script = script.replace("command -v stalltop", "type -P stalltop")
    return f"{PRELUDE}{script}\necho all ran"


@pytest.fixture(scope="module")
def shells(machine):
    """A shell for each page. They mostly wait, so all start at once."""
    started = {}
    for page in pages_with("sh"):
        home = machine.new_path("home")
        furnish(home)
        started[page] = machine.start(["bash", "-c", script_of(page)], env={
            "HOME": home, "PATH": f"{machine.stage}/bin:{os.environ['PATH']}"})
    yield started
    for shell in started.values():
        shell.stop()


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_commands_of_a_page_run_in_turn(machine, shells, page):
    for tool in {"cc", "jq", "zstdcat"} & set(script_of(page).split()):
        shutil.which(tool) or skip_or_fail(f"{tool} is not installed")
    output, seen = shells[page].output, ""
    # Each command prints a line, and so has the whole patience to itself.
    while not (end := re.search("^(all ran|failed: .*)$", seen, re.MULTILINE)):
        seen = machine.wait_for(lambda: output() != seen and output(), output)
    assert end[0] == "all ran", seen[-2000:]


@pytest.mark.parametrize("page", pages_with("ini"))
def test_the_ini_text_of_a_page_loads(stalltop, tmp_path, page):
    for number, text in enumerate(runnable("ini", page)):
        home = tmp_path / str(number)
        path = home / "stalltop" / ("cpus/example.ini" if "[cpu]" in text else "config.ini")
        path.parent.mkdir(parents=True)
        path.write_text(text)
        for command in "--list-columns", *re.findall(r"\[options (\w+)\]", text):
            result = stalltop.run(command, "--dump-config", env={"XDG_CONFIG_HOME": home})
            assert result.returncode == 0, result.stderr
            # A CPU's file is left out of a dump, with a note that shows that it was read.
            assert str(path) in result.stderr if "[cpu]" in text else result.stderr == ""


@pytest.mark.parametrize("page", pages_with("promql"))
def test_the_queries_of_a_page_parse(tmp_path, page):
    queries = "\n".join(runnable("promql", page)).split("\n\n")
    rules = [{"record": f"query{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


def test_each_example_runs_or_has_a_reason_and_each_reason_an_example():
    left = [example for page in PAGES for example in examples_of(page) if not can_run(*example)]
    assert [example for example in left if not excuses_for(*example)] == []
    assert set().union(*(excuses_for(*example) for example in left)) == set(NOT_RUN)
