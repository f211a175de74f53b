"""doc/faults.md names only tests that exist, and one for each situation."""
import re

from harness import stage

TESTS = stage.TOP / "tests"


def defined(files, pattern):
    return {name for path in TESTS.glob(files)
            for name in re.findall(pattern, path.read_text(), re.MULTILINE)}


def test_each_situation_names_tests_that_exist():
    known = defined("system/**/test_*.py", r"^def (test_\w+)\(")
    known |= defined("unit/*/test_*.c", r"^(?:TEST|PROPERTY)\((\w+)")
    page = (stage.TOP / "doc/faults.md").read_text()
    cells = re.findall(r"^\| [^|\n]+ \| [^|\n]+ \| (?!Test \|)([^|\n]*)\|$", page, re.MULTILINE)
    assert len(cells) > 40
    for cell in cells:
        names = set(re.findall(r"`(\w+)`", cell))
        assert names and not names - known, cell
