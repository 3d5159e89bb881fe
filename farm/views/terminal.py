"""Styled text and columns for the terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from textwrap import wrap

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_GAP = 2


@dataclass(frozen=True)
class Cell:
    """Text with a rich style, which only the terminal shows."""

    text: str
    style: str = ""

    def __str__(self) -> str:
        return self.text


def printable(value: object) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    text = "" if value is None else str(value)
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_lines(lines: Iterable[Sequence[Cell]]) -> None:
    """Styled lines, as they are. Far quicker than rich's layout, which takes seconds on a fleet."""
    console, segments = Console(), []
    for line in lines:
        segments += [Segment(printable(cell), console.get_style(cell.style or "none")) for cell in line]
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)


def layout(
    table: Sequence[Sequence[object]], right: Sequence[bool], repeated: int, width: int
) -> list[list[Cell]]:
    """The lines of a table whose first row is its header."""
    rows = [[Cell(printable(cell), getattr(cell, "style", "")) for cell in row] for row in table]
    widths = [
        max(cell_len(line) for cell in cells for line in cell.text.split("\n"))
        for cells in zip(*rows, strict=True)
    ]
    lines: list[list[Cell]] = []
    for part in _parts(widths, repeated, width):
        fitted = _fitted({index: widths[index] for index in part}, right, width)
        rule = Cell("─" * (sum(fitted.values()) + _GAP * (len(part) - 1)), "dim")
        drawn = [_row_lines(row, fitted, right) for row in rows]
        lines += [[], *drawn[0], [rule], *chain(*drawn[1:])]
    return lines[1:]


def _parts(widths: Sequence[int], repeated: int, width: int) -> list[list[int]]:
    """The columns of each part of a table."""
    parts = [list(range(repeated + 1 if repeated else len(widths)))]
    for index in range(len(parts[0]), len(widths)):
        if sum(widths[each] + _GAP for each in parts[-1]) + widths[index] > width:
            parts.append(list(range(repeated)))
        parts[-1].append(index)
    return parts


def _fitted(widths: dict[int, int], right: Sequence[bool], width: int) -> dict[int, int]:
    """Narrows the widest columns until they fit. Text gives way before figures do."""
    widths = {index: min(each, width) for index, each in widths.items()}
    while sum(widths.values()) + _GAP * (len(widths) - 1) > width and max(widths.values()) > 1:
        widths[max(widths, key=lambda index: widths[index] / (2 if right[index] else 1))] -= 1
    return widths


def _row_lines(row: Sequence[Cell], widths: Mapping[int, int], right: Sequence[bool]) -> list[list[Cell]]:
    lines = []
    for texts in zip_longest(
        *(wrapped(row[index].text, each) for index, each in widths.items()), fillvalue=""
    ):
        line = []
        for (index, width), text in zip(widths.items(), texts, strict=True):
            padding = " " * (width - cell_len(text))
            line.append(
                Cell((padding + text if right[index] else text + padding) + " " * _GAP, row[index].style)
            )
        lines.append([*line[:-1], Cell(line[-1].text.rstrip(), line[-1].style)])
    return lines


def wrapped(text: str, width: int) -> list[str]:
    lines = text.split("\n")
    return [part for line in lines for part in ([line] if len(line) <= width else wrap(line, max(width, 1)))]
