"""Enough distinct rows that a branch predictor cannot learn them."""

import math

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from farm.workloads.examples import SEED
from farm_generator.forest import Forest, InCategories

MIN_ROWS = 4096
DECISIONS = 1_000_000  # before anything repeats
MAX_BYTES = 32 * 2**20  # of rows and their scores; beyond it we would time the memory, and ship for long
_NEIGHBOURS = 8
_MAX_PARENTS = 8192  # finding neighbours is quadratic
_NUDGE_ROUNDS = 4

Rows = NDArray[np.float32]


def timing_rows(forest: Forest, real: Rows, factor: int = 1) -> tuple[Rows, list[str]]:
    """The rows, and notes on how they were come by. `real` is in random order."""
    needed = max(MIN_ROWS, math.ceil(DECISIONS / max(forest.decisions, 1.0)))
    count = factor * max(MIN_ROWS, min(needed, MAX_BYTES // (4 * (forest.features + forest.outputs))))
    random = np.random.default_rng(SEED)
    rows = real[:count].copy()
    notes = []
    if len(rows) < count:
        rows = random.permutation(np.concatenate([rows, _mixed(rows, count - len(rows), random)]))
        notes.append(
            f"{len(real):,} real rows were extended to {count:,} by mixing the features of nearby rows."
        )
    if repeats := _make_distinct(forest, rows, random):
        notes.append(f"The data allows only {count - repeats:,} distinct rows; they recur in random order.")
    if count < needed:
        notes.append(f"The rows fill {MAX_BYTES >> 20} MiB with {count * forest.decisions:,.0f} decisions.")
    return rows, notes


def _mixed(real: Rows, count: int, random: np.random.Generator) -> Rows:
    """Each new row takes each feature from a real row or from one near it, so it branches as they do."""
    parents = real[:_MAX_PARENTS]
    points = np.nan_to_num(parents).astype(np.float64)
    points /= np.maximum(points.std(axis=0), np.finfo(np.float32).tiny)
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(parents)), algorithm="brute")
    nearest = search.fit(points).kneighbors(points, return_distance=False)  # the first is the row itself
    own = np.arange(count) % len(parents)
    other = nearest[own, random.integers(min(1, len(parents) - 1), nearest.shape[1], count)]
    return np.where(
        random.integers(2, size=(count, real.shape[1]), dtype=np.bool_), parents[own], parents[other]
    )


def _make_distinct(forest: Forest, rows: Rows, random: np.random.Generator) -> int:
    """Raises repeated rows' values a little, which rarely changes a branch. Returns the repeats left."""
    numeric = np.ones(forest.features, np.float32)
    numeric[[column.feature for column in forest.derived if isinstance(column, InCategories)]] = 0
    numeric[list(forest.categories)] = 0
    for _ in range(_NUDGE_ROUNDS):
        if not len(repeats := _repeats(rows)):
            return 0
        values = rows[repeats]
        room = np.abs(values) * np.float32(2**-12) * numeric
        rows[repeats] = np.minimum(values + room * random.random(values.shape, np.float32), np.finfo("f").max)
    return len(_repeats(rows))


def _repeats(rows: Rows) -> NDArray[np.intp]:
    _, first = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True)
    return np.setdiff1d(np.arange(len(rows)), first, assume_unique=True)
