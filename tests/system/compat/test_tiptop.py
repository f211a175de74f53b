"""tiptop's flags, files and batch layout work, and its defects stay behind."""
import os
import re
import shutil
import signal
import time

import pytest

from harness import stage
from harness.machine import NOBODY, skip_or_fail

SAMPLES = stage.TOP / "tests/data/tiptoprc"
DEFAULT_HEADER = "  PID [ %CPU] %SYS    P   Mcycle   Minstr   IPC  %MISS  %BMIS  %BUS COMMAND "
SOFT_HEADER = "  PID  user      [  %CPU]  run_ms  total_s  flt/ms    csw COMMAND "
ACCENTED = '<tiptop>\n<screen name="mine" desc="d\xe9faut"/></tiptop>'

pytestmark = pytest.mark.usefixtures("has_expat")


@pytest.fixture
def has_expat(stalltop):
    if "expat" not in stalltop.output("-v"):
        skip_or_fail("built without expat")


@pytest.fixture
def tiptop(stalltop):
    def run(*args, env=None, **how):
        return stalltop.run("--format", "tiptop", "--engine", "task", "-d", 0.1, "-n", 2, *args,
                            env={"HOME": "/nonexistent", "TIPTOP": None, **(env or {})}, **how)
    return run


@pytest.fixture
def rc(tmp_path):
    """Writes a file with one screen, whose columns are (expr, format). Gives the flags for it."""
    def write(*columns, counters=""):
        lines = [f'<column header="  c{i}" expr="{expr}" format="{form}"/>'
                 for i, (expr, form) in enumerate(columns)]
        (tmp_path / ".tiptoprc").write_text("\n".join(
            ['<tiptop><screen name="mine">' + counters, *lines, "</screen></tiptop>"]))
        return "-W", tmp_path, "-S", "mine"
    return write


def header(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.split("\n\n")[1].split("\n")[0]


def rows(result):
    return [line for line in result.stdout.split(header(result) + "\n")[1].split("\n") if line]


def test_the_layout_is_tiptops_even_without_a_pmu(tiptop, workloads):
    pid = workloads.burn("one", "two").pid
    result = tiptop("-p", pid, "-w", "on", "--counters", "software")
    assert re.fullmatch(
        r"tiptop - up \d+ days, \d+:\d\d, load average: [\d.]+, [\d.]+, [\d.]+\n"
        r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \S+ \d{4}\n"
        rf"delay: 0.10  idle: 0  threads: 0\nwatching pid 'on'\nonly pid {pid}\n"
        rf"Screen 0: default\n\n{re.escape(DEFAULT_HEADER)}\n"
        rf"{pid:5}\+ [ \d]{{3}}\.\d [ \d]{{3}}\.\d [ \d]{{3}}\d"
        r"        \?        \?     \?      \?      \?     \? one <---\n\n", result.stdout)
    assert result.stderr.count("\n") == 1 and "'?'" in result.stderr


def test_threads_are_marked_and_stamps_lead_the_row(tiptop, workloads):
    result = tiptop("-p", workloads.burn("one", "two").pid, "-H", "-U", "--epoch", "--timestamp",
                    "-S", "bra")
    assert header(result) == \
        "timest      epoch   PID  user      [  %CPU]   %MIS/I    %MISP   %BR/I COMMAND "
    fields = [row.split() for row in rows(result)]
    assert {(f[0], f[2][-1], f[-1]) for f in fields} == {("1", "+", "one"), ("1", "-", "two")}


@pytest.mark.parametrize("flags, numbers", [("-n 1", "0"), ("-n 3", "12"), ("-n 2 -i", "01")])
def test_n_gives_as_many_blocks_as_in_tiptop_but_never_none(tiptop, flags, numbers):
    result = tiptop("-p", 1, "--timestamp", *flags.split())
    assert [row.split()[0] for row in rows(result)] == list(numbers)


def test_the_software_sample_shows_real_values(tiptop, workloads):
    result = tiptop("-W", SAMPLES / "software", "-S", "soft", "-d", 0.4,
                    "-p", workloads.burn("one").pid)
    assert header(result) == SOFT_HEADER
    assert "Screen 2: soft\n" in result.stdout and "skipped" not in result.stderr
    cpu, run_ms, total_s = map(float, rows(result)[0].split()[2:5])
    assert run_ms == pytest.approx(4 * cpu, rel=0.4) and total_s + 0.01 >= run_ms / 1000 > 0


def test_both_screens_of_the_memory_sample_show_in_our_own_layout(stalltop):
    for name, title in ("stalls", "%BE"), ("llc", "%LLMISS"):
        assert title in stalltop.batch("-W", SAMPLES / "memory", "-S", name, "-d", 0.1)


def test_a_dump_stands_in_for_the_file(stalltop, tiptop, rc, tmp_path):
    flags = rc(("1/8", " ; # %-7.3f\\%%"), ("1/0+5", "%4.0f"), ("nope", "%f"))
    dump = tmp_path / "dump.ini"
    dump.write_text(stalltop.output(*flags[:2], "--dump-config"))
    assert '# <column header="  c2" expr="nope"' in dump.read_text()
    original, converted = tiptop(*flags, "-p", 1), tiptop("--config", dump, "-S", "mine", "-p", 1)
    assert original.stdout.split("\n")[2:] == converted.stdout.split("\n")[2:]
    assert " ; # 0.125  \\%    - " in rows(converted)[0]


@pytest.mark.parametrize("expr, form, cause", [
    ("1", "%s", "not '%s'"), ("1 shl 2", "%f", "not 'shl'"), ("2^3", "%f", "unexpected '^'"),
    (".5", "%f", "unexpected '.'"), ("delta(x)", "%f", "no counter 'x'")])
def test_a_bad_column_is_skipped_alone_with_its_line(tiptop, rc, expr, form, cause):
    flags = rc((expr, form), ("7", "%4.0f"), counters='<counter alias="x" config="1+1"/>')
    result = tiptop(*flags, "-p", 1)
    assert header(result) == "  PID [  c1]COMMAND " and rows(result)[0].split()[1] == "7"
    assert re.search(rf"tiptoprc:2: column 'c0' is skipped: .*{re.escape(cause)}", result.stderr)
    assert "tiptoprc:1: counter 'x' is skipped: config takes bit operators" in result.stderr


def test_a_misspelt_event_gets_the_nearest_name(tiptop, rc):
    result = tiptop(*rc(("7", "%4.0f"), counters='<counter alias="x" config="INSTRUCTION"/>'))
    assert "'INSTRUCTION'; did you mean 'INSTRUCTIONS'?" in result.stderr


def test_a_counter_that_cannot_be_read_spoils_the_whole_cell(tiptop, rc, workloads):
    flags = rc(("x+1", "%4.0f"), counters='<counter alias="x" type="SOFTWARE" config="999"/>')
    assert rows(tiptop(*flags, "-p", workloads.burn("one").pid))[0].split()[1] == "?"


def test_system_and_user_time_cover_every_thread(tiptop, rc, workloads):
    """The main thread only waits, while the others take page faults."""
    flags = rc(("CPU_TOT", "%6.1f"), ("CPU_SYS", "%6.1f"), ("CPU_USER", "%6.1f"))
    result = tiptop(*flags, "-d", 0.5, "-p", workloads.tasks("churn", "churn").pid)
    total, system, user = map(float, rows(result)[0].split()[1:4])
    assert system > total / 4 > 0
    assert system + user == pytest.approx(total, abs=0.2)


def test_aliases_keep_their_case_and_screens_their_names(tiptop, tmp_path):
    (tmp_path / ".tiptoprc").write_text("<tiptop>" + 2 * """<screen name="default" desc="Mine">
        <counter alias="a" type="1" config="1"/><counter alias="A" type="1" config="2"/>
        <column header="x" format="%f" expr="a"/><column header="x" format="%f" expr="A"/>
        </screen>""" + "</tiptop>")
    result = tiptop("-W", tmp_path, "--list-screens", "--only-conf")
    assert result.stdout.split("\n")[1:] == [" 0: 'default', Mine", " 1: 'default', Mine", ""]
    assert result.stderr == ""
    assert header(tiptop("-W", tmp_path, "-S", "default")) == DEFAULT_HEADER
    assert header(tiptop("-W", tmp_path, "-S", 3)) == "  PID [x]x COMMAND "


LAUGHS = '<!DOCTYPE tiptop [<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{i + 1} "{10 * f"&e{i};"}">' for i in range(9)) + ']><tiptop a="&e9;"/>'


@pytest.mark.parametrize("text, cause", [
    ("<tiptop>\n<screen>\n</tiptop>", ":3: bad XML"), ("<top/>", ":1: expected <tiptop>"),
    (99 * "<tiptop>", "nested 16 deep"), (LAUGHS, "amplification"), (None, "No such file")])
def test_a_file_that_cannot_be_used_is_an_error(tiptop, tmp_path, text, cause):
    if text:
        (tmp_path / ".tiptoprc").write_text(text)
    result = tiptop("-W", tmp_path)
    assert result.returncode == 1 and cause in result.stderr


@pytest.mark.parametrize("declared, saved_as", [
    (None, "utf-8"), ("UTF-8", "utf-8-sig"), ("UTF-8", "utf-16"), ("UTF-16", "utf-16"),
    ("ISO-8859-1", "latin-1"), ("windows-1252", "cp1252")])
def test_a_file_is_read_in_the_encoding_that_it_declares(tiptop, tmp_path, declared, saved_as):
    head = f'<?xml version="1.0" encoding="{declared}"?>\n' if declared else ""
    (tmp_path / ".tiptoprc").write_text(head + ACCENTED, encoding=saved_as)
    assert "help = d\xe9faut" in tiptop("-W", tmp_path, "--dump-config").stdout


def test_an_undeclared_encoding_is_not_guessed(tiptop, tmp_path):
    (tmp_path / ".tiptoprc").write_text(ACCENTED, encoding="latin-1")
    result = tiptop("-W", tmp_path)
    assert result.returncode == 1
    assert ".tiptoprc:2: " in result.stderr and "declare the encoding" in result.stderr


def test_home_is_read_only_in_the_dialect_and_the_current_directory_never(stalltop, tiptop,
                                                                          tmp_path):
    shutil.copy(SAMPLES / "software/.tiptoprc", tmp_path)
    assert "'soft'" in tiptop("--list-screens", env={"HOME": tmp_path}).stdout
    assert "'soft'" not in tiptop("--list-screens", under=["env", "-C", tmp_path]).stdout
    assert "Run time" not in stalltop.output("--list-screens", env={"HOME": tmp_path})
    assert "Run time" in stalltop.output("--list-screens", env={"TIPTOP": tmp_path})


def test_a_script_is_unmoved_by_config_ini_unless_it_names_it(tiptop, tmp_path):
    path = tmp_path / "stalltop/config.ini"
    path.parent.mkdir()
    path.write_text("[options]\nscreen = mine\nsort = pid\nuser-column = yes\n"
                    "[screen mine]\nhardware = pid faults_per_s name\n")
    saved = {"XDG_CONFIG_HOME": tmp_path}
    assert header(tiptop(env=saved)) == DEFAULT_HEADER
    assert "user" in header(tiptop("-U", env=saved))
    assert header(tiptop("-W", SAMPLES / "software", "-S", 2, env=saved)) == SOFT_HEADER
    assert "Screen 2: mine" in tiptop("-S", "mine", env=saved).stdout
    assert "Screen 2: mine" in tiptop("--config", path).stdout


def test_toggles_cancel_and_invert_the_file(stalltop, tiptop):
    assert header(tiptop("-U", "-U")) == DEFAULT_HEADER
    assert "user" not in header(tiptop("-W", SAMPLES / "software", "-U"))
    assert "USER" not in stalltop.batch("-W", SAMPLES / "software", "-S", "soft", "-U", "-d", 0.1)


def test_links_named_tiptop_and_ptiptop_speak_the_dialect(machine, workloads, tmp_path):
    pid = workloads.burn("Needle").pid
    workloads.burn("needle")
    (tmp_path / "ptiptop").symlink_to(machine.program("stalltop"))
    result = machine.run([tmp_path / "ptiptop", "Needle", "-b", "-n", 2, "-d", 0.05])
    assert [row.split()[0] for row in rows(result)] == [str(pid)]
    assert "using 0.1 s" in result.stderr
    assert machine.run([tmp_path / "ptiptop", "-g"]).returncode == 1


def test_a_user_filters_even_without_an_account(tiptop, workloads):
    pid = workloads.burn("one", user=54321).pid
    result = tiptop("-u", 54321)
    assert "watching uid 54321" in result.stdout
    assert [row.split()[0] for row in rows(result)] == [str(pid)]


def test_watch_uid_and_watch_name_keep_their_values(tiptop, tmp_path):
    (tmp_path / ".tiptoprc").write_text(
        f'<tiptop><options><option name="watch_uid" value="{NOBODY}"/>'
        '<option name="watch_name" value="a #b"/></options></tiptop>')
    assert f"watching pid 'a #b'\nwatching uid {NOBODY} " in tiptop("-W", tmp_path).stdout


def test_a_name_is_whole_and_inert(tiptop, workloads):
    assert rows(tiptop("-p", workloads.burn("a) b\x1b[2J").pid))[0].endswith(" a) b?[2J")


def test_flags_after_the_dashes_are_the_commands(tiptop, tmp_path):
    result = tiptop("-n", 0, "--sticky", "--", "sh", "-c", "exit 3", "-W", "/nonexistent",
                    "-E", tmp_path / "log", "-b")
    assert rows(result)[-1].endswith(" sh DEAD") and not (tmp_path / "log").exists()


def test_the_error_log_takes_our_messages_and_not_the_commands(tiptop, tmp_path):
    result = tiptop("-E", tmp_path / "log", "-d", 0.05, "--", "sh", "-c", "echo its >&2")
    assert result.stderr == "its\n" and "using 0.1 s" in (tmp_path / "log").read_text()


def test_the_flags_work_in_our_own_formats(stalltop, workloads):
    pid = workloads.burn("one").pid
    stamps = "--epoch", "--timestamp", "-d", 0.1
    reports = stalltop.reports(*stamps, "--cpu-min", 5000, refreshes=2)
    assert [report["refresh"] for report in reports] == [0, 1] and not reports[0]["rows"]
    assert reports[0]["epoch"] == pytest.approx(time.time(), abs=60)
    assert stalltop.batch(*stamps, "--format", "csv").startswith("time,refresh,epoch,pid,")
    assert re.search(rf"^ +0 \d{{10}} +{pid} .* one <---$", stalltop.batch(*stamps, "-w", pid),
                     re.MULTILINE)
    assert stalltop.report("-w", pid, "-d", 0.1).row(watched=True)["pid"] == pid


def test_the_full_screen_shows_a_files_columns_and_the_stamps(screen):
    terminal = screen("-W", SAMPLES / "software", "-S", "soft", "--epoch", "--timestamp",
                      size=(100, 24))
    terminal.wait_for(re.compile(r"refresh \d+  epoch \d{10}(?s:.*)run_ms +total_s"))


@pytest.mark.serial
@pytest.mark.parametrize("flags, counted", [((), True), (("--no-collect",), False)])
def test_no_collect_leaves_idle_tasks_their_counters(stalltop, workloads, flags, counted):
    early = workloads.crowd(40, 1, 40)
    stream = stalltop.stream("-W", SAMPLES / "software", "-S", "soft", "-d", 0.2, "--estimate",
                             "off", "-p", "crowd-", *flags, under=["prlimit", "--nofile=64"])
    stream.until(lambda report: "no_descriptors" in str(report.find(name="crowd-busy")))
    os.killpg(early.pid, signal.SIGSTOP)
    late = workloads.burn("crowd-late").pid
    for _ in range(4):
        report = stream.until(lambda report: report.find(pid=late))
    assert (report.row(pid=late)["rc_soft_run_ms"] is not None) == counted


def test_only_conf_needs_a_screen_except_for_prometheus(stalltop, tmp_path):
    (tmp_path / ".tiptoprc").write_text("<tiptop/>")
    flags = "-W", tmp_path, "--only-conf"
    assert "only-conf leaves no screen" in stalltop.run(*flags, "-n", 1).stderr
    assert "stalltop_info" in stalltop.batch(*flags, "--format", "prometheus", "-d", 0.1)


def test_a_counter_that_cannot_be_counted_is_named_by_its_alias(stalltop, tmp_path):
    (tmp_path / ".tiptoprc").write_text("""<tiptop><screen name="s">
        <counter alias="Walks" type="RAW" config="0x1a2"/>
        <column header="x" format="%f" expr="delta(Walks)"/></screen></tiptop>""")
    report = stalltop.report("-W", tmp_path, "-S", "s", "--counters", "software", "-d", 0.1)
    assert "The event Walks cannot be counted here." in report["notes"]
