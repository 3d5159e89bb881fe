"""Step 2: the order in which inner nodes are visited."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Tree

RUNS = 4  # in a level


def order_nodes(
    trees: Sequence[Tree], two_pieces: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.uint32]]:
    """Sorts the inner nodes, numbered tree after tree, by level and run.

    Returns their order, each one's parent as a place in the level above, and the length of every run.
    """
    levels, sides, parents = [], [], []
    level_count = node_count = 0
    for tree in trees:
        inner = np.flatnonzero(tree.inner)
        depth, is_right, parent = np.zeros((3, len(tree)), np.int64)
        depth[np.concatenate(tree.levels)] = np.repeat(np.arange(tree.depth + 1), [*map(len, tree.levels)])
        is_right[tree.right[inner]] = 1
        parent[0] = -1
        parent[tree.left[inner]] = parent[tree.right[inner]] = node_count + np.arange(len(inner))
        levels.append(level_count + depth[inner])
        sides.append(is_right[inner])
        parents.append(parent[inner])
        level_count, node_count = level_count + tree.depth, node_count + len(inner)

    level, parent = np.concatenate(levels), np.concatenate(parents)
    run = level * RUNS + np.concatenate(sides) * 2 + two_pieces
    order = np.argsort(run, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(node_count) - np.searchsorted(level[order], level[order])
    lengths = np.bincount(run, minlength=level_count * RUNS).reshape(-1, 2, 2).astype(np.uint32)
    return order, np.where(parent < 0, 0, places[parent])[order], lengths
