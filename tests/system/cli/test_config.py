"""Configuration files: which are read, what they set, and --dump-config."""
import json
import os
import re

import pytest

from harness.machine import NOBODY, skip_or_fail

QUICK = ("-b", "-n", 1, "-d", 0.1, "-p", os.getpid())
COLUMN = "# twice the share\n[column double]\nformula = 2 * cpu_pct\n"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "stalltop").mkdir()
    return tmp_path / "stalltop"


@pytest.fixture
def run(stalltop, home):
    """Runs stalltop with `text`, unless it is None, as the user's config.ini."""
    def run_with(text, *args, **how):
        if text is not None:
            (home / "config.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
        return stalltop.run(*args, env={"XDG_CONFIG_HOME": home.parent}, **how)

    return run_with


def good(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def row(result):
    return json.loads(good(result))["rows"][0]


def need_root(machine):
    if not machine.is_root:
        skip_or_fail("it takes root")


def test_a_file_sets_options_and_adds_a_column(run):
    text = COLUMN + "[options]\nformat = json\ncolumns = pid, double\n"
    assert list(row(run(text, *QUICK))) == ["pid", "double", "quality"]


@pytest.mark.parametrize("text", [
    "[OPTIONS]\nDelay =\xa00,5\nCommand_Lines = TRUE\n",
    "\ufeff[options]\r\ndelay=\"0.5\" ; fast\r\ncommand-lines = 'on' # long\r\n",
    "[options]\ndelay = 9\n[options]\n  delay = 0.5\n  command-lines = 1",
    "[options]\ndelay = 0.5\ncommand-lines = yes\n".encode("utf-16"),
])
def test_options_may_be_written_as_people_write_them(run, text):
    dump = good(run(text, "--dump-config"))
    assert re.search(r"^delay = 0[.,]5$", dump, re.MULTILINE)
    assert "\ncommand-lines = yes\n" in dump


def test_a_tilde_in_the_output_is_home(stalltop, tmp_path):
    (tmp_path / "mine.ini").write_text("[options]\noutput = ~/log\n")
    assert stalltop.batch("--config", tmp_path / "mine.ini", env={"HOME": tmp_path}) == ""
    assert "PID" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("text, line, cause", [
    ("[options]\n\ndealy = 1", 3, "did you mean 'delay'"),
    ("[options]\ndelay = 0", 2, "0.1 to 3600"),
    ("[options]\ntree = maybe", 2, "yes or no"),
    ("[options]\nsort = cpu_pc", 2, "'cpu_pct'"),
    ("[options]\ntheme = ligth", 2, "'light'"),
    ("[options]\nhelp = yes", 2, "only for the command line"),
    ("[options]\nkernel = yes\nuser-only = yes", 3, "contradict"),
    ("[options stst]\nrepeat = 2", 2, "did you mean 'stat'"),
    ("[options stat]\ntree = 1", 2, "stat has no option 'tree'"),
    ("delay = 1", 1, "[options]"),
    ("[column x]\nformula = cpu_pc", 2, "'cpu_pct'"),
    ("[options]\n\0delay = 1", 2, "NUL"),
    pytest.param("#" * (1 << 20) + "\n", 1, "1 MiB", id="large"),
])
def test_a_mistake_gets_its_file_line_and_cause(run, home, text, line, cause):
    result = run(text, *QUICK[:3])
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{home}/config.ini:{line}: " in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize("args", [["--help"], ["--version"], ["--no-config", "--list-screens"],
                                  ["--config", "/dev/null", "--list-screens"]])
def test_a_broken_file_can_be_got_round(run, args):
    assert good(run("[broken", *args))


def test_a_named_file_must_exist_and_may_be_a_pipe(run):
    assert run(None, "--config", "/no/such.ini").returncode == 2
    for script in 'echo "$T" | "$@" --config -', '"$@" --config <(echo "$T")':
        under = ["env", f"T={COLUMN}", "bash", "-c", script, "bash"]
        assert "\ndouble " in good(run(None, "--list-columns", under=under))


def test_nothing_is_read_from_the_current_directory(stalltop, tmp_path):
    for folder in "stalltop", ".config/stalltop":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "config.ini").write_text("[broken")
    for value in ".", "":
        good(stalltop.run("--dump-config", under=["env", "-C", tmp_path],
                          env={"XDG_CONFIG_HOME": value, "HOME": value}))
    assert stalltop.run("--dump-config",
                        env={"XDG_CONFIG_HOME": "", "HOME": tmp_path}).returncode == 2


def test_a_fifo_in_place_of_the_file_is_reported_and_not_waited_for(run, home):
    os.mkfifo(home / "config.ini")
    result = run(None, "--dump-config")
    assert result.returncode == 0
    assert "not a regular file" in result.stderr


def test_an_unreadable_file_is_reported(stalltop, machine):
    folder = machine.new_path("config") / "stalltop"
    folder.mkdir(parents=True)
    (folder / "config.ini").touch(0)
    result = stalltop.run("--dump-config", env={"XDG_CONFIG_HOME": folder.parent},
                          user=NOBODY if machine.is_root else None)
    assert "config.ini is skipped: Permission denied" in result.stderr


@pytest.mark.parametrize("spoil", [lambda path: os.chown(path, NOBODY, 0),
                                   lambda path: os.chown(path.parent, NOBODY, 0),
                                   lambda path: path.chmod(0o666)])
def test_root_skips_a_file_that_another_user_controls(run, machine, home, spoil):
    need_root(machine)
    assert "delay = 7" in good(run("[options]\ndelay = 7", "--dump-config"))
    spoil(home / "config.ini")
    result = run(None, "--dump-config")
    assert "delay = 2" in result.stdout
    assert "another user" in result.stderr
    assert "delay = 7" in good(run(None, "--dump-config", "--config", home / "config.ini"))


def test_the_user_overrides_the_system(run, machine, tmp_path):
    need_root(machine)
    (tmp_path / "etc/stalltop").mkdir(parents=True)
    (tmp_path / "etc/stalltop/config.ini").write_text(
        COLUMN + "[options]\ndelay = 7\nreadonly = yes\ntree = yes\n")
    private = ["unshare", "-m", "sh", "-c", f'mount --bind {tmp_path}/etc /etc && exec "$@"', "sh"]
    if machine.run([*private, "true"]).returncode != 0:
        skip_or_fail("it takes a mount namespace")
    dump = good(run("[options]\ndelay = 3\nreadonly = no", "--dump-config", under=private))
    assert {"delay = 3", "readonly = no", "tree = yes"} <= set(dump.splitlines())
    assert good(run(dump, "--dump-config", under=private)) == dump


@pytest.mark.parametrize("setting, args, kept, gone", [
    ("pid = 1", ["-p", "bash"], "pid = bash", "pid = 1"),
    ("columns = pid", ["-S", "cache"], "screen = cache", "columns = pid"),
    ("kernel = yes", ["--user-only"], "user-only = yes", "kernel = yes"),
    ("threads = yes", ["--view", "cpus"], "view = cpus", "threads = yes"),
    ("view = threads", ["--no-threads"], "threads = no", "view = threads"),
    ("", ["-H", "--view", "cpus"], "view = cpus", "threads = yes"),
    ("tree = yes", ["--no-tree"], "tree = no", "tree = yes"),
    ("iterations = 3", ["-n", 0], "iterations = 0", "iterations = 3"),
])
def test_the_command_line_replaces_what_the_file_chose(run, setting, args, kept, gone):
    lines = good(run(f"[options]\n{setting}", "--dump-config", *args)).splitlines()
    assert kept in lines
    assert gone not in lines


def test_the_tables_options_break_no_other_command(run, tmp_path):
    text = (f"[options]\nview = cpus\ncolumns = pid\ntop = 1\nformat = csv\npid = 4194303\n"
            f"output = {tmp_path}/log\nrepeat = 2\nduration = 1\ncounters = proc\n")
    recording = tmp_path / "recording"
    assert "Elapsed" in run(text, "stat", "-o", "-", "--", "true").stdout.title()
    assert good(run(None, "doctor"))
    assert run(None, "record", "-n", 1, "-d", 0.1, recording).returncode == 0
    assert '"proc"' in good(run(None, "replay", "--format", "json", recording))
    assert "# TYPE" in good(run(None, *QUICK, "--format", "prometheus", "-o", "-"))
    assert good(run(None, "--list-screens"))
    assert not (tmp_path / "log").exists()


def test_a_section_for_a_command_holds_for_that_one_alone(run):
    text = "[options stat]\nformat = json\n"
    assert json.loads(run(text, "stat", "-o", "-", "--", "true").stdout)
    assert not good(run(text, *QUICK)).startswith("{")


def test_help_lists_only_the_formats_of_its_command(run):
    assert "(text or json)" in good(run(None, "stat", "--help"))
    assert "(text, csv or json)" in good(run(None, "replay", "--help"))


def test_a_dump_loads_and_dumps_the_same(run, home, machine):
    (home / "themes").mkdir()
    (home / "themes/own.ini").write_text("[palette 8]\ngood = blue\n")
    text = "[options]\n# slow\ndelay = 5\n" + COLUMN + "[palette 8]\nbar = red\n"
    dump = good(run(text + "[options stat]\nrepeat = 3", "--dump-config", "--theme", "own",
                    "-p", "a ;b", "--sort", "double", under=[machine.program("without-perf")]))
    assert {"# slow", "# twice the share", "[theme own]", "repeat = 3",
            'pid = "a ;b"'} <= set(dump.splitlines())
    assert "[theme]\n[palette 8]\nbar = red" in dump
    assert good(run(dump, "--dump-config")) == dump
    (home / "themes/own.ini").unlink()
    assert good(run(dump, "--dump-config")) == dump


def test_an_event_becomes_a_column_before_the_name(stalltop, run):
    pid = os.getpid()
    events = ("-e", "task-clock,software/config=2,config1=0/", "-e", "own")
    keys = list(row(run("[events]\nown = page-faults", *QUICK, "--format", "json", *events)))
    assert keys[keys.index("name") - 3:][:3] == ["task_clock", "software_config_2_config1_0", "own"]
    assert re.search(r"task-clock +(NAME|COMMAND)", stalltop.batch("-e", "task-clock", "-p", pid))
    assert "task_clock,name" in stalltop.batch("-e", "task-clock", "--columns", "pid,name",
                                               "--format", "csv", "-p", pid)


def test_an_events_column_is_its_count_in_the_interval(stalltop):
    def agrees(report):
        return any(row["task_clock"] and row["cpu_pct"] and
                   row["task_clock"] == pytest.approx(
                       row["cpu_pct"] / 100 * report["interval_s"] * 1e9, rel=0.25)
                   for row in report["rows"])

    stalltop.stream("-e", "task-clock", "--", "sh", "-c", "while :; do :; done").until(agrees)


@pytest.mark.parametrize("event, cause", [("task-clok", "'task-clock'"), ("a\n[b]", "not an event"),
                                          ("cycles,,", "empty")])
def test_a_bad_event_is_bad_usage(run, event, cause):
    result = run(None, *QUICK, "-e", event)
    assert result.returncode == 2
    assert re.match(f"stalltop: (-e|--event): .*{cause}", result.stderr)
