"""Step 2 by path: plans the tables of runtime/levels.h."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine
from farm_generator.forest import Tree
from farm_generator.slicing.steps import plan_steps
from farm_generator.slicing.thresholds import plan_thresholds

RUNS = 4  # in a level


def plan_levels(trees: Sequence[Tree], columns: int) -> Engine:
    thresholds = plan_thresholds(trees, columns)
    order, parents, levels = _order_nodes(trees, two_pieces=thresholds.low > 0)
    constants = {
        "WIDEST_LEVEL": int(levels.sum(axis=(1, 2)).max(initial=1)),
        "DEPTH": max(tree.depth for tree in trees),
    }
    return plan_steps(thresholds, order, parents).extended({"levels": levels}, constants, 30 * len(levels), 0)


def path_codes(tree: Tree) -> NDArray[np.int64]:
    """The turns on the way to each node, the first in the lowest bit."""
    codes = np.zeros(len(tree), np.int64)
    for depth, level in enumerate(tree.levels):
        inner = level[tree.inner[level]]
        codes[tree.left[inner]], codes[tree.right[inner]] = codes[inner], codes[inner] | 1 << depth
    return codes


def _order_nodes(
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
