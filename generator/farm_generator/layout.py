"""Where a forest's leaves and nodes lie in memory. Every kernel of the forest shares this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest, Tree

# `struct node` in walk.h.
NODE = np.dtype([("threshold_or_leaf", "<u4"), ("column", "<i4"), ("left", "<i4"), ("right", "<i4")])


@dataclass(frozen=True, eq=False)
class PlacedTree:
    number: int
    tree: Tree
    leaf_offsets: NDArray[np.int64]  # for each leaf node, bytes into the leaf table
    root: int  # where the tree starts in the node table

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The nodes in each node's subtree."""
        tree, sizes = self.tree, np.ones(len(self.tree), np.int64)
        for level in reversed(tree.levels):
            parents = level[tree.inner[level]]
            sizes[parents] += sizes[tree.left[parents]] + sizes[tree.right[parents]]
        return sizes

    @cached_property
    def left_likelier(self) -> NDArray[np.bool_]:
        tree = self.tree
        return tree.visits[tree.left * tree.inner] >= tree.visits[tree.right * tree.inner]

    @property
    def children_by_likelihood(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        left, right = self.tree.left * self.tree.inner, self.tree.right * self.tree.inner
        return np.where(self.left_likelier, left, right), np.where(self.left_likelier, right, left)

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """Each node's place after the root: depth first, and the likelier child next to its parent."""
        tree, positions = self.tree, np.zeros(len(self.tree), np.int64)
        likelier, other = self.children_by_likelihood
        for level in tree.levels:
            parents = level[tree.inner[level]]
            positions[likelier[parents]] = positions[parents] + 1
            positions[other[parents]] = positions[parents] + 1 + self.sizes[likelier[parents]]
        return positions

    @cached_property
    def threshold_bits(self) -> list[int]:
        bits: list[int] = self.tree.threshold32.view(np.uint32).tolist()
        return bits

    def in_table_order(self, values: NDArray[Any]) -> NDArray[Any]:
        ordered = np.empty_like(values)
        ordered[self.positions] = values
        return ordered

    def nodes(self) -> NDArray[np.void]:
        tree, nodes = self.tree, np.zeros(len(self.tree), NODE)
        nodes["threshold_or_leaf"] = np.where(tree.inner, tree.threshold32.view(np.uint32), self.leaf_offsets)
        nodes["column"] = tree.feature * tree.inner
        for side, children in (("left", tree.left), ("right", tree.right)):
            distances = (self.positions[children * tree.inner] - self.positions) * NODE.itemsize
            nodes[side] = distances * tree.inner
        return self.in_table_order(nodes)


class Layout:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.sum_type = np.dtype(forest.sum_type)
        # Wide leaves are padded, to be added two values at a time.
        self.width = 1 if forest.width == 1 else forest.width + forest.width % 2
        self.sum_stride = forest.sums + self.width - forest.width
        self.leaves, entries = self._distinct_leaves()
        self.zero_leaf = len(self.leaves) - 1  # for the trees that fill up a group

        self.trees: list[PlacedTree] = []
        root = first_leaf = 0
        for number, tree in enumerate(forest.trees):
            leaves = np.flatnonzero(~tree.inner)
            offsets = np.zeros(len(tree), np.int64)
            offsets[leaves] = entries[first_leaf : first_leaf + len(leaves)] * self.leaves[0].nbytes
            self.trees.append(PlacedTree(number, tree, offsets, root))
            root, first_leaf = root + len(tree), first_leaf + len(leaves)

    def _distinct_leaves(self) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
        """Equal leaves share an entry, and entries keep their trees' order. Both help the cache."""
        values = np.concatenate([tree.values[~tree.inner] for tree in self.forest.trees])
        leaves = np.zeros((len(values), self.width), self.sum_type)
        leaves[:, : self.forest.width] = values
        as_bytes = leaves.view(f"V{leaves[0].nbytes}").ravel()
        _, firsts, entries = np.unique(as_bytes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return np.pad(leaves[firsts[order]], [(0, 1), (0, 0)]), np.argsort(order)[entries]

    @cached_property
    def nodes(self) -> NDArray[np.void]:
        return np.concatenate([placed.nodes() for placed in self.trees])

    def beside_nodes(self, field: str) -> NDArray[Any]:
        """One of the trees' arrays, in the order of the node table."""
        return np.concatenate([placed.in_table_order(getattr(placed.tree, field)) for placed in self.trees])

    def splits(self, field: str) -> NDArray[Any]:
        """One of the trees' arrays, over all inner nodes."""
        return np.concatenate([getattr(tree, field)[tree.inner] for tree in self.forest.trees])
