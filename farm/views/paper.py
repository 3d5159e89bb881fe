"""Our Table 1 beside the paper's."""

from collections.abc import Sequence
from typing import Any

from farm import labels
from farm.analysis import paper
from farm.analysis.side_by_side import Entry, SideBySide, grouped
from farm.errors import InputError
from farm.views.tables import Cell, Table, print_output

_LEGEND = (
    "Time over the baseline's, as all / small / large: below 1 is faster. "
    f"Small is depth {paper.LARGEST_SMALL_DEPTH} or less."
)


def print_paper(grid: SideBySide, output_format: str) -> None:
    tables, records = [], []
    for entries in grouped(grid.entries, lambda entry: entry.host):
        rows = paper.table_one(entries)
        if any(row.kernels for row in rows):
            tables += [_main_table(entries, rows), *_control_tables(entries[0].host, rows)]
            records += [_record(entries[0], row) for row in rows]
    if not tables:
        raise InputError("These results hold none of the paper's methods. Try `farm run --suite paper`.")
    print_output(output_format, tables, records)


def _main_table(entries: Sequence[Entry], rows: Sequence[paper.Row]) -> Table:
    host, machine = entries[0].host, entries[0].result.machine
    published = () if machine.emulated else paper.MACHINES
    body = [
        [row.method, row.baseline, Cell(_text(row.figures), "bold")]
        + [_text(figures) for figures in paper.PUBLISHED[row.method, row.baseline][: len(published)]]
        for row in rows
        if not row.control
    ]
    counted = [each.result.workload for key in paper.PUBLISHED for each in paper.of_method(entries, *key)]
    datasets = sorted({workload.dataset for workload in counted})
    shapes = [f"{trees}x{depth}" for trees, depth in sorted({(each.trees, each.depth) for each in counted})]
    notes = [
        _LEGEND,
        f"Geometric means over {', '.join(datasets)}; trees x depth {', '.join(shapes)}; "
        f"{paper.LEAST_REGISTERS} registers or more; no controls.",
        *[labels.EMULATED_NOTE] * machine.emulated,
    ]
    figures = (host, *(f"paper: {name}" for name in published))
    title = f"Table 1 on {host}: {labels.setup_label(machine)}"
    return Table(("method", "baseline", *figures), body, title, notes, figures, repeated=2)


def _control_tables(host: str, rows: Sequence[paper.Row]) -> list[Table]:
    body = []
    for row in rows:
        if row.with_registers:
            pairs = zip(row.with_registers, row.figures, strict=True)
            worth = tuple(real and control and real / control for real, control in pairs)
            body.append(
                [row.method, row.baseline, row.control, *map(_text, (row.figures, row.with_registers, worth))]
            )
    figures = ("the control", "with registers", "their ratio")
    note = (
        "Both are on the same workloads. Beside `pack none`, a ratio below 1 is what the registers are "
        "worth. `registers 0` also lacks the branches or chains that lead to them."
    )
    table = Table(
        ("method", "baseline", "control", *figures), body, f"Controls on {host}", [note], figures, 3
    )
    return [table] if body else []


def _text(figures: paper.Figures) -> str:
    return " / ".join("   -" if figure is None else f"{figure:.2f}" for figure in figures)


def _record(entry: Entry, row: paper.Row) -> dict[str, Any]:
    machine = entry.result.machine
    record = {key: getattr(machine, key) for key in ("host", "emulated", "cpu", "compiler", "cflags")}
    record |= {"method": row.method, "baseline": row.baseline, "control": row.control, "kernels": row.kernels}
    named = {"": row.figures}
    if row.with_registers:
        named["with registers "] = row.with_registers
    else:
        published = zip(paper.MACHINES, paper.PUBLISHED[row.method, row.baseline], strict=True)
        named |= {f"paper {name} ": figures for name, figures in published}
    for prefix, figures in named.items():
        record |= {prefix + size: figure for size, figure in zip(paper.SIZES, figures, strict=True)}
    return record
