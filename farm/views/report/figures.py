"""The numbers behind the report's plots. page.js draws them."""

from base64 import b64encode
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np

from farm import labels
from farm.analysis import paper
from farm.analysis.history import History
from farm.analysis.side_by_side import Entry, SideBySide, best_of, grouped, unique_names

POINT_FIELDS = 7  # of a Point: its run, then time and speedup, each with its bounds


def heat_maps(grid: SideBySide) -> list[dict[str, Any]]:
    """For the mean and for each workload: the best kernel of each host and method. A colour is a ranking."""
    views = {group[0].workload: group for group in grouped(grid.entries, lambda entry: entry.workload)}
    if len(views) > 1:
        views = {f"Geometric mean over the common workloads ({len(grid.common)})": grid.means, **views}
    maps = []
    for name, entries in views.items():
        ranked = [each for each in _on_hardware(entries) if not paper.control_of(each.result.kernel)]
        best = map(best_of, grouped(ranked, lambda entry: (entry.host, entry.result.kernel.method)))
        if cells := list(map(_cell, best)):
            maps.append({"name": name, "cells": cells})
    return maps


def register_figures(grid: SideBySide) -> list[dict[str, Any]]:
    """The paper's figures: for each shape and host, time over the baseline's against the register count."""
    swept = [
        each for each in _on_hardware(grid.entries) if each.result.kernel.requested_registers is not None
    ]
    shapes = {_shape(group[0]): group for group in grouped(swept, _shape)}
    if len(shapes) > 1:
        shapes = {"All shapes": swept, **shapes}
    return [
        {"name": name, "hosts": list(map(_host_figure, grouped(entries, lambda entry: entry.host)))}
        for name, entries in shapes.items()
    ]


def history_data(histories: Sequence[History]) -> list[dict[str, Any]]:
    latest = [history.latest for history in histories]
    hosts = unique_names(
        latest,
        lambda each: (each.machine.host, each.machine.hardware),
        lambda each: labels.host_label(each.machine),
    )
    workloads = unique_names(latest, lambda each: (each.workload.digest, each.batch), labels.workload_label)
    return [
        {
            "id": history.latest.series,
            "host": host,
            "workload": workload,
            "kernel": labels.kernel_label(history.latest.kernel),
            "events": history.events,
            # A fleet's year is millions of figures: as float32 they are a third of the size, None being NaN.
            "points": b64encode(np.array(_columns(history), "<f4").T.tobytes()).decode(),
        }
        for history, host, workload in zip(histories, hosts, workloads, strict=True)
    ]


def _columns(history: History) -> list[tuple[Any, ...]]:
    return list(zip(*history.points, strict=True))[:POINT_FIELDS]


def _on_hardware(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.result.machine.emulated]


def _shape(entry: Entry) -> str:
    return labels.shape_label(entry.result.workload)


def _cell(entry: Entry) -> dict[str, Any]:
    speedups = entry.summary.speedups
    return {
        "host": entry.host,
        "method": entry.result.kernel.method,
        "kernel": labels.kernel_label(entry.result.kernel),
        "time": labels.time_text(entry.summary.ns_per_row.value),
        "speedups": {name: (each.value, labels.speedup_text(each)) for name, each in speedups.items()},
    }


def _host_figure(entries: Sequence[Entry]) -> dict[str, Any]:
    lines = [
        _line(group, baseline)
        for method, baseline in paper.PUBLISHED
        for group in grouped(
            paper.of_method(entries, method, baseline), lambda entry: entry.result.kernel.pack
        )
    ]
    return {"host": entries[0].host, "cpu": entries[0].result.machine.cpu, "lines": lines}


def _line(entries: Sequence[Entry], baseline: str) -> dict[str, Any]:
    """Its points are means over the same workloads, where there are any that all register counts share."""
    by_count = grouped(entries, lambda entry: entry.result.kernel.requested_registers)
    shared = set.intersection(*({entry.workload for entry in group} for group in by_count))
    points = []
    for group in by_count:
        times = [
            paper.relative_time(each, baseline) for each in group if each.workload in shared or not shared
        ]
        kernel = group[0].result.kernel
        points.append((kernel.requested_registers, geometric_mean(times), min(times), max(times), len(times)))
    return {"method": kernel.method, "pack": kernel.pack, "baseline": baseline, "points": sorted(points)}
