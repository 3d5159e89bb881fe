"""Rows that tell a right kernel from a nearly right one."""

import numpy as np
from numpy.typing import NDArray

from farm.workloads.examples import SEED
from farm_generator.forest import Forest, InCategories, ZeroAsMissing

MAX_PROBED_NODES = 4096
_MAX_BYTES = 16 * 2**20
_ROWS_PER_ODD_VALUE = 16
_LARGEST = np.finfo(np.float32).max
_ODD_VALUES = (0.0, -0.0, 1e-45, -1e-45, 1e-35, -1e-35, -0.5, 0.5, -1.0, 1e30, -1e30)

Rows = NDArray[np.float32]


def edge_rows(forest: Forest, real: Rows) -> Rows:
    """Rows that reach a node and lie on its threshold, one float to either side, or NaN; and odd values.

    Every node is probed, up to a bound. Past that, the likeliest nodes and a seeded sample of the rest.
    """
    random = np.random.default_rng(SEED)
    return np.concatenate([_on_thresholds(forest, real, random), _with_odd_values(forest, real, random)])


class _AllNodes:
    """The forest's nodes in one numbering, each with the way up to its root."""

    def __init__(self, forest: Forest) -> None:
        def joined(name: str) -> NDArray[np.generic]:
            return np.concatenate([getattr(tree, name) for tree in forest.trees])

        sizes = [len(tree) for tree in forest.trees]
        self.inner = np.flatnonzero(joined("inner"))
        self.visits = joined("visits")[self.inner].astype(np.float32)
        root = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)[self.inner]
        left, right = (root + joined(side)[self.inner].astype(np.intp) for side in ("left", "right"))
        self.parent = np.full(forest.nodes, -1)
        self.parent[left] = self.parent[right] = self.inner
        self.is_left = np.zeros(forest.nodes, np.bool_)
        self.is_left[left] = True
        self.nan_left = joined("nan_left").astype(np.bool_)
        self.threshold: Rows = np.clip(joined("threshold32").astype(np.float32), -_LARGEST, _LARGEST)
        column = joined("feature").astype(np.intp)
        sources = [*range(forest.features), *(derived.feature for derived in forest.derived)]
        sets = [False] * forest.features + [isinstance(derived, InCategories) for derived in forest.derived]
        self.feature = np.array(sources)[column]
        self.is_categorical = np.array(sets)[column]

    def steer(self, rows: Rows, targets: NDArray[np.intp], accepts_nan: bool) -> None:
        """Changes each row as little as it takes to reach its target. Categories are left as they are."""
        row, node = np.arange(len(rows)), targets
        while (below_root := self.parent[node] >= 0).any():
            row, child = row[below_root], node[below_root]
            node = self.parent[child]
            value, threshold = rows[row, self.feature[node]], self.threshold[node]
            goes_left = np.where(np.isnan(value), self.nan_left[node], value <= threshold)
            astray = (goes_left != self.is_left[child]) & ~self.is_categorical[node]
            beyond = np.where((threshold == _LARGEST) & accepts_nan, np.float32("nan"), _above(threshold))
            mended = np.where(self.is_left[child], threshold, beyond)
            rows[row[astray], self.feature[node[astray]]] = mended[astray]


def _above(values: Rows) -> Rows:
    return np.nextafter(values, _LARGEST)


def _on_thresholds(forest: Forest, real: Rows, random: np.random.Generator) -> Rows:
    nodes = _AllNodes(forest)
    limit = max(2, min(MAX_PROBED_NODES, _MAX_BYTES // (16 * (forest.features + forest.outputs))))
    probed = nodes.inner
    if len(probed) > limit:
        half = limit // 2
        ranked = probed[np.argpartition(-nodes.visits, half)]
        probed = np.concatenate(
            [np.sort(ranked[:half]), random.choice(np.sort(ranked[half:]), half, replace=False)]
        )
    reaching = real[random.integers(len(real), size=len(probed))]
    for _ in range(2):  # a NaN that suits a node may be replaced for the sake of one higher up
        nodes.steer(reaching, probed, forest.accepts_nan)
    on = nodes.threshold[probed]
    values = [on, _above(on), np.nextafter(on, -_LARGEST)] + [np.full_like(on, np.nan)] * forest.accepts_nan
    rows = np.tile(reaching, (len(values), 1))
    rows[np.arange(len(rows)), np.tile(nodes.feature[probed], len(values))] = np.concatenate(values)
    return rows


def _with_odd_values(forest: Forest, real: Rows, random: np.random.Generator) -> Rows:
    markers = {column.centre for column in forest.derived if isinstance(column, ZeroAsMissing)}
    odd = np.array([*_ODD_VALUES, *sorted(markers), *[np.nan] * forest.accepts_nan], np.float32)
    values = np.repeat(odd, _ROWS_PER_ODD_VALUE)[:, None]
    rows = real[random.integers(len(real), size=len(values))]
    shares = np.resize(np.linspace(0.05, 1, _ROWS_PER_ODD_VALUE), len(values))[:, None]
    return np.where(random.random(rows.shape) < shares, values, rows)
