"""Step 3 for large trees: from a row's turns to its leaf.

A *stage* is eight levels. Its code has the first turn in the lowest bit, and no bits after a leaf.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import UnsupportedModel
from farm_generator.layout import Layout
from farm_generator.slicing.tops import IN_TABLE, STAGE, Top


def plan_paths(layout: Layout, tops: Sequence[Top | None]) -> tuple[NDArray[np.uint32], list[int]]:
    """The tables, and where each tree starts in them."""
    leaf_bytes = layout.leaves[0].nbytes
    tables, firsts, entries = [], [], 0
    for top in tops:
        tables.append(_paths(top, entries) if top else np.array([layout.zero_leaf * leaf_bytes], np.uint32))
        firsts.append(entries)
        entries += len(tables[-1])
    if entries >= IN_TABLE:
        raise UnsupportedModel("The trees are too many and too deep to be bit-sliced. Choose another method.")
    return np.concatenate(tables), firsts


def _paths(top: Top, start: int) -> NDArray[np.uint32]:
    """A table for each node where a stage begins. Its entries give the next table, or in the end the exit.

    A leaf that is reached before the last stage has a table of one entry in each stage that is left.
    """
    tree, stages = top.tree, []
    nodes = np.zeros(1, np.int32)  # where the stage begins
    for _ in range(max(-(-tree.depth // STAGE), 1)):
        owners, codes, tables = np.arange(len(nodes)), np.zeros(len(nodes), np.int64), len(nodes)
        for bit in range(STAGE):
            inner = tree.inner[nodes]
            if not inner.any():
                break
            owners, codes = (
                np.concatenate([owners, owners[inner]]),
                np.concatenate([codes, codes[inner] | 1 << bit]),
            )
            nodes = np.concatenate([np.where(inner, tree.left[nodes], nodes), tree.right[nodes[inner]]])
        sizes = np.zeros(tables, np.int64)
        np.maximum.at(sizes, owners, codes + 1)
        starts = start + np.cumsum(sizes) - sizes
        stages.append((starts, starts[owners] + codes))
        start += int(sizes.sum())

    first = int(stages[0][0][0])
    paths = np.zeros(start - first, np.uint32)
    onward = [*(starts for starts, _ in stages[1:]), top.exits[nodes]]
    for (_, entries), values in zip(stages, onward, strict=True):
        paths[entries - first] = values
    return paths
