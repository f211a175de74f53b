"""A user's events and CPU files give the rig's rates."""
import pytest
from pytest import approx

from harness.rigs import ANSWERS

# Too many for Skylake's four counters, so that some are multiplexed.
EVENTS = {
    "raw": ("rc5", "branch-miss"),
    "terms": ("cpu/event=0xc5,umask=0x00/", "branch-miss"),
    "ours": ("BR_INST_RETIRED.ALL_BRANCHES", "branches"),
    "generic": ("branch-misses", "branch-miss"),
    "numbers": ("type=4 config=0xc4", "branches"),
    "sysfs": ("cpu/branch-instructions/", "branches"),
}
CONFIG = "[events]\nrun_ns = task-clock\n[column run_pct]\nformula = run_ns / seconds / 1e7\n"
for name, (spec, _) in EVENTS.items():
    CONFIG += f"[events]\n{name} = {spec}\n"
    CONFIG += f"[column {name}_pki]\nformula = 1000 * {name} / instructions\n"


def config_home(machine, name, text):
    home = machine.new_path("home")
    (home / "stalltop/cpus").mkdir(parents=True)
    (home / "stalltop" / name).write_text(text)
    return {"XDG_CONFIG_HOME": home}


@pytest.mark.rig("skylake", "hybrid")
def test_columns_over_a_users_events_show_the_rates_at_once(stalltop, workloads, machine):
    pid = workloads.burn("branchy").pid
    columns = ",".join(["pid", "cpu_pct", "run_pct", "ipc"] + [f"{name}_pki" for name in EVENTS])
    env = config_home(machine, "config.ini", CONFIG)
    row = stalltop.report("--columns", columns, env=env).row(pid=pid)
    assert row["ipc"] == approx(ANSWERS["branchy"]["ipc"], rel=0.02)
    assert row["run_pct"] == approx(row["cpu_pct"], rel=0.2)
    for name, (_, answer) in EVENTS.items():
        assert row[f"{name}_pki"] == approx(ANSWERS["branchy"][answer], rel=0.03), name


@pytest.mark.rig("skylake")
def test_bpf_counts_a_users_events_too(stalltop, workloads, machine):
    pid, env = workloads.burn("branchy").pid, config_home(machine, "config.ini", CONFIG)
    stream = stalltop.stream("--engine", "bpf", "--columns", "pid,raw_pki,run_pct", env=env)
    row = stream.next().row(pid=pid)
    assert row["raw_pki"] == approx(ANSWERS["branchy"]["branch-miss"], rel=0.03)
    assert row["run_pct"] > 0


@pytest.mark.rig("skylake")
def test_a_users_cpu_file_wins_over_the_built_in_one(stalltop, workloads, machine):
    pid = workloads.burn("branchy").pid
    env = config_home(machine, "cpus/lab.ini", "[cpu]\ninherit = skylake\nmatch = intel\n"
                      "[events]\nslips = rc5\n[quantities]\nllc_misses = slips / 200\n")
    row = stalltop.report(env=env).row(pid=pid)
    assert row["llc_mpki"] == approx(ANSWERS["branchy"]["branch-miss"] / 200, rel=0.03)
