"""How far a kernel's score may be from the trainer's."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest, Link, Tree, ZeroAsMissing

TOLERANCE = 1e-5
_TINY = np.finfo(np.float32).tiny


def tolerances(forest: Forest, rows: NDArray[np.float32], scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row: 1e-5 for probabilities, and for a value 1e-5 of the size of the leaves that add up to it."""
    if forest.classes is not None:
        return np.full(len(rows), TOLERANCE, np.float32)
    size = np.abs(scores[:, 0]).astype(np.float64)
    if forest.link is Link.IDENTITY:  # leaves can cancel, and leave the sum much smaller than its error
        leaves = sum(np.abs(tree.values[leaves_reached(forest, tree, rows), 0]) for tree in forest.trees)
        size = (abs(forest.base[0]) + leaves) * abs(forest.scale) / forest.divisor
    return np.maximum(TOLERANCE * size, _TINY).astype(np.float32)


def leaves_reached(forest: Forest, tree: Tree, rows: NDArray[np.floating]) -> NDArray[np.int32]:
    node = np.zeros(len(rows), np.int32)
    walking = np.arange(len(rows))
    while len(walking := walking[tree.inner[node[walking]]]):
        at = node[walking]
        value = _values(forest, rows, walking, tree.feature[at])
        left = np.where(np.isnan(value), tree.nan_left[at], value <= tree.threshold[at])
        node[walking] = np.where(left, tree.left[at], tree.right[at])
    return node


def _values(
    forest: Forest, rows: NDArray[np.floating], which: NDArray[np.intp], columns: NDArray[np.int32]
) -> NDArray[np.float64]:
    values = rows[which, np.minimum(columns, forest.features - 1)].astype(np.float64)
    for number in np.unique(columns[columns >= forest.features]):
        column, here = forest.derived[number - forest.features], columns == number
        source = rows[which[here], column.feature].astype(np.float64)
        if isinstance(column, ZeroAsMissing):
            values[here] = np.where(np.abs(source - column.centre) <= column.tolerance, np.nan, source)
        else:
            member = np.isin(source if column.whole_only else np.trunc(source), column.categories)
            values[here] = np.where(np.isnan(source), np.nan, member & (source > column.invalid_up_to))
    return values
