"""Slicing costs the same at every node, however few rows get there. So only a tree's likely top is sliced,
and the rows that leave it walk the node table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import LEAF, Tree
from farm_generator.layout import PlacedTree

STAGE = 8  # levels whose turns make one byte
IN_TABLE = 1 << 31

# Cycles for each row of a block.
SLICED_NODE = 12 / 512
WALKED_STEP = 28  # mostly waiting for the cache
FURTHER_STAGE = 3


@dataclass(frozen=True)
class Top:
    tree: Tree
    exits: NDArray[np.int64]  # at each leaf of the top: a leaf's offset, or IN_TABLE + a node of the table
    walked_steps: float = 0  # that an average row has left to take

    @property
    def walks_on(self) -> bool:
        return bool((self.exits[~self.tree.inner] >= IN_TABLE).any())

    @classmethod
    def cheapest(cls, placed: PlacedTree) -> "Top":
        tree = placed.tree
        sliced, steps = _worth_slicing(tree)
        kept = np.zeros(len(tree), bool)
        kept[0] = True
        for level in tree.levels:
            parents = level[kept[level] & sliced[level]]
            kept[tree.left[parents]] = kept[tree.right[parents]] = True
        sliced, numbers = sliced[kept], np.cumsum(kept, dtype=np.int32) - 1
        top = Tree(
            feature=np.where(sliced, tree.feature[kept], LEAF),
            threshold=tree.threshold[kept],
            left=numbers[tree.left[kept] * sliced],
            right=numbers[tree.right[kept] * sliced],
            nan_left=tree.nan_left[kept],
            visits=tree.visits[kept],
            values=np.empty((len(sliced), 0)),
            column=tree.column,
        )
        exits = np.where(tree.inner, IN_TABLE + placed.root + placed.positions, placed.leaf_offsets)
        return cls(top, exits[kept], float(steps[kept][~sliced].sum()))


def _worth_slicing(tree: Tree) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """For each node, whether to slice it if its parent is, and an average row's steps from it on."""
    sliced = np.zeros(len(tree), bool)
    steps, cost = np.zeros((2, len(tree)))
    for depth, level in reversed(list(enumerate(tree.levels))):
        nodes = level[tree.inner[level]]
        left, right = tree.left[nodes], tree.right[nodes]
        steps[nodes] = tree.visits[nodes] + steps[left] + steps[right]
        walking = WALKED_STEP * steps[nodes]
        slicing = np.minimum(SLICED_NODE + cost[left] + cost[right], walking)
        if depth % STAGE == 0 and (walking - slicing).sum() < FURTHER_STAGE * (depth > 0):
            slicing = walking
        sliced[nodes], cost[nodes] = slicing < walking, slicing
    return sliced, steps
