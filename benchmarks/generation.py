"""The time and memory to generate and assemble a large forest, and one ten times as large."""

import argparse
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from farm.local_build import write_sources
from farm.workloads import WorkloadSpec, prepare
from farm_generator import GROUPS, TARGETS, Options, generate

FOREST = WorkloadSpec("letter", trees=100, depth=15)


def measure(method: str, arch: str, copies: int) -> str:
    """Run in a process of its own, so that the peak is this method's."""
    forest = prepare(FOREST).forest
    forest = replace(forest, trees=tuple(map(replace, forest.trees * copies)))
    started = time.perf_counter()
    kernel = generate(forest, TARGETS[f"{arch}-linux"], Options(method))
    with tempfile.TemporaryDirectory() as folder:
        write_sources(kernel, Path(folder))
        units = [unit for unit in kernel.units if unit.endswith(".S")]
        subprocess.run([f"{arch}-linux-gnu-gcc", "-c", *units], cwd=folder, check=True)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return f"{time.perf_counter() - started:.1f} s, {peak / 1024:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=[*GROUPS["paper"], "auto"])
    methods = parser.parse_args().methods
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        nodes = pool.submit(prepare, FOREST).result().nodes
        print(
            f"| Method | x86-64, {nodes:,} nodes | AArch64 | x86-64, {10 * nodes:,} nodes |\n|" + " --- |" * 4
        )
        for method in methods:
            settings = (("x86_64", 1), ("aarch64", 1), ("x86_64", 10))
            cells = [pool.submit(measure, method, *setting).result() for setting in settings]
            print(f"| {method} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
