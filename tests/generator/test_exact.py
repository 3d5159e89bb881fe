"""Every method, executed on both instruction sets, against scikit-learn."""

import subprocess

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from farm_generator import GROUPS, METHODS
from tests.generator import models
from tests.generator.building import ARCHES, HERE, assert_as_trainer, check, gcc, kernel_of, link


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_random_forests(seed, method, arch, tmp_path):
    check(*models.random_case(seed), tmp_path, method, arch, isa="avx2")


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("method", GROUPS["paper"])
@pytest.mark.parametrize(("registers", "pack"), [(0, None), (2, "full"), (99, "full"), (99, "none")])
def test_registers_and_packs(registers, pack, method, arch, tmp_path):
    check(*models.random_case(1), tmp_path, method, arch, registers=registers, pack=pack)


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("method", [method for method in METHODS if method != "auto"])
@pytest.mark.parametrize("case", [models.giant, models.chain, models.wide])
def test_extreme_shapes(case, method, arch, tmp_path):
    # Optimising the giant's C would take minutes. clang is the assembler that lets far branches wrap around.
    compiler = ("clang", f"--target={arch}-linux-gnu", "-O0")
    check(*case(), tmp_path, method, arch, compiler, pack="full", isa="avx2")


@pytest.mark.parametrize("method", ["bit-sliced", "interleaved", "hybrid-node", "if-else"])
def test_a_model_that_is_one_leaf(method, tmp_path):
    rows = np.zeros((4, 2))
    check(DecisionTreeClassifier().fit(rows, [0, 1, 1, 2]), rows, tmp_path, method, "x86_64", isa="avx2")


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("method", ["if-else", "hybrid-node"])
def test_parts_call_each_other(method, arch, tmp_path, monkeypatch):
    monkeypatch.setattr("farm_generator.methods.if_else.PART_NODES", 1)
    monkeypatch.setattr("farm_generator.assembly.PART_NODES", 1)
    model, rows = models.random_case(0)
    assert sum("part" in unit for unit in kernel_of(model, method, arch).units) == len(model.estimators_)
    check(model, rows, tmp_path, method, arch)


@pytest.mark.parametrize(("arch", "isa"), [("x86_64", "avx2"), ("x86_64", "avx512"), ("aarch64", "neon")])
@pytest.mark.parametrize("name", models.SMALL_TREES)
def test_each_way_to_the_leaves_of_small_trees(name, arch, isa, tmp_path):
    model, rows = models.small_trees(name)
    constants = kernel_of(model, "bit-sliced").files["engine.h"].decode()
    assert all(f"#define {line}\n" in constants for line in models.SMALL_TREES[name][1]), constants
    check(model, rows, tmp_path, "bit-sliced", arch, isa=isa)


@pytest.mark.parametrize("seed", range(3))
def test_plain_words(seed, tmp_path):
    check(*models.random_case(seed), tmp_path, "auto", "x86_64", isa="scalar")


@pytest.mark.parametrize("cpu", ["Nehalem", "SandyBridge", "Haswell"])
def test_only_instructions_that_the_cpu_has_are_executed(cpu, tmp_path):
    model, rows = models.random_case(0)
    kernel = kernel_of(model, "auto")
    assert "avx512.c" in kernel.units
    program = link(kernel, tmp_path, gcc("x86_64"), "-static", HERE / "runner.c")
    assert_as_trainer(["qemu-x86_64", "-cpu", cpu, program], model, rows)


@pytest.mark.parametrize("case", [0, 1, "numbers, shuffled doubles"])
def test_avx512_on_emulated_intrinsics(case, tmp_path):
    """qemu has no AVX-512, so SIMDe stands in for its intrinsics and the compiler splits the wide vectors."""
    model, rows = (models.small_trees if case in models.SMALL_TREES else models.random_case)(case)
    kernel = kernel_of(model, "auto")
    for name, content in kernel.files.items():
        emulated = b"#define SIMDE_ENABLE_NATIVE_ALIASES\n#include <simde/x86/avx512.h>"
        content = content.replace(b"#include <immintrin.h>", emulated).replace(b"avx512f,avx512bw", b"sse2")
        (tmp_path / name).write_bytes(content)
    (tmp_path / "variants.h").write_text("#define forest_scalar forest_avx512\n")
    units = [unit for unit in kernel.units if unit not in ("scalar.c", "avx2.c")]
    subprocess.run(["clang", "-w", "-O0", "-I.", HERE / "runner.c", *units, "-lm"], cwd=tmp_path, check=True)
    assert_as_trainer([tmp_path / "a.out"], model, rows)


@pytest.mark.parametrize("case", [1, "numbers, shuffled floats"])
def test_no_undefined_behaviour(case, tmp_path):
    sanitized = ("gcc", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    model, rows = (models.small_trees if case in models.SMALL_TREES else models.random_case)(case)
    program = link(kernel_of(model, "auto", isa="avx2"), tmp_path, sanitized, HERE / "runner.c")
    assert_as_trainer(["env", "ASAN_OPTIONS=detect_leaks=0", program], model, rows)
