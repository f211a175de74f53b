"""Files that release 0.1.0 wrote still open whole, and give what that release printed for them."""
import configparser
import json
import re
import tarfile

import pytest

from harness.stage import TOP

RELEASE = TOP / "tests/data/release-0.1.0"
COMMANDS = {name: args for name, *args in
            map(str.split, (RELEASE / "commands.txt").read_text().splitlines())}


def run(stalltop, *args, **env):
    result = stalltop.run(*args, under=["env", "-C", RELEASE], env={"TZ": "UTC", **env})
    assert result.returncode == 0, result.stderr
    assert "Skipped" not in result.stderr and ".ini" not in result.stderr
    return result.stdout


def without_new_keys(now, released):
    if isinstance(now, dict) and isinstance(released, dict):
        return {key: without_new_keys(now[key], released[key]) for key in now if key in released}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(without_new_keys, now, released))
    return now


def without_new_columns(name, text):
    """Leaves out the columns that were added since. In CSV, only `quality` may follow them."""
    if name.endswith(".csv"):
        assert text.splitlines()[0].endswith(",wasted_cpu_pct,limited_by,quality")
        text = re.sub(r" (wasted_cpu_pct|limited_by):\w+", "", text)
        return re.sub(r"(?:,[^,\n]*){2}(,[^,\n]*)$", r"\1", text, flags=re.MULTILINE)
    for column in "  WASTED ", "LIMIT   ":
        if title := re.search(f"^(.*){column}", text, re.MULTILINE):
            text = re.sub(rf"^( .{{{len(title[1]) - 1}}}).{{8}}", r"\1", text, flags=re.MULTILINE)
    return text


def assert_as_released(name, text):
    released = (RELEASE / "printed" / name).read_bytes().decode()
    if name.endswith(".json"):
        text, released = ([json.loads(line) for line in both.splitlines()]
                          for both in (text, released))
        text = without_new_keys(text, released)
    else:
        text = without_new_columns(name, text)
        shortage = r"The machine is short of CPUs: it has 2, and work for [0-9.]+\."
        text = re.sub(f"{shortage} | {shortage}", "", text)
        # The headline has been reworded since.
        released = released.replace("is memory-bound", "stalls on cache or DRAM accesses")
    assert released and text == released


def options_in(text):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return dict(parser["options"])


@pytest.fixture
def own_files(tmp_path):
    """A configuration folder that has the release's themes and CPUs as the user's own."""
    with tarfile.open(RELEASE / "themes-and-cpus.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            path = tmp_path / "stalltop" / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_prints_what_the_release_did(stalltop, name):
    assert_as_released(name, run(stalltop, *COMMANDS[name]))


@pytest.mark.parametrize("name", ["saved-by-w.ini", "dumped.ini"])
def test_saved_options_are_in_effect(stalltop, name):
    saved = options_in((RELEASE / "saved-by-w.ini").read_text())
    assert saved.items() <= options_in(run(stalltop, "--config", name, "--dump-config")).items()


def test_its_cpu_files_give_the_same_figures_as_a_users_own(stalltop, own_files):
    assert_as_released("hardware.json",
                       run(stalltop, *COMMANDS["hardware.json"], XDG_CONFIG_HOME=own_files))
    icelake = own_files / "stalltop/cpus/icelake.ini"
    icelake.write_text(icelake.read_text().replace("= Ice Lake", "= Own Lake"))
    assert "Own Lake" in run(stalltop, "explain", "--cpu", "icelake", "../perf-stat/icelake.txt",
                             XDG_CONFIG_HOME=own_files)


def test_each_of_its_cpu_files_may_be_the_users_only_one(stalltop, own_files):
    folder = own_files / "stalltop/cpus"
    released = {path: path.read_bytes() for path in folder.iterdir()}
    for kept, text in released.items():
        for path in released:
            path.unlink(missing_ok=True)
        kept.write_bytes(text)
        for cpu in ("arrowlake-p", "zen6"):
            assert "perf stat" in run(stalltop, "explain", "--cpu", cpu, "--command",
                                      XDG_CONFIG_HOME=own_files), kept.name


def test_generic_events_of_a_cpu_that_has_since_got_a_file_are_read(stalltop, machine, tmp_path):
    text = machine.output(["zstd", "-dc", RELEASE / "hardware.st"])
    for icelake, lunarlake in [
            ('"model":106', '"model":189'),
            ('"LONGEST_LAT_CACHE.MISS","type":4,"config":16686', '"cache_misses","config":3'),
            ('"MEM_LOAD_RETIRED.L1_MISS"', '"l1_dcache_load_misses"')]:
        assert icelake in text
        text = text.replace(icelake, lunarlake)
    (tmp_path / "lunarlake.st").write_text(text)
    before, after = (run(stalltop, "replay", "--format", "csv", "--sort", "pid",
                         "--columns", "pid,llc_mpki,l1d_mpki", path)
                     for path in ("hardware.st", tmp_path / "lunarlake.st"))
    assert after == before and re.search(r"Z,\d+,[\d.]+,\d", after)


@pytest.mark.parametrize("theme", ["default", "light", "colorblind", "monochrome"])
def test_its_themes_load_as_a_users_own(screen, own_files, theme):
    themes = own_files / "stalltop/themes"
    (themes / "own.ini").write_bytes((themes / f"{theme}.ini").read_bytes())
    terminal = screen("replay", "--theme", "own", RELEASE / "hardware.st",
                      env={"XDG_CONFIG_HOME": own_files})
    assert "warning" not in terminal.wait_for("membound")


@pytest.mark.parametrize("text, shown", [
    ("[term resident_bytes]\nformula = 7\n[column x]\nformula = resident_bytes", "7"),
    ("[term cgroup_memory_bytes]\nformula = 7\n[column x]\nformula = cgroup_memory_bytes",
     "7"),
    ("[events]\nresident_bytes = page-faults\n[column x]\nformula = resident_bytes", "-"),
    ("[column x]\nfield = resident_bytes", r"\d{6,}"),
    ("[column x]\nfield = resident_bytes\nformat = bytes\n"
     "[column x]\nfield = resident_bytes\nwidth = 9", r"[\d.]+[KM]"),
])
def test_names_that_became_figures_keep_their_meaning(stalltop, tmp_path, text, shown):
    (tmp_path / "config.ini").write_text(text)
    printed = run(stalltop, "replay", "-b", "-n", 1, "--top", 1, "--config",
                  tmp_path / "config.ini", "--columns", "x,resident_bytes", "processes.st")
    assert re.search(rf"^ *{shown} +[\d.]+[KM]$", printed, re.MULTILINE), printed
