"""/proc hides some of the machine, or gives counts that cannot be true."""
import os

import pytest

from harness import NOBODY, skip_or_fail

PARTIAL = "The list is partial"
OWN_PIDS = ["unshare", "--pid", "--fork", "--mount-proc"]
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@pytest.fixture(autouse=True)
def needs_namespaces(machine):
    if machine.run([*OWN_PIDS, "true"]).returncode != 0:
        skip_or_fail("namespaces cannot be made here")


def with_mount(*arguments):
    """Runs what follows in a mount namespace of its own, so the machine's /proc stays as it is."""
    return ["unshare", "--mount", "sh", "-c", 'mount $0 && exec "$@"',
            " ".join(map(str, arguments))]


def with_proc(options):
    return with_mount("-t proc -o", options, "proc /proc")


def says(report, words):
    return any(words in note for note in report["notes"])


@pytest.mark.parametrize("options", ["hidepid=1", "hidepid=2"])
def test_hidepid_leaves_a_user_their_own_processes_and_says_so(stalltop, workloads, options):
    own, other = workloads.burn("own", user=NOBODY), workloads.burn("other")
    under = [*with_proc(options), *AS_NOBODY]
    report = stalltop.report(under=under)
    assert report.row(pid=own.pid)["cpu_pct"] > 0
    assert not report.find(pid=other.pid)
    assert says(report, f"{PARTIAL}: /proc hides")
    # The hidden process's time is not put down to short lives alone.
    assert "tasks that are out of sight" in stalltop.batch(under=under)


def test_hidepid_hides_nothing_from_root(stalltop, workloads):
    other = workloads.burn("other", user=NOBODY)
    report = stalltop.report(under=with_proc("hidepid=2"))
    assert report.find(pid=other.pid) and not says(report, "/proc hides")


def test_a_container_says_that_its_list_is_partial(stalltop):
    report = stalltop.report("-i", under=OWN_PIDS)
    assert report.column("name") == ["stalltop"]
    assert says(report, f"{PARTIAL}: a PID namespace")


@pytest.mark.parametrize("under", [OWN_PIDS, [*with_proc("hidepid=2"), *AS_NOBODY]],
                         ids=["namespace", "hidepid"])
@pytest.mark.parametrize("form", ["csv", "prometheus", "tiptop"])
def test_a_format_without_notes_says_once_that_the_list_is_partial(stalltop, under, form):
    result = stalltop.run("-n", 3, "-d", 0.1, "--format", form, under=under)
    assert (result.returncode, result.stderr.count(PARTIAL)) == (0, 1)
    if form == "prometheus":
        assert 'stalltop_process_list_partial{view="processes"} 1\n' in result.stdout


def test_prometheus_and_json_agree_on_whether_the_list_is_partial(stalltop):
    partial = says(stalltop.report("-d", 0.1), PARTIAL)
    result = stalltop.run("-n", 1, "-d", 0.1, "--format", "prometheus")
    assert f'stalltop_process_list_partial{{view="processes"}} {partial:d}\n' in result.stdout
    assert (PARTIAL in result.stderr) == partial


def test_the_proc_of_another_pid_namespace_is_refused(stalltop):
    result = stalltop.run("-b", "-n", 1, under=["unshare", "--pid", "--fork"])
    assert result.returncode == 1 and "another PID namespace" in result.stderr


def test_without_proc_stat_tasks_are_shown_and_the_machine_is_unknown(stalltop, workloads):
    process = workloads.burn("burn")
    report = stalltop.report("--view", "cpus", under=with_mount("--bind /dev/null /proc/stat"))
    assert report["view"] == "processes" and report.row(pid=process.pid)["cpu_pct"] > 0
    assert report["system"]["cpu_pct"] is None
    assert says(report, "/proc/stat is hidden")


def made_up_stat(first_digit):
    """An idle machine whose CPUs 1 to 69 are offline."""
    ticks = f"{first_digit}000000 0 1000 1000 0 0 0 0 0 0"
    return f"cpu  {ticks}\ncpu0 {ticks}\ncpu70 {ticks}\nctxt 1000\n".encode()


def test_cpus_keep_their_numbers_across_a_gap(stalltop, machine):
    path = machine.new_path("stat")
    path.write_bytes(made_up_stat(5))
    report = stalltop.report("-d", 0.1, "--view", "cpus",
                             under=with_mount("--bind", path, "/proc/stat"))
    assert report.column("cpu") == [0, 70]


@pytest.mark.parametrize("digit", [1, 9], ids=["back", "ahead"])
def test_a_jump_in_proc_stat_costs_one_interval(stalltop, machine, digit):
    path = machine.new_path("stat")
    path.write_bytes(made_up_stat(5))
    stream = stalltop.stream("-d", 0.1, "--view", "cpus",
                             under=with_mount("--bind", path, "/proc/stat"))
    whole, one_cpu = [], []

    def both_had_a_gap_and_are_back(report):
        whole.append(report["system"]["cpu_pct"])
        one_cpu.append(report.row(cpu=0)["cpu_pct"])
        return all(None in seen[:-2] for seen in (whole, one_cpu))

    stream.until(lambda report: report["system"]["cpu_pct"] is not None)
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), made_up_stat(digit), 0)
    stream.until(both_had_a_gap_and_are_back)
    assert whole.count(None) == one_cpu.count(None) == 1
    assert set(one_cpu) == {None, 0}
