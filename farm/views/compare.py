"""Hosts, runs or methods in columns."""

from collections.abc import Callable, Sequence
from typing import Any

from farm import labels
from farm.analysis.side_by_side import Entry, SideBySide, grouped, ranks
from farm.views.run import result_document, result_record, speedup_cell, summary_document
from farm.views.tables import Cell, Table, print_output

# For each `--by`: what its rows are, then an entry's row and column.
_AXES: dict[str, tuple[str, Callable[[Entry], tuple[str, str]]]] = {
    "host": ("kernel", lambda entry: (entry.kernel, entry.host)),
    "method": ("host", lambda entry: (entry.host, entry.kernel)),
    "run": ("host and kernel", lambda entry: (f"{entry.host} {entry.kernel}", f"run {entry.run}")),
}


def print_comparison(grid: SideBySide, by: str, output_format: str) -> None:
    if output_format == "json":
        print_output(output_format, [], [], _document(grid, by))
    elif output_format == "csv":
        print_output(output_format, [], [result_record(entry.result) for entry in grid.entries])
    else:
        print_output(output_format, _tables(grid, by), [])


def _tables(grid: SideBySide, by: str) -> list[Table]:
    entries = sorted(grid.entries, key=lambda entry: (entry.run or 0, entry.host))
    columns = list(dict.fromkeys(_AXES[by][1](entry)[1] for entry in entries))
    winners = {group[0].workload: group for group in grouped(grid.winners, lambda entry: entry.workload)}
    tables = [
        _pivot(group[0].workload, group, winners[group[0].workload], by, columns)
        for group in grouped(grid.entries, lambda entry: entry.workload)
    ]
    if len(tables) > 1 and grid.means:
        title = f"Geometric means over the workloads that all finished: {len(grid.common)} of {len(tables)}"
        tables.append(_pivot(title, grid.means, grid.overall_winners, by, columns))
    machines = [f"{_owner(entry)}: {labels.setup_label(entry.result.machine)}" for entry in entries]
    notes = list(dict.fromkeys(machines))
    runs = sorted({entry.result.run for entry in entries})
    if by != "run":
        notes.append(
            f"From run {runs[0]}." if len(runs) == 1 else f"From {len(runs)} runs, {runs[0]} to {runs[-1]}."
        )
    if any(entry.result.machine.emulated for entry in entries):
        notes.append(labels.EMULATED_NOTE)
    if not grid.means:
        notes.append(
            "No means: no kernel has every workload that all finished. Narrow with --hosts or --dataset."
        )
    if by == "run":
        notes.append("Times of different runs are not paired, so trust the speedups more than `change`.")
    return [*tables, _best_table(grid.overall_winners, notes)]


def _pivot(
    title: str, entries: Sequence[Entry], winners: Sequence[Entry], by: str, columns: list[str]
) -> Table:
    heading, place = _AXES[by]
    rows: list[Sequence[object]] = []
    for group in grouped(entries, lambda entry: place(entry)[0]):
        found = {place(entry)[1]: _cells(entry, group[0] if by == "run" else entry) for entry in group}
        for index, measure in enumerate(dict.fromkeys(name for cells in found.values() for name in cells)):
            cells = [found.get(column, {}).get(measure, "") for column in columns]
            rows.append(["" if index else place(group[0])[0], Cell(measure, "dim"), *cells])
    if by == "host":
        best = {entry.host: Cell(labels.kernel_label(entry.result.kernel), "bold") for entry in winners}
        rank = {entry.host: each or "not ranked" for entry, each in zip(winners, ranks(winners), strict=True)}
        rows.append([Cell("best", "bold"), "", *map(best.get, columns)])
        rows += [["", Cell("rank", "dim"), *map(rank.get, columns)]] * (len(columns) > 1)
    return Table((heading, "", *columns), rows, title, right=columns, repeated=2)


def _cells(entry: Entry, first: Entry) -> dict[str, object]:
    time, kernel = entry.summary.ns_per_row.value, entry.result.kernel
    cells: dict[str, object] = {"ns/row": (f"({kernel.isa}) " if kernel.isa else "") + labels.time_text(time)}
    for baseline, speedup in entry.summary.speedups.items():
        if baseline != kernel.method:
            cells[f"vs {baseline}"] = speedup_cell(speedup, entry.result.machine.emulated)
    if entry is not first:
        cells["change"] = f"{time / first.summary.ns_per_row.value - 1:+.1%}"
    return cells


def _best_table(winners: Sequence[Entry], notes: Sequence[str]) -> Table:
    figures = ("ns/row", *(f"vs {baseline}" for baseline in labels.BASELINES))
    ranked = sorted(zip(ranks(winners), winners, strict=True), key=lambda pair: pair[0] or len(winners) + 1)
    rows = [
        [
            _owner(entry),
            labels.kernel_label(entry.result.kernel),
            labels.time_text(entry.summary.ns_per_row.value),
            *map(_cells(entry, entry).get, figures[1:]),
        ]
        for _, entry in ranked
    ]
    title = "The best kernel for each host" if rows else ""
    return Table(("host", "kernel", *figures), rows, title, notes, figures)


def _owner(entry: Entry) -> str:
    return entry.host + (f", run {entry.run}" if entry.run else "")


def _document(grid: SideBySide, by: str) -> dict[str, Any]:
    best = zip(grid.overall_winners, ranks(grid.overall_winners), strict=True)
    return {
        "by": by,
        "results": [result_document(entry.result) for entry in grid.entries],
        "common_workloads": grid.common,
        "means": list(map(_mean_document, grid.means)),
        "best": [{**_mean_document(entry), "rank": rank} for entry, rank in best],
        "best_by_workload": [result_document(entry.result) for entry in grid.winners],
    }


def _mean_document(entry: Entry) -> dict[str, Any]:
    result = result_document(entry.result)
    kept = (
        "host",
        "arch",
        "emulated",
        "cpu",
        "compiler",
        "cflags",
        "method",
        "registers",
        "requested_registers",
    )
    named = {key: result[key] for key in (*kept, "pack", "isa")}
    return {"run": entry.run, **named, **summary_document(entry.summary)}
