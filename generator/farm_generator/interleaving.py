"""Plans the tables of runtime/interleaved.h."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine, evenest_size
from farm_generator.forest import Tree, UnsupportedModel
from farm_generator.keys import INFINITY_KEY, keys_of
from farm_generator.layout import Layout, PlacedTree

FIRST_LEAF_KEY = INFINITY_KEY + 1
MOST_LEAVES = (1 << 32) - FIRST_LEAF_KEY
ROW_WALKS = 8  # as in interleaved.h
USUALLY = 0.85  # how often the planned steps must be enough
TEAM_BYTES = 400 << 10  # a team of trees that is larger falls out of the cache between rows
KEY_BYTES = 32 << 10  # of the rows that go through a tree together


def plan_interleaved(layout: Layout) -> Engine:
    forest = layout.forest
    if len(layout.leaves) > MOST_LEAVES:
        raise UnsupportedModel(f"The model has over {MOST_LEAVES:,} different leaves.")
    column_bits = (forest.columns - 1).bit_length()
    # A lone leaf of zeros comes last, to fill up the last team.
    fields = [_fields(placed, column_bits, layout.leaves[0].nbytes) for placed in layout.trees]
    fields.append(np.array([[forest.nodes], [FIRST_LEAF_KEY + layout.zero_leaf], [0]], np.uint64))
    left, keys, tests = np.concatenate(fields, axis=1)
    child_shift = column_bits + 33
    forks = left << child_shift | (keys ^ 0xFFFFFFFF) << (column_bits + 1) | tests
    if wide := forest.nodes.bit_length() + child_shift > 64:
        forks = np.column_stack([forks, left >> (64 - child_shift)])

    team = evenest_size([len(forest.trees)], range(1, 14), overhead=4)
    trees = [(placed.root, _steps([placed.tree] * ROW_WALKS), placed.tree.column) for placed in layout.trees]
    walked = np.array(trees + [(forest.nodes, 0, 0)] * (-len(trees) % team), np.uint32)
    teams = [forest.trees[first : first + team] for first in range(0, len(forest.trees), team)]
    team_steps = np.array([*map(_steps, teams)], np.uint32)
    straggles = any(
        min(steps, team_steps[number // team]) < forest.trees[number].depth
        for number, (_, steps, _) in enumerate(trees)
    )
    constants = {
        "fork_t": "unsigned __int128" if wide else "uint64_t",
        "COLUMN_BITS": column_bits,
        "TEAM_TREES": team,
        "KEYED_ROWS": int(np.clip(KEY_BYTES // (4 * forest.columns) // 8 * 8, 8, 512)),
        "ROWS_TOGETHER": team < 8 or forks.nbytes * team // len(trees) > TEAM_BYTES,
        "HAS_STRAGGLERS": straggles,
    }
    tables = {"forks": forks, "walked_trees": walked, "team_steps": team_steps}
    step_cost = 2 + straggles + min(forks.nbytes / (1 << 20), 3)  # more as the nodes outgrow the caches
    row_cost = step_cost * float(walked[:, 1].sum()) + len(trees) * (3 + layout.width / 4) + forest.columns
    return Engine("interleaved", tables, constants, 0, row_cost)


def _fields(placed: PlacedTree, column_bits: int, leaf_bytes: int) -> NDArray[np.uint64]:
    """Each node's left child, key and test, level by level."""
    tree, order = placed.tree, np.concatenate(placed.tree.levels)
    positions = placed.root + np.argsort(order)
    left = np.where(tree.inner, positions[tree.left * tree.inner], positions)
    keys = np.where(tree.inner, keys_of(tree.threshold32), FIRST_LEAF_KEY + placed.leaf_offsets // leaf_bytes)
    tests = np.where(tree.inner, tree.nan_left.astype(np.int64) << column_bits | tree.feature, 0)
    return np.array([left, keys, tests], np.uint64)[:, order]


def _steps(walks: Sequence[Tree]) -> int:
    """For walks that advance together: the steps after which all have usually ended."""
    depth = max(tree.depth for tree in walks)
    all_ended = np.ones(depth)
    for tree, count in Counter(walks).items():
        going_on = np.array([tree.visits[level].sum() for level in tree.levels[1:]])
        all_ended[: tree.depth] *= (1 - going_on) ** count
    steps = int((all_ended < USUALLY).sum())
    return depth if depth - steps <= 2 else steps
