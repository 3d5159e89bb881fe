"""Series drawn in the terminal, with their changes marked beneath."""

import math
import shutil
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Any

from farm import labels
from farm.analysis.history import History
from farm.views.run import result_document
from farm.views.tables import Cell, Table, print_output
from farm.views.terminal import print_lines
from farm_db import Kind, Point, State

_BLOCKS = " ▁▂▃▄▅▆▇█"
_LEAST_SPAN = 1.2  # of the axis, so that noise looks like noise
_AXIS_WIDTH = 10
_MOST_TALL_CHARTS = 6
_MOST_EVENTS = 6
_MARKS: dict[str, str] = {  # of several in one column, the last of these is shown
    "system": "o",
    "generated source": "s",
    "flags": "f",
    "compiler": "c",
    Kind.RESTART: "n",
    Kind.HOST: "h",
    Kind.STALE: "?",
    Kind.UNCONFIRMED: "u",
    Kind.IMPROVEMENT: "+",
    State.MENDED: "m",
    State.ACCEPTED: "a",
    Kind.REGRESSION: "!",
}


def print_history(
    histories: Sequence[History], dates: Mapping[int, datetime], output_format: str, notes: Sequence[str]
) -> None:
    if output_format == "table":
        height = 5 if len(histories) <= _MOST_TALL_CHARTS else 1
        width = max(shutil.get_terminal_size().columns - _AXIS_WIDTH - 2, 10)
        lines = [line for history in histories for line in _drawing(history, dates, width, height)]
        kinds = {event.kind for history in histories for event in history.events}
        legend = ", ".join(f"{mark} {kind}" for kind, mark in _MARKS.items() if kind in kinds)
        print_lines(lines + [[Cell(note, "dim")] for note in filter(None, (legend, *notes))])
    elif output_format == "md":
        columns = ("host", "series", "history", "ns/row", "state", "changes")
        print_output(output_format, [Table(columns, list(map(_row, histories)), notes=notes)], [])
    else:
        documents = [(_series_document(history), _point_documents(history, dates)) for history in histories]
        if output_format == "csv":
            print_output(output_format, [], [each | point for each, points in documents for point in points])
        else:
            print_output(output_format, [], [each | {"points": points} for each, points in documents])


def _drawing(history: History, dates: Mapping[int, datetime], width: int, height: int) -> list[list[Cell]]:
    points, latest = history.points, history.latest
    step = math.ceil(len(points) / width)  # points to a column
    stretch = min(width // len(points), 3) or 1  # columns to a point
    columns = [points[start : start + step] for start in range(0, len(points), step)]
    times = [median(point.ns_per_row for point in column) for column in columns]
    bottom, top = _axis(times)
    axis = {0: labels.time_text(top), height - 1: labels.time_text(bottom)} if height > 1 else {}
    title = f"{labels.host_label(latest.machine)}: {labels.series_label(latest)}"
    lines = [[Cell(title, "bold"), *(Cell(f"  {kind}", "bold red") for kind in history.troubles)]]
    for index, bars in enumerate(_bars(times, height)):
        stretched = "".join(bar * stretch for bar in bars)
        lines.append([Cell(axis.get(index, "").rjust(_AXIS_WIDTH) + " ", "dim"), Cell(stretched, "cyan")])
    indent, marks = " " * (_AXIS_WIDTH + 1), [" "] * len(columns)
    first_runs = [column[0].run for column in columns]
    for event in sorted(history.events, key=lambda event: list(_MARKS).index(event.kind)):
        marks[max(bisect_right(first_runs, event.run) - 1, 0)] = _MARKS[event.kind]
    if history.events:
        lines.append([Cell(indent + "".join(mark.ljust(stretch) for mark in marks).rstrip(), "bold yellow")])
    span = f"{dates[points[0].run]:%Y-%m-%d} to {dates[points[-1].run]:%Y-%m-%d}"
    lines.append([Cell(f"{indent}{span}; last {_point_text(points[-1])}", "dim")])
    if height > 1:
        for event in history.events[-_MOST_EVENTS:]:
            lines.append(
                [Cell(f"{indent}{_MARKS[event.kind]} ", "yellow"), Cell(f"run {event.run}: {event.text}")]
            )
        lines.append([])
    return lines


def _axis(times: Sequence[float]) -> tuple[float, float]:
    margin = math.sqrt(max(_LEAST_SPAN * min(times) / max(times), 1))
    return min(times) / margin, max(times) * margin


def _bars(times: Sequence[float], height: int) -> list[str]:
    """Lines of blocks, the top one first."""
    bottom, top = _axis(times)
    eighths = [1 + round((time - bottom) / (top - bottom) * (8 * height - 1)) for time in times]
    return [
        "".join(_BLOCKS[min(max(each - 8 * line, 0), 8)] for each in eighths)
        for line in reversed(range(height))
    ]


def _point_text(point: Point) -> str:
    speedup = f", {point.speedup:.2f}x native" if point.speedup not in (None, 1) else ""
    return f"{labels.time_text(point.ns_per_row)} ns/row{speedup}"


def _row(history: History) -> list[object]:
    times = [point.ns_per_row for point in history.points]
    return [
        labels.host_label(history.latest.machine),
        labels.series_label(history.latest),
        *_bars(times, height=1),
        labels.time_text(times[-1]),
        ", ".join(history.troubles),
        "\n".join(f"run {event.run}: {event.text}" for event in history.events[-_MOST_EVENTS:]),
    ]


def _series_document(history: History) -> dict[str, Any]:
    latest = result_document(history.latest)
    named = (
        "series",
        "host",
        "emulated",
        "dataset",
        "trees",
        "depth",
        "batch",
        "method",
        "registers",
        "pack",
        "isa",
    )
    return {key: latest[key] for key in named} | {"open": history.troubles}


def _point_documents(history: History, dates: Mapping[int, datetime]) -> list[dict[str, Any]]:
    names = ["run", "ns_per_row", "ns_per_row_low", "ns_per_row_high"]
    names += ["vs_native_ratio", "vs_native_low", "vs_native_high"]
    documents: list[dict[str, Any]] = [
        dict(zip(names, point, strict=False), at=dates[point.run].isoformat(), changes=[])
        for point in history.points
    ]
    runs = [point.run for point in history.points]
    for event in history.events:
        documents[max(bisect_right(runs, event.run) - 1, 0)]["changes"].append(event.text)
    return documents
