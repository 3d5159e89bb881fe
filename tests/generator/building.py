"""Builds a kernel for a target and runs it, under qemu where this machine is of another kind."""

import hashlib
import platform
import subprocess
from pathlib import Path

import numpy as np

from farm.cache import cached_folder
from farm.local_build import write_sources
from farm_generator import TARGETS, Options, generate
from farm_generator.importers import import_forest

HERE = Path(__file__).parent
ARCHES = ("x86_64", "aarch64")


def kernel_of(model, method, arch="x86_64", system="linux", **settings):
    return generate(import_forest(model), TARGETS[f"{arch}-{system}"], Options(method, **settings))


def gcc(arch):
    return f"{arch}-linux-gnu-gcc", "-O1"


def emulator(arch):
    return () if arch == platform.machine() else (f"qemu-{arch}",)


def link(kernel, folder, compiler, *extra):
    """The kernel with `extra` sources and flags, as a program. Objects are shared between tests."""
    write_sources(kernel, folder)
    objects = []
    for unit, digest in kernel.unit_digests.items():

        def compile_unit(draft, unit=unit):
            command = [*compiler, "-Wall", "-Werror", "-c", unit, "-o", draft / "unit.o"]
            subprocess.run(command, cwd=folder, check=True)

        key = hashlib.sha256(repr((digest, compiler)).encode()).hexdigest()
        objects.append(cached_folder("test-objects", key, compile_unit) / "unit.o")
    subprocess.run([*compiler, "-I.", *extra, *objects, "-lm", "-o", "program"], cwd=folder, check=True)
    return folder / "program"


def predictions(command, rows):
    rows = np.ascontiguousarray(rows, np.float32)
    done = subprocess.run(
        [*command, str(len(rows))], input=rows.tobytes(), stdout=subprocess.PIPE, check=True
    )
    scores, labels = np.split(np.frombuffer(done.stdout, np.float32), [-len(rows)])
    return scores.reshape(len(rows), -1), labels.view(np.int32)


def assert_as_trainer(command, model, rows):
    """The sums are the trainer's to the last bit, so the scores are its own, rounded to float32."""
    scores, labels = predictions(command, rows)
    if hasattr(model, "classes_"):
        np.testing.assert_array_equal(model.classes_[labels], model.predict(rows))
        np.testing.assert_allclose(scores, model.predict_proba(rows), rtol=1e-6, atol=1e-7)
    else:
        np.testing.assert_allclose(scores[:, 0], model.predict(rows), rtol=1e-6)


def check(model, rows, folder, method, arch, compiler=None, **settings):
    kernel = kernel_of(model, method, arch, **settings)
    program = link(kernel, folder, compiler or gcc(arch), "-static", HERE / "runner.c")
    assert_as_trainer([*emulator(arch), program], model, rows)
