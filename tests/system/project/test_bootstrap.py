"""bootstrap, in a made-up checkout whose PATH has stand-ins for the package managers and the
build tools. Nothing is installed."""
import shutil
import subprocess

import pytest

from harness.stage import TOP

UTILITIES = ("bash", "cat", "chmod", "cp", "dirname", "env", "grep", "mkdir", "nproc", "readlink",
             "rm", "sort", "tail", "touch")
PROGRAM = '#!/bin/sh\nprintf "[%s]" "$PWD" "$@"; cat; exit 3\n'
# A pkg-config module is missing while ROOT/missing names it.
INSTALL = 'case "$*" in *install*) echo noise; : >"$ROOT/missing" ;; esac'
STAND_INS = {
    "id": "echo 0",
    "apt-cache": 'echo "Package: $3"',
    "gcc": "",
    "clang": "",
    "automake": "",
    "pkg-config": '! grep -qx -- "${2%% *}" "$ROOT/missing"',
    "autoreconf": 'echo noise; printf "#!/bin/sh\\ntouch Makefile" >../configure;'
                  "chmod +x ../configure",
    "make": 'echo noise; cp "$ROOT/program" stalltop; chmod +x stalltop',
}


class Checkout:
    def __init__(self, root):
        self.root = root
        (root / "bin").mkdir()
        (root / "program").write_text(PROGRAM)
        (root / "calls").touch()
        shutil.copy(TOP / "bootstrap", root)
        for name in UTILITIES:
            (root / "bin" / name).symlink_to(shutil.which(name))
        for name, body in STAND_INS.items():
            self.provide(name, body)
        self.lack()

    def provide(self, name, body):
        path = self.root / "bin" / name
        path.write_text(f'#!/bin/sh\necho "{name} $*" >>"$ROOT/calls"\n{body}\n')
        path.chmod(0o755)

    def lack(self, *modules):
        (self.root / "missing").write_text("".join(f"{module}\n" for module in modules))

    def calls(self, name):
        return [call for call in (self.root / "calls").read_text().splitlines()
                if call.startswith(f"{name} ")]

    def bootstrap(self, *args):
        return subprocess.run([self.root / "bootstrap", *args], cwd="/", input="typed", text=True,
                              env={"PATH": self.root / "bin", "ROOT": self.root},
                              capture_output=True)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_the_program_gets_the_arguments_folder_and_streams_to_itself(checkout):
    checkout.provide("apt-get", INSTALL)
    checkout.lack("json-c")
    result = checkout.bootstrap("run", "-p", "two words")
    assert (result.returncode, result.stdout) == (3, "[/][-p][two words]typed")


def test_an_optional_library_that_cannot_be_had_does_not_stop_the_build(checkout):
    checkout.provide("apt-get", "exit 100")
    checkout.lack("libbpf")
    result = checkout.bootstrap("run")
    assert result.returncode == 3
    assert "libbpf-dev" in result.stderr


@pytest.mark.parametrize("manager, packages", [("apt-get", "libjson-c-dev libproc2-dev"),
                                               ("dnf", "json-c-devel procps-ng-devel")])
def test_only_what_is_missing_is_named_and_installed(checkout, manager, packages):
    checkout.provide(manager, INSTALL)
    checkout.lack("json-c", "libproc2", "libprocps")
    assert f"missing packages: {packages}" in checkout.bootstrap("run").stderr
    assert checkout.calls(manager)[-1].endswith(packages)
    assert checkout.calls("sudo") == []


def test_a_release_with_the_older_procps_gets_its_package(checkout):
    checkout.provide("apt-get", INSTALL)
    checkout.provide("apt-cache", "exit 100")
    checkout.lack("libproc2", "libprocps")
    assert checkout.bootstrap("run").returncode == 3
    assert checkout.calls("apt-get")[-1].endswith(" libprocps-dev")


def test_the_older_procps_is_enough(checkout):
    checkout.lack("libproc2")
    assert checkout.bootstrap("install", "build").returncode == 0


def test_one_unavailable_extra_does_not_cost_the_others(checkout):
    checkout.provide("apt-get", 'case "$*" in *libbpf-dev*) exit 100 ;;'
                                '*libdw-dev) echo libbpf >"$ROOT/missing" ;; esac')
    checkout.lack("libbpf", "libdw")
    result = checkout.bootstrap("run")
    assert result.returncode == 3
    assert "too old on this system: libbpf-dev\n" in result.stderr


def test_running_needs_no_test_tools(checkout):
    checkout.lack("cmocka")
    assert checkout.bootstrap("run").returncode == 3
    assert "libcmocka-dev" in checkout.bootstrap("check").stderr


def test_servers_are_unpacked_and_systemd_is_left_alone(checkout):
    checkout.provide("apt-get", 'case "$*" in *download*) touch server.deb ;; esac')
    checkout.provide("dpkg-deb", "")
    checkout.provide("systemctl", "")
    checkout.bootstrap("install", "test", "bench")
    _, download, install = (call.split() for call in checkout.calls("apt-get")[:3])
    servers = {"prometheus", "prometheus-node-exporter", "redis-server"}
    assert "download" in download and servers <= set(download)
    assert "install" in install and not servers & set(install)
    assert checkout.calls("dpkg-deb") == ["dpkg-deb --extract server.deb ."]
    assert checkout.calls("systemctl") == []
    assert not list(checkout.root.rglob("*.deb"))


def test_a_user_goes_through_sudo_the_first_time_only(checkout):
    checkout.provide("id", "echo 1000")
    checkout.provide("sudo", 'exec "$@"')
    checkout.provide("dnf", INSTALL)
    checkout.lack("json-c")
    assert checkout.bootstrap("run").returncode == 3
    assert checkout.bootstrap("run").stderr == ""
    assert checkout.calls("sudo") == ["sudo dnf -q install -y json-c-devel"]


def test_a_user_without_sudo_is_told_what_to_ask_for(checkout):
    checkout.provide("id", "echo 1000")
    checkout.provide("apt-get", INSTALL)
    checkout.lack("ncursesw")
    result = checkout.bootstrap("run")
    assert result.returncode == 1
    assert "libncurses-dev" in result.stderr
    assert "as root" in result.stderr
    assert checkout.calls("apt-get") == []


def test_elsewhere_the_packages_are_only_listed(checkout):
    (checkout.root / "bin/automake").unlink()
    checkout.lack("json-c")
    result = checkout.bootstrap("run")
    assert result.returncode == 1
    assert "missing packages: automake libjson-c-dev\n" in result.stderr
    assert checkout.calls("make") == []


@pytest.mark.parametrize("manager_does, message", [("exit 100", "could not install"),
                                                   ("exit 0", "still missing")])
def test_an_install_that_does_not_help_stops_it(checkout, manager_does, message):
    checkout.provide("apt-get", manager_does)
    checkout.lack("json-c")
    result = checkout.bootstrap("run")
    assert result.returncode == 1
    assert message in result.stderr


def test_a_failed_build_shows_its_errors_and_starts_no_stale_program(checkout):
    checkout.bootstrap("run")
    checkout.provide("make", "echo 'main.c:1: error'; exit 2")
    result = checkout.bootstrap("run")
    assert (result.returncode, result.stdout) == (1, "")
    assert "main.c:1: error" in result.stderr


@pytest.mark.parametrize("args", [[], ["walk"], ["install"], ["install", "build", "all"]])
def test_bad_usage_has_status_2(checkout, args):
    result = checkout.bootstrap(*args)
    assert result.returncode == 2
    assert "usage" in result.stderr
