"""Step 3: from a row's turns to its leaf.

A *stage* is eight levels. Its code has the first turn in the lowest bit, and no bits after a leaf.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import UnsupportedModel
from farm_generator.layout import Layout, PlacedTree
from farm_generator.sources import Tables

STAGE = 8
BY_PATH_BYTES = 16 << 20


def plan_leaves(layout: Layout, trees: Sequence[PlacedTree | None]) -> tuple[Tables, list[int], bool]:
    """The tables, where each tree starts in `paths`, and whether the leaves themselves are listed by path."""
    leaf_bytes, depth = layout.leaves[0].nbytes, layout.forest.depth
    zero_leaf = layout.zero_leaf * leaf_bytes
    tables, firsts, entries = [], [], 0
    for placed in trees:
        tables.append(_paths(placed, entries) if placed else np.array([zero_leaf], np.uint32))
        firsts.append(entries)
        entries += len(tables[-1])
    if entries >= 1 << 32:
        raise UnsupportedModel("The trees are too large and deep to be bit-sliced. Choose another method.")

    if depth <= STAGE and len(trees) * leaf_bytes << depth <= BY_PATH_BYTES:
        offsets = np.array([np.resize(table, 1 << depth) for table in tables])
        return {"path_leaves": layout.leaves[offsets // leaf_bytes], "paths": offsets[:0]}, firsts, True
    return {"path_leaves": layout.leaves[:0], "paths": np.concatenate(tables)}, firsts, False


def _paths(placed: PlacedTree, start: int) -> NDArray[np.uint32]:
    """A table for each node where a stage begins. Its entries give the next table, or in the end the leaf.

    A leaf that is reached before the last stage has a table of one entry in each stage that is left.
    """
    tree, stages = placed.tree, []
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
    onward = [*(starts for starts, _ in stages[1:]), placed.leaf_offsets[nodes]]
    for (_, entries), values in zip(stages, onward, strict=True):
        paths[entries - first] = values
    return paths
