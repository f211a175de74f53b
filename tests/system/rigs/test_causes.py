"""Contention, the kernel and the collector get their verdicts beside a PMU.

Emulation takes interrupts only between blocks of code, so the skid check fails, and samples cannot
show contended lines. Counts show those here."""
import json
import shutil
import subprocess

import pytest
from pytest import approx

from harness import NOBODY, stage
from harness.rigs import ANSWERS


def row_with_verdict(stalltop, process, verdict, *columns, **how):
    stream = stalltop.stream("--columns", ",".join(["pid", "verdict", *columns]), **how)
    report = stream.until(lambda report: report.find(pid=process.pid, verdict=verdict))
    stream.process.stop()
    return report.row(pid=process.pid)


def stat(stalltop, process, seconds, *options):
    return json.loads(stalltop.output("stat", "--format", "json", "-o", "-", "-p", process.pid,
                                      "-d", seconds, *options))


@pytest.mark.rig("zen4", "icelake", "skylake", "hybrid", "arrowlake")
def test_loads_from_another_cores_cache_give_contention(stalltop, machine, workloads):
    process = workloads.burn("contended")
    # The last CPU of `arrowlake` has no such event.
    machine.output(["taskset", "-apc", "0,1", process.pid])
    row = row_with_verdict(stalltop, process, "contention", "c2c_mpki")
    assert row["c2c_mpki"] == approx(ANSWERS["contended"]["c2c"], rel=0.02)


@pytest.mark.rig("c7i")
def test_a_filtered_count_of_such_loads_is_absent(stalltop, workloads):
    row = row_with_verdict(stalltop, workloads.burn("contended"), "memory", "c2c_mpki")
    assert (row["c2c_mpki"], row["quality"]["c2c_mpki"]) == (None, "unsupported")


@pytest.mark.rig("skylake", "none")
def test_tiny_reads_and_writes_are_named(stalltop, workloads):
    row_with_verdict(stalltop, workloads.incident("syscalls"), "syscalls")


@pytest.mark.rig("skylake", "none")
def test_a_storm_of_page_faults_is_named_from_samples(stalltop, machine, workloads, kernel_symbols):
    """An emulated fault is so slow that the rate does not explain the time. An emulated sample is
    too, so the table's budget may not last until the kernel's symbols are read."""
    def named():
        page = stat(stalltop, process, 15)
        return page["verdict"] == "faults" and page

    process = workloads.incident("faults")
    assert machine.wait_for(named, "faults")["metrics"]["est_memory_pct"] is None


@pytest.mark.rig("skylake", "none")
@pytest.mark.parametrize("user", [None, NOBODY])
def test_a_spin_lock_is_named_from_samples(stalltop, machine, workloads, user):
    """The scripted counts of this name have no PAUSE."""
    process = workloads.sharing("spinlock", "packed", user=user)
    row = row_with_verdict(stalltop, process, "spinning", "est_spin_pct", user=user)
    assert row["est_spin_pct"] > 20


@pytest.mark.rig("skylake")
def test_stat_samples_beside_the_counters_unless_told_not_to(stalltop, workloads):
    process = workloads.burn("cpubound")
    sampled = stat(stalltop, process, 2)["metrics"]
    assert sampled["est_spin_pct"] == 0 and sampled["est_memory_pct"] is None
    assert sampled["ipc"] == approx(ANSWERS["cpubound"]["ipc"], rel=0.02)
    assert stat(stalltop, process, 2, "--estimate", "off")["metrics"]["est_spin_pct"] is None


@pytest.mark.rig("none")
def test_samples_without_skid_give_no_all_clear(stalltop, workloads):
    process = workloads.burn("cpubound")
    stream = stalltop.stream("--columns", "pid,verdict,est_spin_pct")
    report = stream.until(lambda report: report.find(pid=process.pid, est_spin_pct=0))
    assert report.row(pid=process.pid)["verdict"] is None


@pytest.mark.rig("skylake")
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK: ./bootstrap install bench")
def test_a_jvm_with_a_tight_heap_is_named(stalltop, machine, workloads):
    classes = machine.new_path("classes")
    subprocess.run(["javac", "-d", classes, stage.TOP / "tests/bench/scripts/Causes.java"],
                   check=True)
    process = workloads.start("java", "-XX:+UseG1GC", "-Xmx34m", "-XX:-UseGCOverheadLimit",
                              "-cp", classes, "Causes", "allocate")
    row_with_verdict(stalltop, process, "gc")
