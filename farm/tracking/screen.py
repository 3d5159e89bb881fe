"""What a series' history suggests. Each function takes points that end with tonight's."""

import math
from collections.abc import Iterator, Sequence
from statistics import median, stdev
from typing import NamedTuple

from farm.stats import SAME_WITHIN
from farm_db import Point, Summary

# The latest so many points are held against older ones. A host has changed if they stand so many
# standard deviations apart, which is strict because no paired measurement can confirm it.
WINDOWS = {1: 5, 3: 4, 10: 3}
OLDER = 20
POINTS = max(WINDOWS) + OLDER
LEAST_HOST_SHIFT = 0.05
SHORT_HISTORY, SHORT_HISTORY_SHIFT = 5, 0.25  # so few points say little of the spread


class Level(NamedTuple):
    """A series' usual time, and the factor by which it may stray from that."""

    ns_per_row: float
    tolerance: float

    def side(self, ns_per_row: float) -> int:
        """1 if that time is too slow, -1 if too fast, else 0."""
        ratio = ns_per_row / self.ns_per_row
        return (ratio > self.tolerance) - (ratio < 1 / self.tolerance)


def is_suspect(points: Sequence[Point], pinned: Summary) -> bool:
    """Loose, since a false suspicion costs only seconds. The speedup shows what a drifting host hides."""
    times = [point.ns_per_row for point in points]
    speedups = [point.speedup for point in points if point.speedup]
    pinned_speedup = pinned.speedups.get("native")
    return _has_moved(times, pinned.ns_per_row.value) or (
        pinned_speedup is not None and _has_moved(speedups, pinned_speedup.value)
    )


def level_left(points: Sequence[Point]) -> Level | None:
    """The level that the latest times have left by more than this series' noise explains, if they have."""
    for window, recent, older in _windows([point.ns_per_row for point in points]):
        if len(older) < SHORT_HISTORY:
            tolerance = 1 + SHORT_HISTORY_SHIFT
        else:
            spread = stdev(map(math.log, older))
            tolerance = max(1 + LEAST_HOST_SHIFT, math.exp(WINDOWS[window] * spread))
        level = Level(median(older), tolerance)
        if (side := level.side(recent)) and side == level.side(points[-1].ns_per_row):
            return level
    return None


def _has_moved(values: Sequence[float], pinned: float) -> bool:
    return any(
        Level(reference, 1 + SAME_WITHIN).side(recent)
        for _, recent, older in _windows(values)
        for reference in (median(older), pinned)
    )


def _windows(values: Sequence[float]) -> Iterator[tuple[int, float, Sequence[float]]]:
    for window in WINDOWS:
        if len(values) > window:
            yield window, median(values[-window:]), values[-window - OLDER : -window]
