"""Runtimes are recognised whatever their names, and a busy garbage collector gets its verdict."""
import json
import shutil
import subprocess

import pytest

from harness import NOBODY, sanitizer, skip_or_fail
from harness.prometheus import UNPACKED
from harness.stage import TOP

COLUMNS = ("--columns", "pid,software,gc_pct,verdict")


def row_when(stream, process, condition):
    report = stream.until(lambda report: any(map(condition, report.find(pid=process.pid))))
    return report.row(pid=process.pid)


@pytest.fixture(scope="module")
def java(machine):
    """java(*options) gives a command that keeps 24 MiB alive and allocates, as `kafka`."""
    if not shutil.which("javac"):
        pytest.skip("there is no JDK: ./bootstrap install bench")
    folder = machine.new_path("java")
    folder.mkdir(mode=0o755)
    subprocess.check_call(["javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d", folder,
                           TOP / "tests/bench/scripts/Causes.java"])
    (folder / "kafka").symlink_to(shutil.which("java"))
    return lambda *options: [folder / "kafka", "-XX:-UsePerfData", "-Xmx34m", *options, "-cp",
                             folder, "Causes", "allocate"]


def test_the_serial_collector_is_found_by_its_functions(stalltop, workloads, java):
    jvm = workloads.start(*java("-XX:+UseSerialGC", "-XX:NewSize=1m", "-XX:MaxNewSize=1m",
                                "-XX:MaxTenuringThreshold=0"), user=NOBODY)
    stream = stalltop.stream("-p", jvm.pid, *COLUMNS, user=NOBODY)
    row = row_when(stream, jvm, lambda row: row["verdict"] == "gc")
    assert "jvm" in row["software"].split()
    assert row["quality"]["gc_pct"] == "estimated"


def test_another_users_jvm_is_judged_by_its_threads(stalltop, workloads, java):
    jvm = workloads.start(*java("-XX:+UseG1GC"))
    stream = stalltop.stream("-p", jvm.pid, "--counters", "proc", *COLUMNS, user=NOBODY)
    row = row_when(stream, jvm, lambda row: row["verdict"] == "gc")
    assert "jvm" in row["software"].split()


def test_a_stripped_go_program_is_judged_by_its_functions(stalltop, folder):
    promtool = (shutil.which("promtool") or shutil.which("promtool", path=UNPACKED)
                or skip_or_fail("promtool is not installed"))
    rules = [{"record": f"r{i}", "expr": f"sum(rate(m{i}[5m]))"} for i in range(8000)]
    (folder / "rules").write_text(json.dumps({"groups": [{"name": "g", "rules": rules}]}))

    def gc_pct(setting):
        stalltop.output("stat", "--counters", "software", "--format", "json", "-o", folder / "out",
                        "--", promtool, "check", "rules", *[folder / "rules"] * 2,
                        env={"GOGC": setting})
        return json.loads((folder / "out").read_text())["metrics"]["gc_pct"]

    assert gc_pct("15") >= 30
    assert gc_pct("off") < 5


def test_a_runtime_without_names_gets_no_all_clear(stalltop, workloads, folder):
    if sanitizer.built_in():
        pytest.skip("a sanitizer's runtime has to be the first library")
    library = folder / "libjvm.so"
    subprocess.run(["cc", "-shared", "-xc", "-o", library, "-"], input=b"int f(void) { return 0; }",
                   check=True)
    plain = workloads.kernel("div")
    nameless = workloads.kernel("div", env={"LD_PRELOAD": str(library)})
    stream = stalltop.stream("--counters", "software", "-p", f"{plain.pid},{nameless.pid}",
                             "--columns", "pid,software,gc_pct,est_memory_pct,verdict")
    assert row_when(stream, plain, lambda row: row["verdict"] == "likely_cpu")["gc_pct"] == 0
    row = row_when(stream, nameless, lambda row: row["est_memory_pct"] is not None
                   and "jvm" in (row["software"] or ""))
    assert (row["gc_pct"], row["verdict"]) == (None, None)
