"""The completions, in the shells themselves."""
import contextlib
import os
import re
import shlex
import shutil

import pytest

from harness import Screen
from harness.cgroups import Cgroups
from harness.stage import TOP

CONFIG = """
[column zebra]
formula = 1
help = Stripes: black, white.
[screen zoo]
help = Animals
hardware = pid zebra
[theme zany]
inherit = light
"""


@pytest.fixture
def env(machine, tmp_path):
    (tmp_path / "stalltop").mkdir()
    (tmp_path / "stalltop/config.ini").write_text(CONFIG)
    (tmp_path / "night.st").touch()
    return {"XDG_CONFIG_HOME": tmp_path, "PATH": f"{machine.stage / 'bin'}:{os.environ['PATH']}"}


@pytest.fixture
def bash(machine, env, tmp_path):
    def complete(line):
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        script = (f"cd {tmp_path}; . {TOP}/completions/stalltop.bash; "
                  f"COMP_LINE={shlex.quote(line)}; COMP_WORDS=({shlex.join(words)}); "
                  f"COMP_CWORD={len(words) - 1}; _stalltop; printf '%s\\n' \"${{COMPREPLY[@]}}\"")
        return machine.output(["bash", "-c", script], env=env).split()

    return complete


@pytest.mark.parametrize("line, expected", [
    ("stalltop re", ["record", "replay"]),
    ("stalltop stat --re", ["--repeat"]),
    ("stalltop --no-tr", ["--no-tree"]),
    ("stalltop --view c", ["cgroups", "cpus"]),
    ("stalltop stat --format ", ["text", "json"]),
    ("stalltop stat --format=", ["text", "json"]),
    ("stalltop --sort=ze", ["zebra"]),
    ("stalltop --view=cpus --columns pid,ze", ["pid,zebra"]),
    ("stalltop -bS z", ["zoo"]),
    ("stalltop --no-config -S z", []),
    ("stalltop --no-config --theme l", ["light"]),
    ("stalltop --theme z", ["zany"]),
    ("stalltop -e cycles,task-", ["cycles,task-clock"]),
    ("stalltop -u roo", ["root"]),
    ("stalltop replay ni", ["night.st"]),
    ("stalltop --config=ni", ["night.st"]),
    ("stalltop stat --format=json -- without-pe", ["without-perf"]),
])
def test_bash_offers_what_fits(bash, line, expected):
    assert bash(line) == expected


def test_running_names_and_cgroups_are_offered_if_they_need_no_quotes(bash, machine, workloads):
    with contextlib.closing(Cgroups(machine)) as cgroups:
        path = cgroups.put(workloads.burn("zany-worker"), "a/b")
        workloads.burn("zany-;worker")
        assert bash("stalltop stat -p zany-") == ["zany-worker"]
        assert bash(f"stalltop profile --cgroup {cgroups.top}/") == [f"{cgroups.top}/a", path]


def test_a_broken_file_leaves_the_built_in_names(bash, tmp_path):
    (tmp_path / "stalltop/config.ini").write_text("[column")
    assert bash("stalltop -S top") == ["topdown"]


def test_zsh_completes_what_fits(machine, env, tmp_path):
    shutil.copy(TOP / "completions/_stalltop", tmp_path)
    (tmp_path / ".zshrc").write_text(f"cd {tmp_path}; fpath=($PWD $fpath); bindkey -e\n"
                                     "autoload compinit; compinit -u -D; PS1='ready> '\n")
    with contextlib.closing(Screen(machine, ["zsh", "-d"],
                                   env={**env, "ZDOTDIR": tmp_path})) as shell:
        for typed, rest in [("doc", "tor"), ("stat --rep", "eat"), ("--view=cg", "roups"),
                            ("--columns pid,ze", "bra,"), ("--columns=pid,ze", "bra,"),
                            ("-S z", "oo"), ("--theme z", "any"), ("replay ni", "ght.st"),
                            ("stat -- without-pe", "rf")]:
            shell.wait_for(re.compile(r"ready> *$", re.MULTILINE))
            shell.type(f"stalltop {typed}\t")
            shell.wait_for(f"stalltop {typed}{rest}")
            shell.press("C-u")
