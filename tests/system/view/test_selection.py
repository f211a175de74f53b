"""Which rows are shown, and in which order."""
import os
import pwd
import signal

import pytest

from harness import NOBODY, Report


def pid_list(*processes):
    return ",".join(str(process.pid) for process in processes)


def test_pids_select_rows(stalltop, workloads):
    first, _, third = (workloads.tasks("naps", 1000) for _ in range(3))
    report = stalltop.report("-i", "-p", pid_list(first, third))
    assert sorted(report.column("pid")) == sorted([first.pid, third.pid])


def test_part_of_a_name_selects_rows(stalltop, workloads):
    part = f"x{os.getpid()}x"
    wanted = workloads.burn(f"a{part}b")
    workloads.burn("other")
    assert stalltop.report("-p", part).column("pid") == [wanted.pid]


@pytest.mark.parametrize("user", [NOBODY, pwd.getpwuid(NOBODY).pw_name])
def test_a_user_by_name_or_number_selects_rows(stalltop, workloads, user):
    theirs = workloads.burn("theirs", user=NOBODY)
    workloads.burn("ours")
    report = stalltop.report("-u", user)
    assert theirs.pid in report.column("pid")
    assert set(report.column("user")) == {pwd.getpwuid(NOBODY).pw_name}


def test_idle_processes_are_shown_only_on_request(stalltop, workloads):
    sleeper = workloads.tasks("idle", "sleeper")
    assert not stalltop.report().find(pid=sleeper.pid)
    assert stalltop.report("-i").row(pid=sleeper.pid)["cpu_pct"] == 0


def test_the_busiest_comes_first_and_top_keeps_only_it(stalltop, workloads):
    before, busy, after = (workloads.tasks("idle", "before"), workloads.burn("busy"),
                           workloads.tasks("idle", "after"))
    three = ("-i", "-p", pid_list(before, busy, after))
    assert stalltop.report(*three).column("pid")[0] == busy.pid
    assert stalltop.report(*three, "--reverse").column("pid")[2] == busy.pid
    assert stalltop.report(*three, "--top", 1).column("pid") == [busy.pid]


def test_any_column_sorts_largest_first_even_if_it_is_not_shown(stalltop, workloads):
    faulting, spinning = workloads.tasks("churn", "faulting"), workloads.burn("spinning")
    options = ("-p", pid_list(faulting, spinning), "--columns", "name", "--sort", "faults_per_s")
    assert stalltop.report(*options).column("name") == ["faulting", "spinning"]
    assert stalltop.report(*options, "--reverse").column("name") == ["spinning", "faulting"]


def test_command_lines_are_shown_on_request(stalltop, workloads):
    process = workloads.tasks("idle", "short", "--an-argument")
    only = ("-i", "-p", process.pid)
    assert "--an-argument" not in stalltop.batch(*only)
    assert "idle short --an-argument" in stalltop.batch(*only, "-c")
    command = stalltop.report(*only, "-c").row(pid=process.pid)["command"]
    assert command.endswith("tasks idle short --an-argument")


def test_a_huge_command_line_is_cut_with_a_mark(stalltop, workloads):
    process = workloads.tasks("idle", "long", "x" * 100_000)
    command = stalltop.report("-i", "-c", "-p", process.pid).row(pid=process.pid)["command"]
    assert 4000 < len(command.encode()) < 4200
    assert command.endswith(("…", "..."))


def test_an_exited_process_leaves_the_table_unless_rows_are_sticky(stalltop, workloads):
    process = workloads.burn("brief")
    plain, sticky = stalltop.stream("-i"), stalltop.stream("--sticky")
    plain.next().row(pid=process.pid)
    assert not sticky.next().row(pid=process.pid).get("exited")
    process.stop()
    plain.until(lambda report: not report.find(pid=process.pid))
    sticky.until(lambda report: report.find(pid=process.pid, exited=True))
    assert sticky.next().row(pid=process.pid, exited=True)["name"] == "brief"


@pytest.mark.parametrize("view", [["-H"], ["--view", "threads"]], ids=" ".join)
def test_the_thread_view_has_a_row_for_each_thread(stalltop, workloads, view):
    process = workloads.burn("main", "second")
    report = stalltop.report(*view, "-p", process.pid)
    assert report["view"] == "threads"
    assert report.column("pid") == [process.pid] * 2
    assert report.row(name="main")["tid"] == process.pid
    assert sorted(report.column("tid")) == sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))


def test_a_launched_command_is_watched_until_it_ends(stalltop, machine):
    text = stalltop.output("-b", "-d", 0.2, "--format", "json", "--",
                           machine.program("burn"), 1.5, "launched")
    assert any(Report.parse(line).find(name="launched") for line in text.splitlines())


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill $$", 143)])
def test_the_status_of_a_launched_command_is_passed_on(stalltop, script, status):
    assert stalltop.run("-b", "-d", 0.2, "--", "sh", "-c", script).returncode == status


def test_a_command_that_cannot_be_launched_is_named(stalltop):
    result = stalltop.run("-b", "--", "no-such-command")
    assert result.returncode in (1, 127)
    assert "no-such-command" in result.stderr


@pytest.mark.parametrize("columns", [("--columns", "pid,command"), ("--sort", "command")],
                         ids=" ".join)
def test_columns_do_not_change_what_a_text_selects(stalltop, workloads, columns):
    text = f"y{os.getpid()}y"
    named, argued = workloads.tasks("idle", text), workloads.tasks("idle", "argued", text)
    assert stalltop.report("-i", "-p", text, *columns).column("pid") == [named.pid]
    watching = stalltop.report("-p", pid_list(named, argued), "-w", text, *columns)
    assert [row["pid"] for row in watching.find(watched=True)] == [named.pid]


def test_a_text_selects_by_command_line_on_request_but_never_stalltop(stalltop, workloads,
                                                                      machine):
    text = f"z{os.getpid()}z"
    argued = workloads.tasks("idle", "argued", text)
    assert stalltop.report("-i", "-c", "-p", text).column("pid") == [argued.pid]
    path = machine.new_path("recording")
    stalltop.output("record", "-n", 1, "-d", 0.1, "-i", "-c", "-p", text, path)
    for options, selected in ((), [argued.pid]), (("-c", "-p", text), [argued.pid]), \
            (("-p", text), []):
        replayed = stalltop.output("replay", "--format", "json", "-i", *options, path)
        assert Report.parse(replayed).column("pid") == selected


def test_in_tiptops_dialect_a_text_selects_by_name_or_else_by_command_line(stalltop, workloads):
    text = f"w{os.getpid()}w"
    named, argued = workloads.tasks("idle", text), workloads.tasks("idle", "argued", text.upper())

    def selected(*options):
        lines = stalltop.batch("--format", "tiptop", "-i", *options).partition("COMMAND")[2]
        return [int(line.split()[0].rstrip("+")) for line in lines.splitlines() if line.strip()]

    assert selected("-p", text) == [named.pid]
    assert selected("-p", text.upper()) == []
    assert selected("-c", "-p", text.upper()) == [argued.pid]


def second_thread(process):
    return max(set(map(int, os.listdir(f"/proc/{process.pid}/task"))) - {process.pid})


def test_the_id_of_a_thread_selects_its_process_or_itself(stalltop, workloads, machine):
    process = workloads.tasks("workers", "second")
    tid = second_thread(process)
    report = stalltop.report("-p", tid, "-w", tid)
    assert report.column("pid") == [process.pid]
    assert report.row(watched=True)["cpu_pct"] > 0
    assert stalltop.report("-H", "-p", tid).column("tid") == [tid]
    path = machine.new_path("recording")
    stalltop.output("record", "-n", 1, "-d", 0.1, "-p", tid, path)
    replayed = Report.parse(stalltop.output("replay", "--format", "json", path))
    assert replayed.column("pid") == [process.pid]


@pytest.mark.parametrize("view", ["processes", "threads"])
def test_the_id_of_an_idle_thread_selects_a_row(stalltop, workloads, view):
    process = workloads.tasks("workers", "second")
    process.signal(signal.SIGSTOP)
    report = stalltop.report("--view", view, "-p", second_thread(process))
    assert report.column("name") == ["second" if view == "threads" else "tasks"]


@pytest.mark.parametrize("command", ["stat", "profile"])
def test_stat_and_profile_take_a_thread_for_its_process(stalltop, workloads, command):
    process = workloads.tasks("workers", "second")
    tid = second_thread(process)
    text = stalltop.output(command, "-d", 0.3, "-p", tid)
    assert f"tasks (PID {process.pid})" in text if command == "stat" else "spin" in text
