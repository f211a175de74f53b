"""What doc/security.md promises to whoever runs stalltop among other users."""
import contextlib
import json
import os
import pathlib
import re
import shutil

import pytest

from harness import Screen
from harness.machine import NOBODY, skip_or_fail

ONCE = ("-b", "-n", 1, "-d", 0.1)
WRITERS = {"batch": (*ONCE, "-o"), "errors": (*ONCE, "-E"), "dump": ("--dump-config", "-o"),
           "prometheus": (*ONCE, "--format", "prometheus", "-o")}
RECORD = ("record", "-n", 1, "-d", 0.1)
privileged = pytest.mark.unsanitized("a sanitizer can read neither its options nor the threads")


@pytest.fixture(autouse=True)
def root(machine):
    if not machine.is_root:
        skip_or_fail("only root can act as two users")


@pytest.fixture
def copy(stalltop, folder):
    """A copy of the program, which only root and the group of nobody can reach."""
    if os.statvfs(folder).f_flag & os.ST_NOSUID:
        skip_or_fail("the temporary folder is mounted nosuid")
    os.chown(folder, 0, NOBODY)
    folder.chmod(0o750)
    path = pathlib.Path(shutil.copy(stalltop.path, folder))
    yield path
    path.unlink()


@pytest.mark.parametrize("mode, word", [(0o4755, "setuid"), (0o2755, "setgid")])
@privileged
def test_it_refuses_to_run_setuid_or_setgid(machine, copy, mode, word):
    os.chown(copy, NOBODY - 1, NOBODY - 1)
    copy.chmod(mode)
    result = machine.run([copy, "--version"], user=NOBODY)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"refusing to run {word}" in result.stderr and "setcap" in result.stderr


@privileged
def test_a_file_capability_works_and_does_not_reach_the_command(machine, copy, workloads):
    machine.output(["setcap", "cap_perfmon+ep", copy])
    assert "CAP_PERFMON" in machine.run([copy, "doctor"], user=NOBODY).stdout
    machine.output([copy, "stat", "-p", workloads.burn("theirs").pid, "-d", 0.1], user=NOBODY)
    status = machine.output([copy, "stat", "--", "cat", "/proc/self/status"], user=NOBODY)
    assert re.findall(r"Cap(?:Prm|Eff|Amb):\t(\w+)", status) == ["0" * 16] * 3


@privileged
def test_a_capability_over_files_serves_only_the_estimate(machine, copy, folder, workloads):
    machine.output(["setcap", "cap_perfmon,cap_sys_ptrace,cap_dac_override+ep", copy])
    secret = folder / "secret"
    secret.write_text("kept")
    secret.chmod(0o600)
    for args in ("--config", secret), ("simulate", secret), ("--list-screens", "-o", secret):
        result = machine.run([copy, *args], user=NOBODY)
        assert result.returncode != 0 and "Permission denied" in result.stderr
    assert secret.read_text() == "kept"
    report = json.loads(machine.output([copy, "profile", "-p", workloads.kernel("div", "16K").pid,
                                        "-d", 0.3, "--format", "json"], user=NOBODY))
    assert report["functions"][0]["quality"]["est_memory_pct"] != "denied"


@privileged
def test_with_a_capability_only_the_systems_terminfo_is_read(machine, copy, folder):
    (folder / "source").write_text("homemade,\n\tuse=tmux-256color,\n")
    machine.output(["tic", "-x", "-o", folder / "terminfo", folder / "source"])

    def expect(term, text):
        env = {"TERM": term, "TERMINFO": folder / "terminfo"}
        with contextlib.closing(Screen(machine, [copy], (200, 24), NOBODY, env)) as terminal:
            terminal.wait_for(text)

    expect("homemade", "COMMAND")
    machine.output(["setcap", "cap_perfmon+ep", copy])
    expect("homemade", "is unknown to the system")
    expect("tmux-256color", "COMMAND")


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_output_does_not_go_through_another_users_link(stalltop, folder, writer):
    precious, link = folder / "precious", folder / "out"
    precious.write_text("kept")
    link.symlink_to(precious)
    os.lchown(link, NOBODY, NOBODY)
    result = stalltop.run(*writer, link)
    assert result.returncode == 1 and "another user's symbolic link" in result.stderr
    assert precious.read_text() == "kept"
    stalltop.output(*writer, link, env={"SUDO_UID": NOBODY})
    assert precious.read_text() != "kept"


@pytest.fixture
def planted(folder):
    """A third user's link in a shared folder, to a folder that nobody may write to."""
    folder.chmod(0o1777)
    (folder / "private").mkdir()
    os.chown(folder / "private", NOBODY, NOBODY)
    (folder / "planted").symlink_to("private")
    os.lchown(folder / "planted", NOBODY - 1, NOBODY - 1)
    return folder / "planted"


@pytest.mark.parametrize("writer", [WRITERS["batch"], WRITERS["prometheus"], RECORD])
def test_a_link_planted_further_along_is_noticed(stalltop, folder, planted, writer):
    (folder / "mine").symlink_to("planted/out")
    for path in planted / "out", folder / "mine":
        result = stalltop.run(*writer, path, user=NOBODY)
        assert result.returncode == 1 and "planted' is another user's symbolic" in result.stderr
    assert not list(planted.iterdir())
    folder.chmod(0o755)
    stalltop.output(*writer, planted / "out", user=NOBODY)
    assert (folder / "private/out").stat().st_size > 0


def test_saving_does_not_go_through_a_planted_link(screen, planted):
    terminal = screen(size=(250, 24), user=NOBODY, env={"XDG_STATE_HOME": planted})
    terminal.wait_for("PID")
    terminal.press("W")
    terminal.wait_for("another user's symbolic link")
    assert not list(planted.iterdir())


@pytest.mark.parametrize("writer", [WRITERS["batch"], WRITERS["prometheus"]])
def test_dev_stdout_reaches_whatever_the_shell_opened(machine, stalltop, folder, writer):
    machine.output(["sh", "-c", f'"$@" >{folder}/out', "sh", stalltop.path, *writer, "/dev/stdout"])
    assert (folder / "out").stat().st_size > 0


def test_metrics_can_be_written_below_the_root_of_a_process(stalltop, folder):
    """As from a container, to the host's /proc/1/root."""
    stalltop.output(*WRITERS["prometheus"], f"/proc/self/root{folder}/out")
    assert "# TYPE" in (folder / "out").read_text()


def test_a_loop_of_links_is_an_error(stalltop, folder):
    (folder / "out").symlink_to("out")
    result = stalltop.run(*WRITERS["dump"], folder / "out")
    assert result.returncode == 1 and "Too many levels" in result.stderr


def test_another_users_counts_show_only_source_that_they_could_read(stalltop, folder):
    (folder / "closed").mkdir(mode=0o700)
    files = [folder / name for name in ("public", "secret", "closed/public")]
    for file in files:
        file.write_text(f"{file.relative_to(folder)}\n")
        file.chmod(0o640 if file.name == "secret" else 0o644)
    counts = folder / "counts"
    counts.write_text("events: Ir\n" + "".join(f"fl={file}\nfn=f\n1 1\n" for file in files)
                      + "summary: 3\n")

    def shown():
        report = json.loads(stalltop.output("simulate", "--format", "json", counts))
        return {function["lines"][0]["source"] for function in report["functions"]}

    assert shown() == {"public", "secret", "closed/public"}
    os.chown(counts, NOBODY, NOBODY)
    assert shown() == {"public", None}


@pytest.mark.parametrize("writer", [("profile", "-o"), ("-o", "/dev/null", "-E"), RECORD])
def test_a_command_inherits_no_descriptor(machine, stalltop, folder, writer):
    probe = ["ls", "/proc/self/fd"]
    assert stalltop.output(*writer, folder / "out", "--", *probe) == machine.output(probe)


@pytest.mark.parametrize("plant", [pathlib.Path.touch, os.mkfifo])
def test_output_does_not_go_to_what_another_user_left_in_a_shared_folder(stalltop, folder, plant):
    folder.chmod(0o1777)
    plant(folder / "out")
    os.chown(folder / "out", NOBODY, NOBODY)
    result = stalltop.run(*WRITERS["batch"], folder / "out")
    assert result.returncode == 1 and "another user's file" in result.stderr


def test_root_skips_another_users_file_in_the_tiptop_variable(stalltop, folder):
    path = folder / ".tiptoprc"
    path.write_text('<tiptop><screen name="planted"><column header="P" format="%5d" '
                    'expr="PROC_ID"/></screen></tiptop>')
    assert "planted" in stalltop.output("--list-screens", env={"TIPTOP": folder})
    os.chown(path, NOBODY, NOBODY)
    result = stalltop.run("--list-screens", env={"TIPTOP": folder})
    assert "planted" not in result.stdout and "another user owns it" in result.stderr


def test_keys_and_q_work_while_a_read_of_proc_is_stuck(machine, screen, workloads, folder, unshare):
    pid = workloads.burn("stuck", user=NOBODY).pid
    os.mkfifo(folder / "fifo")
    terminal = screen("-d", 0.2, "-p", pid, under=[
        *unshare, "sh", "-c", f'mount --bind {folder}/fifo /proc/{pid}/smaps_rollup && exec "$@"',
        "sh"])
    terminal.wait_for(re.compile(rf"{pid} .*stuck"))
    terminal.press("Enter")
    tasks = pathlib.Path(f"/proc/{terminal.pid}/task")
    machine.wait_for(lambda: any(re.match("wait_for_partner|fifo_open|pipe_wait", path.read_text())
                                 for path in tasks.glob("*/wchan")), "the read to be stuck")
    terminal.press("Escape")
    terminal.wait_for("Enter Details")
    terminal.press("q")
    assert terminal.wait_exit() == 0
