"""One table, printed as a terminal table, JSON, CSV or Markdown. In each, users' text stays text."""

import csv
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_UNLIMITED_WIDTH = 10_000


@dataclass(frozen=True)
class Cell:
    """Text with a rich style, which only the terminal shows."""

    text: str
    style: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]  # text, numbers, None or Cell
    title: str = ""
    notes: Sequence[str] = ()
    right: Sequence[str] = ()  # the columns that hold figures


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


def printable(value: object) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    text = "" if value is None else str(value)
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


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
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)  # a pipe gets whole lines
    for index, table in enumerate(tables):
        if index:
            console.print()
        if table.title:
            console.print(_styled(Cell(table.title, "bold")))
        if table.rows:
            console.print(_rich_table(table))
        for note in table.notes:
            console.print(_styled(Cell(note, "dim")), soft_wrap=True)


def _rich_table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        drawn.add_column(
            _styled(column), justify="right" if column in table.right else "left", overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*map(_styled, row))
    return drawn


def _styled(cell: object) -> Text:
    return Text(printable(cell), style=cell.style if isinstance(cell, Cell) else "")
