"""Our kernels beside the existing engines: the same models and rows, in one run, on one thread."""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import farm
from benchmarks.peers.cases import STANDARD, UNUSUAL, Case, load_case
from benchmarks.peers.engines import Contender, contenders, cpu_seconds
from benchmarks.peers.race import TOLERANCE, from_c, from_python, race, worst_error
from benchmarks.peers.report import plot, print_tables
from farm.local_build import FFI, load_library, local_target
from farm_generator import METHODS
from farm_generator.importers import import_forest

MILLION = 1_000_000
MOST_VALUES = 100_000_000  # in the largest batch: wide rows get fewer than a million


def ours(case: Case, method: str, isa: str | None = None) -> Contender:
    fast = farm.compile(case.model, method, isa=isa)
    if (fast.predict(case.rows) != case.model.predict(case.rows)).any():
        sys.exit(f"{case.name}: {method} gives wrong labels")
    library = load_library(import_forest(case.model), METHODS[method].options(local_target(), isa=isa))
    function = int(FFI.cast("size_t", library.forest_predict))
    return Contender(f"farm {isa or method}", fast.predict_proba, from_c=("farm", function))


def fastest(times: list[tuple[Contender, float]]) -> dict[str, float]:
    """Each engine's best setting. A star marks a model of the same shape that the engine trained itself."""
    best: dict[str, float] = {}
    for contender, nanoseconds in sorted(times, key=lambda timed: timed[1]):
        best.setdefault(contender.engine + "*" * (not contender.same_model), nanoseconds)
    return best


def cold_build(case: Case) -> float:
    with TemporaryDirectory() as cache, patch.dict(os.environ, FARM_CACHE=cache):
        started = cpu_seconds()
        farm.compile(case.model)
        return cpu_seconds() - started


def two_threads(case: Case, rows: Any) -> float:
    predictors, best = [farm.compile(case.model, threads=count) for count in (1, 2)], [np.inf, np.inf]
    for position in (0, 1) * 5:
        started = time.perf_counter()
        predictors[position].predict_proba(rows)
        best[position] = min(best[position], time.perf_counter() - started)
    return best[0] / best[1]


def measure(case: Case, with_tl2cgen: bool) -> dict[str, Any]:
    peers, auto = list(contenders(case, with_tl2cgen)), ours(case, "auto")
    capped = [ours(case, "auto", "avx2")] if local_target().arch == "x86_64" else []
    methods = [ours(case, method) for method in ("bit-sliced", "interleaved") if case.name in UNUSUAL]
    expected = case.model.predict_proba(case.rows)
    errors: dict[str, float] = {}
    for contender in (auto, *capped, *methods, *(peer for peer in peers if peer.same_model)):
        error = worst_error(contender.predict(case.rows.astype(contender.row_type)), expected)
        if error > TOLERANCE and contender not in peers:
            sys.exit(f"{case.name}: {contender.engine} is {error} off")
        errors[contender.engine] = max(error, errors.get(contender.engine, 0))

    def batches(size: int, rows: Any, others: list[Contender], passes: int) -> dict[str, float]:
        return fastest(race([from_python(each, rows, size) for each in (auto, *others)], passes))

    result: dict[str, Any] = {"nodes": case.nodes, "errors": errors}
    result["batch"] = batches(len(case.rows), case.rows, [*capped, *methods, *peers], 7)
    if callable_from_c := [peer for peer in peers if peer.from_c]:
        result["one row from C"] = fastest(race([from_c(each, case) for each in (auto, *callable_from_c)], 3))
    result["one row from Python"] = batches(1, case.rows[:1024], [*methods, *peers], 3)
    many = np.resize(case.rows, (min(MILLION, MOST_VALUES // case.rows.shape[1]), case.rows.shape[1]))
    if case.name in UNUSUAL:
        for size in (8, 100):
            result[f"{size} rows"] = batches(size, case.rows[:4000], [*methods, *peers], 5)
        rival = min(peers, key=lambda peer: result["batch"][peer.engine + "*" * (not peer.same_model)])
        rivals = [
            peer for peer in peers if (peer.engine, peer.same_model) == (rival.engine, rival.same_model)
        ]
        result["a million rows"] = batches(len(many), many, [*methods, *rivals], 2)
    elif case.trees == 100:
        if theirs := [peer.build_seconds for peer in peers if peer.build_seconds]:
            result["build"] = {"farm auto": cold_build(case), "TL2cgen": min(theirs)}
        result["two threads"] = two_threads(case, many[:200_000])
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of the workloads' names")
    parser.add_argument("--plot", type=Path, help="an SVG file to draw the batch times in")
    parser.add_argument("--json", type=Path, help="a file for every figure")
    parser.add_argument("--no-tl2cgen", nargs="*", default=[], help="workloads not to wait for its build on")
    arguments = parser.parse_args()
    results = {}
    for name in (name for name in STANDARD | UNUSUAL if arguments.only in name):
        print(name, file=sys.stderr, flush=True)
        results[name] = measure(load_case(name), name not in arguments.no_tl2cgen)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=1))
    print_tables(results)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
