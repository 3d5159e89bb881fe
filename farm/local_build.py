"""Builds a kernel for this machine, once, and loads it into this process."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cffi

from farm.cache import cached_folder
from farm.errors import InputError
from farm_generator import TARGETS, Forest, Kernel, Options, Target, generate, version_digest

FFI = cffi.FFI()
FFI.cdef("int forest_call(const void *rows, size_t n, void *scores, void *labels, int flags);")
FFI.cdef("int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels);")


def local_target() -> Target:
    arch = {"arm64": "aarch64"}.get(platform.machine(), platform.machine())
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    if (name := f"{arch}-{system}") not in TARGETS:
        raise InputError(f"Kernels run on {', '.join(TARGETS)}; this machine is {name}.")
    return TARGETS[name]


def write_sources(kernel: Kernel, folder: Path) -> None:
    for name, content in kernel.files.items():
        (folder / name).write_bytes(content)


def load_library(forest: Forest, options: Options) -> Any:
    target, compiler = local_target(), shlex.split(os.environ.get("CC") or "cc")
    identity = repr((forest.digest, options, target, compiler, version_digest()))
    folder = cached_folder(
        "compiled",
        hashlib.sha256(identity.encode()).hexdigest(),
        lambda draft: _build(generate(forest, target, options), compiler, draft / "forest.so"),
    )
    return FFI.dlopen(str(folder / "forest.so"))


def _build(kernel: Kernel, compiler: list[str], library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:

        def run(*arguments: str) -> None:
            try:
                subprocess.run(
                    [*compiler, *arguments], cwd=folder, capture_output=True, text=True, check=True
                )
            except FileNotFoundError:
                raise InputError(
                    f"No C compiler {compiler[0]!r} was found. Install one, or set CC."
                ) from None
            except subprocess.CalledProcessError as failure:
                raise RuntimeError(f"{shlex.join(failure.cmd)} failed:\n{failure.stderr[-4000:]}") from None

        write_sources(kernel, Path(folder))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda unit: run("-O2", "-fPIC", "-c", unit, "-o", f"{unit}.o"), kernel.units))
        run("-shared", "-o", str(library), *(f"{unit}.o" for unit in kernel.units), "-lm")
