"""Step 1: how each feature is searched, and which masks tell where a node's rows go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Tree
from farm_generator.keys import INFINITY_KEY, keys_of, signed_bytes
from farm_generator.slicing.strips import plan_strips
from farm_generator.sources import Tables

BYTE_LEVELS = 8
FEW_THRESHOLDS = 5
MOST_THRESHOLDS = (1 << 16) - 1  # in one search; a column with more is searched as several features
CACHED_MASKS = 4096  # about what a second-level cache holds beside everything else


@dataclass(frozen=True)
class Thresholds:
    tables: Tables
    masks: int
    row_cost: float
    # For each inner node, tree after tree, the number of a mask:
    high: NDArray[np.int64]  # the rows that go right, or the first of the high pieces of that
    low: NDArray[np.int64]  # the low piece, or 0
    kept: NDArray[np.int64]  # the rows that may go right: all, or those that are not NaN

    def alike(self) -> "Thresholds":
        """If any mask is in two pieces, all are. A whole one is its own low and second high piece."""
        whole = (self.low == 0) & self.low.any()
        return replace(self, high=self.high - whole, low=np.where(whole, self.high, self.low))


def plan_thresholds(trees: Sequence[Tree], columns: int) -> Thresholds:
    tests = np.concatenate(
        [(tree.feature.astype(np.int64) << 32 | keys_of(tree.threshold32))[tree.inner] for tree in trees]
    )
    distinct, first_tests, test_of_node = np.unique(tests, return_index=True, return_inverse=True)
    column_of, keys = distinct >> 32, distinct.astype(np.uint32)
    ranks = (np.arange(len(distinct)) - np.searchsorted(column_of, column_of)) % MOST_THRESHOLDS + 1
    starts, feature_of_test = np.flatnonzero(ranks == 1), np.cumsum(ranks == 1) - 1
    counts, feature_columns = np.diff(starts, append=len(distinct)), column_of[starts]

    low_bits, mask_counts = _split_ranks(counts)
    first_masks = 1 + _offsets(mask_counts)
    search_trees = [
        _search_tree(keys[start : start + count]) for start, count in zip(starts, counts, strict=True)
    ]
    chunks = [_search_chunks(tree, int(count)) for tree, count in zip(search_trees, counts, strict=True)]

    lowest = np.concatenate([tree.threshold32[tree.inner] for tree in trees])[first_tests[starts]]
    strip_tables, panel_columns = plan_strips(columns, feature_columns, counts, lowest, first_masks + 2)
    first_keys, first_chunks = (_offsets(np.array([*map(len, part)], int)) for part in (search_trees, chunks))
    features = [feature_columns, counts, panel_columns, low_bits, first_keys, first_chunks, first_masks]
    tables: Tables = {
        **strip_tables,
        "features": np.column_stack(features).astype(np.int32),
        "search_keys": np.concatenate([np.empty(0, np.uint32), *search_trees]),
        "search_chunks": np.concatenate([np.empty((0, 4, 16), np.uint8), *chunks]),
    }

    feature, rank = feature_of_test[test_of_node], ranks[test_of_node]
    first, shift = first_masks[feature], low_bits[feature]
    first_low = first + 1 + (counts[feature] >> shift) + 2
    nan_left = np.concatenate([tree.nan_left[tree.inner] for tree in trees])
    deep_levels = np.maximum(np.log2(counts + 1) - BYTE_LEVELS, 0)
    return Thresholds(
        tables,
        masks=1 + int(mask_counts.sum()),
        row_cost=2.5 * len(tables["strips"])
        + len(tables["flag_strips"])
        + 0.2 * len(tables["search_chunks"])
        + float((deep_levels + 4 * (deep_levels > 0)).sum()),
        high=first + 1 + (rank >> shift),
        low=np.where(shift > 0, first_low + (rank & ((1 << shift) - 1)), 0),
        kept=first * nan_left,
    )


def _offsets(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.cumsum(sizes) - sizes


def _split_ranks(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each feature's low bits and masks. A mask for every threshold is fastest while all stay cached."""
    half_the_bits = np.log2(counts).astype(np.int64) // 2
    for most in (1023, 511, 255, 127, 63, 31):
        low_bits = np.where(counts > most, half_the_bits, 0)
        masks = 1 + (counts >> low_bits) + 2 + np.where(low_bits > 0, (1 << low_bits) + 1, 0)
        if masks.sum() <= CACHED_MASKS:
            break
    return low_bits, masks


def _search_tree(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Sorted keys, filled up with infinity, level by level after one unused entry."""
    levels = len(keys).bit_length()
    by_rank = np.full(1 << levels, INFINITY_KEY, np.uint32)
    by_rank[1 : len(keys) + 1] = keys
    return np.concatenate([by_rank[:1], *(by_rank[1 << bit :: 2 << bit] for bit in reversed(range(levels)))])


def _search_chunks(tree: NDArray[np.uint32], count: int) -> NDArray[np.uint8]:
    """The top of a search tree for `look_up` in ranks.h, without the chunks that only NaN could reach."""
    if count <= FEW_THRESHOLDS:
        return as_chunks(signed_bytes(np.resize(np.sort(tree[1:]), 16)))
    levels, chunks = count.bit_length(), []
    for level in range(min(levels, BYTE_LEVELS)):
        nodes = np.resize(tree[1 << level : 2 << level], ((count >> (levels - level)) // 16 + 1) * 16)
        chunks.append(as_chunks(signed_bytes(nodes)))
    return np.concatenate(chunks)


def as_chunks(entries: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Lists of entries of four bytes, as `look_up` in ranks.h reads them."""
    *lists, count, _ = entries.shape
    chunks = entries.reshape(*lists, count // 16, 16, 4).swapaxes(-1, -2).copy()
    chunks[..., 1:, :, :] ^= chunks[..., :-1, :, :].copy()
    return chunks
