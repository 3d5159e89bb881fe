"""Plans the tables of runtime/interleaved.h."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine, evenest_size
from farm_generator.forest import Tree, UnsupportedModel
from farm_generator.keys import INFINITY_KEY, keys_of
from farm_generator.layout import Layout, PlacedTree

FIRST_LEAF_KEY = INFINITY_KEY + 1
MOST_LEAVES = (1 << 32) - FIRST_LEAF_KEY
STRAGGLERS = 0.02  # the share of rows that may need more than a tree's planned steps
KEY_BYTES = 32 << 10  # of the rows that go through a tree together


def plan_interleaved(layout: Layout) -> Engine:
    forest = layout.forest
    if len(layout.leaves) > MOST_LEAVES:
        raise UnsupportedModel(f"The model has over {MOST_LEAVES:,} different leaves.")
    column_bits = (forest.columns - 1).bit_length()
    link_bits = 32 if forest.nodes.bit_length() + column_bits < 32 else 64
    forks = np.zeros(forest.nodes + 1, [("key", "<u4"), ("link", f"<u{link_bits // 8}")])
    for placed in layout.trees:
        _fill_forks(forks[placed.root :], placed, column_bits, layout.leaves[0].nbytes)
    # A lone leaf of zeros fills up the last team.
    forks[-1] = FIRST_LEAF_KEY + layout.zero_leaf, forest.nodes << (column_bits + 1)

    team = evenest_size([len(forest.trees)], range(1, 11))
    trees = [(placed.root, _steps(placed.tree), placed.tree.column) for placed in layout.trees]
    walked = np.array(trees + [(forest.nodes, 0, 0)] * (-len(trees) % team), np.uint32)
    team_steps = walked[:, 1].reshape(-1, team).max(axis=1)
    constants = {
        "link_t": f"uint{link_bits}_t",
        "COLUMN_BITS": column_bits,
        "TEAM_TREES": team,
        "KEYED_ROWS": int(np.clip(KEY_BYTES // (4 * forest.columns) // 8 * 8, 8, 512)),
        "ROWS_TOGETHER_FROM": 8,
        "HAS_STRAGGLERS": any(
            steps < tree.depth for (_, steps, _), tree in zip(trees, forest.trees, strict=True)
        ),
    }
    tables = {"forks": forks, "walked_trees": walked, "team_steps": team_steps}
    row_cost = 2.2 * float(walked[:, 1].sum()) + len(trees) * (3 + layout.width / 2) + forest.columns / 2
    return Engine("interleaved", tables, constants, 0, row_cost)


def _fill_forks(forks: NDArray[np.void], placed: PlacedTree, column_bits: int, leaf_bytes: int) -> None:
    tree, order = placed.tree, np.concatenate(placed.tree.levels)
    positions = placed.root + np.argsort(order)
    left = np.where(tree.inner, positions[tree.left * tree.inner], positions)
    tests = np.where(tree.inner, tree.nan_left.astype(np.int64) << column_bits | tree.feature, 0)
    keys = np.where(tree.inner, keys_of(tree.threshold32), FIRST_LEAF_KEY + placed.leaf_offsets // leaf_bytes)
    forks["key"][: len(tree)] = keys[order]
    forks["link"][: len(tree)] = (left << (column_bits + 1) | tests)[order]


def _steps(tree: Tree) -> int:
    going_on = [tree.visits[level].sum() for level in tree.levels[1:]]
    steps = sum(share > STRAGGLERS for share in going_on)
    return tree.depth if tree.depth - steps <= 2 else int(steps)
