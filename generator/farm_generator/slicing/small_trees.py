"""Plans the tables of runtime/small_trees.h."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine
from farm_generator.layout import Layout
from farm_generator.slicing.levels import path_codes, plan_levels
from farm_generator.slicing.numbers import node_numbers, plan_numbers
from farm_generator.slicing.steps import in_groups
from farm_generator.slicing.thresholds import as_chunks

MOST_CODES = 256
MOST_TABLE_BYTES = 16 << 20
MOST_SHUFFLED_CODES = 128  # a shuffle's index is signed
WIDEST_VECTOR = 64


def suit(layout: Layout) -> bool:
    codes, _ = _coding(layout)
    return codes <= MOST_CODES and len(layout.trees) * codes * layout.leaves[0].nbytes <= MOST_TABLE_BYTES


def plan(layout: Layout) -> Engine:
    codes, by_number = _coding(layout)
    plan_coding, codes_of = (plan_numbers, node_numbers) if by_number else (plan_levels, path_codes)
    group, trees = in_groups(layout.trees)
    values = np.zeros((len(trees), codes, layout.width), layout.sum_type)
    records = np.array([(by_number, first_sum) for first_sum, _ in trees], np.uint32)  # as for a lone leaf
    for row, (_, placed) in enumerate(trees):
        if placed:
            tree, leaves = placed.tree, ~placed.tree.inner
            values[row, codes_of(tree)[leaves]] = layout.leaves[
                placed.leaf_offsets[leaves] // values[0, 0].nbytes
            ]
            records[row, 0] = leaves.sum() if by_number else tree.depth

    shuffled_from = _least_vector_for_shuffles(layout, codes)
    return plan_coding([placed.tree for _, placed in trees if placed], layout.forest.columns).extended(
        {
            "small_trees": records,
            "coded_leaves": values,
            "leaf_chunks": _leaf_chunks(values if shuffled_from <= WIDEST_VECTOR else values[:0]),
        },
        {
            "CODES": codes,
            "BY_NUMBER": by_number,
            "SHUFFLED_FROM": shuffled_from,
            "SLICED_TREES": len(trees),
            "GROUP_TREES": group,
        },
        block_cost=150 * len(trees),
        row_cost=len(trees) * (0.6 + layout.width / 4),
    )


def _coding(layout: Layout) -> tuple[int, bool]:
    """The codes that a tree needs, in whole chunks, and if they are numbers: those take longer than paths."""
    leaves = max(len(tree) // 2 + 1 for tree in layout.forest.trees)
    numbers, paths = -(-leaves // 16) * 16, max(1 << layout.forest.depth, 16)
    by_number = paths > min(MOST_CODES, 2 * numbers)
    return numbers if by_number else paths, by_number


def _least_vector_for_shuffles(layout: Layout, codes: int) -> int:
    """A shuffle serves a row for each byte of a vector, and costs about as much as fetching one leaf."""
    rounds_of_zips = layout.sum_type.itemsize.bit_length() - 1
    shuffles: int = layout.leaves[0].nbytes * (codes // 16 + rounds_of_zips)
    return shuffles if codes <= MOST_SHUFFLED_CODES else WIDEST_VECTOR + 1


def _leaf_chunks(values: NDArray[np.floating]) -> NDArray[np.uint8]:
    """`forest_leaf_chunks` in shuffled_sums.h."""
    in_bytes = values.view(np.uint8).reshape(*values.shape, 4, values.itemsize // 4)
    return as_chunks(in_bytes.transpose(0, 2, 4, 1, 3))
