"""The tables and the plot of docs/speed.md."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.peers.cases import STANDARD, UNUSUAL
from benchmarks.peers.race import TOLERANCE
from farm.views.tables import Table, print_table

Results = dict[str, dict[str, Any]]
Times = dict[str, float]


def rival(times: Times) -> str:
    return min((engine for engine in times if not engine.startswith("farm")), key=times.__getitem__)


def lead(times: Times, ours: str = "farm auto") -> float:
    return times[rival(times)] / times[ours]


def _duel(times: Times) -> str:
    return f"{times['farm auto']:,.0f} / {times[rival(times)]:,.0f} {rival(times)} = {lead(times):.1f}x"


def _behind_best(times: Times) -> str:
    return f"{times['farm auto'] / min(times['farm bit-sliced'], times['farm interleaved']) - 1:+.0%}"


def print_tables(results: Results) -> None:
    standard = {name: result for name, result in results.items() if name in STANDARD}
    ways = ["batch", "one row from C", "one row from Python"]
    rows = [
        [name, f"{result['nodes']:,}", *(_duel(result[way]) if way in result else None for way in ways)]
        for name, result in standard.items()
    ]
    _print(["Workload", "Nodes", *ways], rows)

    leads = {
        way: [lead(result[way]) for result in standard.values() if way in result] for way in [*ways, "build"]
    }
    batches = [result["batch"] for result in standard.values()]
    leads["batch, capped at AVX2"] = [lead(times, "farm avx2") for times in batches if "farm avx2" in times]
    leads["two threads"] = [result["two threads"] for result in standard.values() if "two threads" in result]
    summary = [
        [way, *(f"{of(each):.2f}x" for of in (geometric_mean, min, max))]
        for way, each in leads.items()
        if each
    ]
    _print(["Lead", "Geometric mean", "Least", "Most"], summary)

    engines = sorted({engine for times in batches for engine in times if not engine.startswith("farm")})
    by_engine = []
    for engine in engines:
        ratios = [times[engine] / times["farm auto"] for times in batches if engine in times]
        errors = [result["errors"][engine] for result in standard.values() if engine in result["errors"]]
        wrong = f"{sum(error > TOLERANCE for error in errors)}, by up to {max(errors):.1g}" if errors else ""
        by_engine.append([engine, len(ratios), f"{geometric_mean(ratios):.1f}x", wrong])
    _print(["Engine", "Workloads", "Our lead on batches", "Workloads where it is over 1e-5 off"], by_engine)

    sizes = ["one row from Python", "8 rows", "100 rows", "batch", "a million rows"]
    unusual = [
        [
            name,
            f"{lead(result['one row from C']):.1f}x",
            *(f"{lead(result[size]):.1f}x ({_behind_best(result[size])})" for size in sizes),
        ]
        for name, result in results.items()
        if name in UNUSUAL
    ]
    _print(["Workload", "one row from C", *sizes], unusual)


def _print(columns: list[str], rows: list[list[Any]]) -> None:
    if rows:
        print_table(Table(columns, rows), "md")
        print()


def plot(results: Results, path: Path) -> None:
    batches = {name: result["batch"] for name, result in results.items() if name in STANDARD}
    engines = sorted({engine.rstrip("*") for times in batches.values() for engine in times} - {"farm avx2"})
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    for engine, marker in zip(engines, "sv^D<>PoX", strict=False):
        points = [
            (min(found), row)
            for row, times in enumerate(batches.values())
            if (found := [times[name] for name in (engine, f"{engine}*") if name in times])
        ]
        style = (
            {"color": "black", "marker": "o", "s": 60}
            if engine == "farm auto"
            else {"marker": marker, "s": 28}
        )
        axes.scatter(*zip(*points, strict=True), label=engine.removesuffix(" auto"), zorder=2, **style)
    axes.set_yticks(range(len(batches)), [f"{name}  ({lead(times):.1f}x)" for name, times in batches.items()])
    axes.set(xscale="log", xlabel="nanoseconds for a row, in batches of 8,192 (less is better)")
    axes.invert_yaxis()
    axes.grid(color="0.9")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})
