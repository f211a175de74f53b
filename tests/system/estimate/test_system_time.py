"""The verdicts faults and syscalls, from this kernel's call chains and from its rates."""
import json

import pytest

from harness import NOBODY, skip_or_fail

COLUMNS = ["--columns", "pid,name,verdict,fault_kind,top_syscall"]


@pytest.fixture
def kernel_symbols():
    with open("/proc/kallsyms", encoding="ascii") as symbols:
        if not any(int(line.split()[0], 16) for line in symbols):
            skip_or_fail("the kernel hides the addresses of its symbols")


@pytest.mark.serial
@pytest.mark.usefixtures("kernel_symbols")
def test_samples_name_the_fault_and_the_call(stalltop, workloads):
    faults, calls = workloads.incident("faults"), workloads.incident("syscalls")

    def named(report):
        faulting, calling = report.row(pid=faults.pid), report.row(pid=calls.pid)
        return (faulting["verdict"], faulting["fault_kind"]) == ("faults", "anonymous") and (
            calling["verdict"] == "syscalls" and calling["top_syscall"] in ("read", "write"))

    stalltop.stream(*COLUMNS, "-p", f"{faults.pid},{calls.pid}").until(named)


@pytest.mark.serial
def test_rates_decide_for_an_ordinary_user_with_only_proc(stalltop, workloads):
    processes = [workloads.incident(kind, user=NOBODY) for kind in ("faults", "syscalls")]
    report = stalltop.stream(*COLUMNS, "--counters", "proc", "-u", NOBODY, user=NOBODY).until(
        lambda report: [report.row(pid=process.pid)["verdict"] for process in processes]
        == ["faults", "syscalls"])
    assert report.row(pid=processes[1].pid)["top_syscall"] is None


@pytest.mark.parametrize("user", [None, NOBODY])
def test_stat_counts_the_reads_and_writes_of_a_command_and_its_children(stalltop, user):
    script = "dd if=/dev/zero of=/dev/null bs=1 count=20000 status=none; :"
    result = stalltop.run("stat", "--format", "json", "--", "sh", "-c", script, user=user)
    report = json.loads(result.stderr)
    calls = report["metrics"]["rw_calls_per_s"] * report["metrics"]["elapsed_s"]
    assert 40000 <= calls < 40200
