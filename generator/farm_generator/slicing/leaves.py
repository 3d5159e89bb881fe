"""Step 3: from a row's turns to its leaf.

A *stage* is eight levels. Its code has the first turn in the lowest bit, and no bits after a leaf.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import UnsupportedModel
from farm_generator.layout import Layout
from farm_generator.slicing.tops import IN_TABLE, STAGE, Top
from farm_generator.sources import Tables

BY_PATH_BYTES = 16 << 20


def fits_by_path(layout: Layout) -> bool:
    """Whether each tree can have a leaf for every code, which saves a look-up."""
    depth = layout.forest.depth
    return depth <= STAGE and len(layout.trees) * layout.leaves[0].nbytes << depth <= BY_PATH_BYTES


def plan_leaves(layout: Layout, tops: Sequence[Top | None]) -> tuple[Tables, list[int]]:
    """The tables, and where each tree starts in `paths`."""
    leaf_bytes = layout.leaves[0].nbytes
    tables, firsts, entries = [], [], 0
    for top in tops:
        tables.append(_paths(top, entries) if top else np.array([layout.zero_leaf * leaf_bytes], np.uint32))
        firsts.append(entries)
        entries += len(tables[-1])
    if entries >= IN_TABLE:
        raise UnsupportedModel("The trees are too many and too deep to be bit-sliced. Choose another method.")

    if fits_by_path(layout):
        offsets = np.array([np.resize(table, 1 << layout.forest.depth) for table in tables])
        return {"path_leaves": layout.leaves[offsets // leaf_bytes], "paths": offsets[:0]}, firsts
    return {"path_leaves": layout.leaves[:0], "paths": np.concatenate(tables)}, firsts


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
