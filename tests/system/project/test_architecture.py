"""Holds the folders of src/ to the table in doc/architecture.md."""
import collections
import functools
import graphlib
import os
import re
import subprocess

from harness import skip_or_fail
from harness.stage import STALLTOP, TOP

SOURCES = sorted((TOP / "src").rglob("*.[ch]"))
PRINTS_OR_EXITS = {"stderr", "exit", "_exit", "_Exit", "abort", "perror", "printf",
                   "__printf_chk", "puts", "putchar", "err", "errx", "warn", "warnx", "error"}
# Each is explained under the table.
MAY_EXIT = {"src/base/memory.c", "src/base/child.c", "src/symbols/subprocess.c"}
# Exported so that tests can call them.
FOR_TESTS = {"catalog_load_files"}


def name_of(path):
    return str(path.relative_to(TOP))


@functools.cache
def folder_of(path):
    return path.relative_to(TOP / "src").parts[0]


@functools.cache
def table():
    text = (TOP / "doc/architecture.md").read_text()
    rows = dict(re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", text, re.MULTILINE))
    return {folder: set(rows) - {folder} if cell.strip() == "all" else set(re.findall(r"\w+", cell))
            for folder, cell in rows.items()}


@functools.cache
def within_reach(folder):
    return {folder}.union(*map(within_reach, table()[folder]))


@functools.cache
def symbols(*options):
    """For each source that this build compiled, the names that nm lists."""
    objects = {str((STALLTOP.parent / name_of(source)).with_suffix(".o")): source
               for source in SOURCES if source.suffixes == [".c"]}
    built = list(filter(os.path.exists, objects))
    if not built:
        skip_or_fail("the program's objects are not beside it")
    listing = subprocess.check_output(["nm", "-gPA", *options, *built], text=True)
    found = collections.defaultdict(set)
    for path, name in re.findall(r"^(.*): (\S+)", listing, re.MULTILINE):
        found[objects[path]].add(name)
    assert set(map(folder_of, found)) == set(table())
    return found


def used():
    return symbols("--undefined-only")


@functools.cache
def homes():
    return {name: folder_of(source)
            for source, names in symbols("--defined-only").items() for name in names}


@functools.cache
def included(path):
    """The project's headers that a file includes, directly or not."""
    names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
    places = [(base / name).resolve() for name in names for base in (path.parent, TOP / "include")]
    direct = {place for place in places if place.exists()}
    return direct.union(*map(included, direct))


@functools.cache
def owners(header):
    """A public header belongs to the folders that define its functions."""
    if header.is_relative_to(TOP / "src"):
        return {folder_of(header)}
    names = re.findall(r"^\w[^(\n]*?(\w+)\(", header.read_text(), re.MULTILINE)
    return {homes()[name] for name in names if name in homes()}


def test_the_table_has_every_folder_and_no_cycle():
    assert set(table()) == set(map(folder_of, SOURCES))
    graphlib.TopologicalSorter(table()).prepare()


def test_a_folder_includes_only_what_it_may_use():
    wrong = [f"{name_of(source)} includes {name_of(header)}"
             for source in SOURCES for header in included(source)
             if owners(header) - within_reach(folder_of(source))]
    assert not wrong, "\n".join(wrong)


def test_a_folder_links_only_to_what_it_may_use():
    wrong = [f"{name_of(source)} uses {name} of {homes()[name]}"
             for source, names in used().items() for name in names & homes().keys()
             if homes()[name] not in within_reach(folder_of(source))]
    assert not wrong, "\n".join(wrong)


def test_the_table_allows_nothing_that_goes_unused():
    uses = {(folder_of(source), owner) for source in SOURCES
            for header in included(source) for owner in owners(header)}
    assert {(folder, other) for folder in table() for other in table()[folder]
            if folder != "cli"} - uses == set()


def test_curses_is_in_the_tui_alone():
    curses = re.compile(r"^#include <(\w+/)?(n?curses|term)\.h>", re.MULTILINE)
    headers = {path for path in [*SOURCES, *(TOP / "include").rglob("*.h")]
               if curses.search(path.read_text())}
    assert {folder_of(path) for path in SOURCES if headers & {path, *included(path)}} == {"tui"}


def test_only_the_cli_prints_or_exits():
    outside = {name_of(source): names & PRINTS_OR_EXITS for source, names in used().items()
               if folder_of(source) != "cli" and names & PRINTS_OR_EXITS}
    assert set(outside) == MAY_EXIT, outside


def test_no_function_is_left_that_nothing_calls():
    """One that only its own file calls is static, and the compiler watches those."""
    linked = set().union(*used().values())
    defined = {name for name in homes() if name.isidentifier() and not name.startswith("__")}
    assert defined - linked == {"main", *FOR_TESTS}


def test_no_source_file_is_over_600_lines():
    assert [name_of(path) for path in SOURCES if path.read_text().count("\n") > 600] == []
