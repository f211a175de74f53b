"""Only src/proc/ reads /proc, /sys and cgroup files, so that a unit test can stand in for them."""
import re

import pytest

from harness.stage import TOP

FILES = sorted([*(TOP / "src").rglob("*.[ch]"), *(TOP / "include").rglob("*.h")])
TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
FILE_CALLS = r"(?<![\w.>])(?:f?open|openat|opendir|scandir|glob|l?stat|f?access(?:at)?|readlink)\("

# These folders show the word "/proc" to the user.
LABELS = ("src/cmd/doctor/", "src/tui/")


def name_of(path):
    return str(path.relative_to(TOP))


def is_in_proc(path):
    return name_of(path).startswith(("src/proc/", "include/stalltop/proc/"))


def code_of(text):
    """The text without comments and literals."""
    return TOKEN.sub(" ", text)


def kernel_paths(text):
    """The string literals that are a path in /proc or /sys. One with a blank is a message."""
    return [token for token in TOKEN.findall(text)
            if re.fullmatch(r'"(?:%s)?/(?:proc|sys)(?:/\S*)?"', token)]


@pytest.mark.parametrize("text, found", [
    ('open("/proc/%d/maps", 0)', True),
    ('#define DIR "/sys/fs/cgroup"', True),
    ("c = '\"'; opendir(\"/proc\")", True),
    ('/* Such as "/proc/stat". */', False),
    ('note("/proc/stat is hidden")', False),
    ('cgroup = "/system.slice"', False),
])
def test_paths_are_told_from_comments_and_messages(text, found):
    assert bool(kernel_paths(text)) == found


def test_only_proc_knows_the_kernels_paths():
    found = [(name_of(path), literal) for path in FILES if not is_in_proc(path)
             for literal in kernel_paths(path.read_text())
             if not (literal == '"/proc"' and name_of(path).startswith(LABELS))]
    assert found == []


def test_the_directories_that_proc_exports_are_read_through_it():
    pattern = FILE_CALLS + r"[^;]*\b(?:CPU|PMU|\w*TRACEFS)_DIR\b"
    assert [name_of(path) for path in FILES
            if re.search(pattern, code_of(path.read_text()))] == []


def test_the_collector_reaches_files_and_cpu_clocks_only_through_io():
    pattern = FILE_CALLS + r"|\bclock_getcpuclockid\("
    callers = [name_of(path) for path in FILES
               if name_of(path).startswith(("src/proc/", "src/collect/"))
               and re.search(pattern, code_of(path.read_text()))]
    assert callers == ["src/proc/io.c"]
