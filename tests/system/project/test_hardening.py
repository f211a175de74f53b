"""The protections that configure turns on, as the built files show them."""
import re
import subprocess

import pytest

from harness.stage import STALLTOP


def readelf(option, path=STALLTOP):
    return subprocess.run(["readelf", "--wide", option, path], env={"PATH": "/usr/bin:/bin"},
                          check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module", autouse=True)
def configured():
    """The arguments that configure was given."""
    arguments = subprocess.check_output([STALLTOP.parent / "config.status", "--config"], text=True)
    if re.search("--disable-hardening|--enable-hardening=no", arguments):
        pytest.skip("built with --disable-hardening")
    return arguments


def test_the_program_can_be_loaded_anywhere():
    assert re.search(r"Type: +DYN", readelf("--file-header"))


def test_relocations_are_read_only_from_the_start():
    assert "GNU_RELRO" in readelf("--program-headers")
    assert re.search(r"\(FLAGS\) .*BIND_NOW", readelf("--dynamic"))


def test_no_memory_is_both_writable_and_executable():
    segments = readelf("--program-headers")
    assert re.search(r"GNU_STACK .* RW  ", segments)
    assert " RWE " not in segments


def test_stack_frames_have_canaries():
    assert "__stack_chk_fail" in readelf("--dyn-syms")


@pytest.mark.unsanitized("_FORTIFY_SOURCE would hide errors from a sanitizer")
def test_an_optimised_build_checks_the_sizes_of_buffers(configured):
    if re.search(r"\bCFLAGS=(?![^']*-O[1-3sg])", configured):
        pytest.skip("_FORTIFY_SOURCE needs the optimiser")
    assert "__snprintf_chk" in readelf("--dyn-syms")


def test_every_object_allows_branch_protection():
    """Not the program: it is marked only where the C library's start files are too."""
    if not re.search("X86-64|AArch64", readelf("--file-header")):
        pytest.skip("this architecture has none")
    objects = readelf("--notes", STALLTOP.parent / "libstalltop.a").split("\nFile: ")[1:]
    assert objects
    assert [notes.split()[0] for notes in objects
            if not re.search("feature: (IBT, SHSTK|BTI, PAC)", notes)] == []
