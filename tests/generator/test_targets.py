"""The ABIs and the object formats."""

import re
import subprocess
import sys

import pytest

from farm_generator import GROUPS, METHODS
from farm_generator.isa import MACHINES
from tests.generator import models
from tests.generator.building import ARCHES, HERE, emulator, gcc, kernel_of, link


def sentinels_survive(method, arch, folder):
    kernel = kernel_of(models.random_case(1)[0], method, arch, registers=99, pack="full")
    program = link(kernel, folder, gcc(arch), "-static", HERE / "sentinels.c")
    return subprocess.run([*emulator(arch), program], check=False).returncode == 0


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("method", GROUPS["paper"])
def test_callee_saved_registers_survive(method, arch, tmp_path):
    assert sentinels_survive(method, arch, tmp_path)


@pytest.mark.parametrize(("arch", "register"), [("x86_64", "r15"), ("aarch64", "x28"), ("aarch64", "d15")])
def test_the_sentinels_notice_a_register_that_is_not_saved(arch, register, tmp_path, monkeypatch):
    monkeypatch.setattr(MACHINES[arch], "CALLEE_SAVED", MACHINES[arch].CALLEE_SAVED - {register})
    assert not sentinels_survive("hybrid-node", arch, tmp_path)


@pytest.mark.parametrize("method", GROUPS["paper"])
def test_the_platform_registers_are_never_named(method):
    kernel = kernel_of(models.random_case(1)[0], method, "aarch64", registers=99, pack="full")
    named = set(re.findall(r"\b[xw](\d+)\b", kernel.files["forest_part_0.S"].decode()))
    assert "3" in named
    assert not named & {"18", "29", "30"}


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize(
    "method", [name for name, method in METHODS.items() if name == "auto" or not method.vectors]
)
def test_macos_kernels_compile_and_link(method, arch, tmp_path):
    zig = (sys.executable, "-m", "ziglang", "cc", "-target", f"{arch}-macos", "-fno-sanitize=undefined")
    kernel = kernel_of(models.random_case(0)[0], method, arch, "macos", pack="full")
    program = link(kernel, tmp_path, zig, "-rtlib=none", HERE / "runner.c")
    assert program.read_bytes()[:4] == (0xFEEDFACF).to_bytes(4, "little")
