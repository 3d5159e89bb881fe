"""One table, printed as a terminal table, JSON, CSV or Markdown. In each, users' text stays text."""

import csv
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Console

from farm.views.terminal import Cell, layout, print_lines, printable, wrapped

__all__ = ["Cell", "Table", "markdown", "print_output", "print_table", "printable"]

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]  # text, numbers, None or Cell
    title: str = ""
    notes: Sequence[str] = ()
    right: Sequence[str] = ()  # the columns that hold figures
    repeated: int = 0  # if set, a table too wide for the terminal is cut in parts that repeat so many columns


def print_table(table: Table, output_format: str) -> None:
    """For a table whose cells suit people and programs alike."""
    records = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    print_output(output_format, [table], records)


def print_output(
    output_format: str,
    tables: Sequence[Table],
    records: Sequence[Mapping[str, Any]],
    document: object = None,
) -> None:
    """People get `tables`, CSV gets `records`, and JSON gets `document`, or else `records`."""
    if output_format == "json":
        print(json.dumps(records if document is None else document, indent=2, default=str))
    elif output_format == "csv":
        _print_csv(records)
    elif output_format == "md":
        print("\n".join(map(markdown, tables)), end="")
    else:
        _print_terminal(tables)


def markdown_text(value: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(value)).replace("\n", "<br>")


def markdown(table: Table) -> str:
    blocks = [f"**{markdown_text(table.title)}**"] if table.title else []
    if table.rows:
        rule = ["---:" if column in table.right else "---" for column in table.columns]
        header, *rows = ([markdown_text(cell) for cell in row] for row in (table.columns, *table.rows))
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    return "\n\n".join([*blocks, *map(markdown_text, table.notes)]) + "\n"


def _print_csv(records: Sequence[Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(column for record in records for column in record))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if columns:
        writer.writerow(map(_spreadsheet_cell, columns))
    writer.writerows([_spreadsheet_cell(record.get(column)) for column in columns] for record in records)


def _spreadsheet_cell(value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = printable(", ".join(map(str, value)) if isinstance(value, list | tuple) else value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _print_terminal(tables: Sequence[Table]) -> None:
    width = Console().width if sys.stdout.isatty() else sys.maxsize  # a pipe gets whole lines
    lines: list[list[Cell]] = []
    for table in tables:
        lines += [[], [Cell(table.title, "bold")]] if table.title else [[]]
        if table.rows:
            header = [Cell(column, "bold") for column in table.columns]
            right = [column in table.right for column in table.columns]
            lines += layout([header, *table.rows], right, table.repeated, width)
        for note in table.notes:
            lines += [[Cell(line, "dim")] for line in wrapped(printable(note), width)]
    print_lines(lines[1:])
