"""Holds src/ to the rules in doc/architecture.md and CONTRIBUTING.md."""
import collections
import functools
import os
import re
import subprocess

from harness import skip_or_fail
from harness.stage import STALLTOP, TOP

SRC = TOP / "src"
PUBLIC = TOP / "include/stalltop"
FILES = sorted([*SRC.rglob("*.[ch]"), *PUBLIC.rglob("*.h")])

# A folder may use only those before it.
LAYERS = ["base", "proc", "model", "metric", "perf", "sampling", "estimate", "symbols", "software",
          "profile", "collect", "record", "analysis", "view", "report", "export", "tui", "cli",
          "compat", "cmd", "main.c"]
# Some folders must work on counts from any machine, so they may not use those that read this one.
READ_THIS_MACHINE = {"proc", "perf", "sampling", "estimate", "symbols", "software", "profile",
                     "collect"}
WORK_ON_ANY_MACHINE = {"model", "metric", "record", "analysis", "view", "report", "export"}
# A command uses no other, except that these are built on the live table.
COMMANDS_USED = {("cmd/record", "cmd/top")}

PRINTS_OR_EXITS = {"stderr", "exit", "_exit", "_Exit", "abort", "perror", "printf",
                   "__printf_chk", "puts", "putchar", "err", "errx", "warn", "warnx", "error"}
MAY_PRINT = {"cli", "compat", "cmd", "main.c"}
# The first ends the program when memory runs out. The others end a child process.
MAY_EXIT = {"src/base/memory.c", "src/base/child.c", "src/symbols/subprocess.c"}


def name_of(path):
    return str(path.relative_to(TOP))


def folder_of(path):
    """Each command's folder counts as one of its own."""
    parts = path.relative_to(SRC if path.is_relative_to(SRC) else PUBLIC).parts
    return "/".join(parts[:2]) if parts[0] == "cmd" else parts[0]


def layer_of(folder):
    return folder.split("/")[0]


def may_use(user, used):
    if user in WORK_ON_ANY_MACHINE and used in READ_THIS_MACHINE:
        return False
    return (user == used or (user, used) in COMMANDS_USED
            or LAYERS.index(layer_of(used)) < LAYERS.index(layer_of(user)))


@functools.cache
def symbols(option):
    """For each source that this build compiled, the names that nm lists."""
    objects = {str((STALLTOP.parent / name_of(source)).with_suffix(".o")): source
               for source in FILES if source.suffixes == [".c"]}
    built = list(filter(os.path.exists, objects))
    if not built:
        skip_or_fail("the program's objects are not beside it")
    listing = subprocess.check_output(["nm", "-gPA", option, *built], text=True)
    found = collections.defaultdict(set)
    for path, name in re.findall(r"^(.*): (\S+)", listing, re.MULTILINE):
        found[objects[path]].add(name)
    assert {layer_of(folder_of(source)) for source in found} == set(LAYERS)
    return found


def used():
    return symbols("--undefined-only")


@functools.cache
def homes():
    return {name: folder_of(source)
            for source, names in symbols("--defined-only").items() for name in names}


@functools.cache
def included(path):
    """The project's headers that a file includes directly."""
    names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
    places = [(base / name).resolve() for name in names for base in (path.parent, PUBLIC.parent)]
    return {place for place in places if place.exists()}


def test_every_folder_has_a_layer_and_a_row_in_the_architecture_page():
    rows = re.findall(r"^\| `(\w+)/", (TOP / "doc/architecture.md").read_text(), re.MULTILINE)
    assert {layer_of(folder_of(path)) for path in FILES} == set(LAYERS)
    assert rows == LAYERS[:-1]


def test_a_folder_includes_only_what_it_may_use():
    wrong = [f"{name_of(path)} includes {name_of(header)}"
             for path in FILES for header in included(path)
             if not may_use(folder_of(path), folder_of(header))]
    assert not wrong, "\n".join(wrong)


def test_a_folder_links_only_to_what_it_may_use():
    wrong = [f"{name_of(source)} uses {name} of {homes()[name]}"
             for source, names in used().items() for name in names & homes().keys()
             if not may_use(folder_of(source), homes()[name])]
    assert not wrong, "\n".join(wrong)


def test_a_header_is_public_exactly_if_another_folder_needs_it():
    needed = {header for path in FILES for header in included(path)
              if folder_of(header) != folder_of(path)}
    while more := set().union(*map(included, needed)) - needed:
        needed |= more
    assert sorted(map(name_of, needed ^ set(PUBLIC.rglob("*.h")))) == []


def test_curses_is_in_the_tui_alone():
    curses = re.compile(r"^#include <(\w+/)?(n?curses|term)\.h>", re.MULTILINE)
    assert {path.parent for path in FILES if curses.search(path.read_text())} == {SRC / "tui"}


def test_tiptop_is_known_only_where_it_is_translated():
    assert {folder_of(path) for path in FILES
            if "tiptop" in path.read_text().lower()} == {"compat", "main.c"}


def test_only_the_command_line_prints_or_exits():
    outside = {name_of(source): names & PRINTS_OR_EXITS for source, names in used().items()
               if layer_of(folder_of(source)) not in MAY_PRINT and names & PRINTS_OR_EXITS}
    assert set(outside) == MAY_EXIT, outside


def test_no_function_is_left_that_nothing_calls():
    """One that only its own file calls is static, and the compiler watches those."""
    linked = set().union(*used().values())
    commands = {f"{folder.name}_command" for folder in (SRC / "cmd").iterdir()}
    defined = {name for name in homes() if name.isidentifier() and not name.startswith("__")}
    assert defined - linked - commands == {"main"}


def test_each_file_opens_by_saying_what_it_is_for():
    assert [name_of(path) for path in FILES if not path.read_text().startswith("/* ")] == []


def test_a_type_name_means_one_thing():
    """Of procps3.c and procps4.c, a build has only one."""
    places = collections.defaultdict(list)
    for path in FILES:
        if path.name != "procps3.c":
            for tag in re.findall(r"^(?:struct|union|enum) (\w+) \{", path.read_text(), re.M):
                places[tag].append(name_of(path))
    assert {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}


def test_no_source_file_is_over_600_lines():
    assert [name_of(path) for path in FILES if path.read_text().count("\n") > 600] == []
