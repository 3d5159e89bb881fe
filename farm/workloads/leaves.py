"""Which leaf a row reaches, worked out in NumPy."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest, Tree, ZeroAsMissing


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
