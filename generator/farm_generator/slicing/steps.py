"""What small and large trees share: their groups, and the tables of runtime/steps.h."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine, evenest_size
from farm_generator.layout import PlacedTree
from farm_generator.slicing.strips import PANEL_STRIPS
from farm_generator.slicing.thresholds import Thresholds

SLOTS_IN_MASK = 8  # a slot is 8 bytes


def in_groups(trees: Sequence[PlacedTree]) -> tuple[int, list[tuple[int, PlacedTree | None]]]:
    """The size of a group, and the trees with their sums: by sum, filled up with None to whole groups."""
    by_sum: dict[int, list[PlacedTree]] = defaultdict(list)
    for placed in trees:
        by_sum[placed.tree.column].append(placed)
    group = evenest_size([len(each) for each in by_sum.values()], range(1, 11), overhead=1)
    return group, [
        (column, placed)
        for column, each in by_sum.items()
        for placed in [*each, *[None] * (-len(each) % group)]
    ]


def plan_steps(thresholds: Thresholds, order: NDArray[np.intp], parents: NDArray[np.int64]) -> Engine:
    """Step 1, and the inner nodes in `order`. Each splits the rows that are in its place among `parents`."""
    most = max(thresholds.masks, parents.max(initial=0) + 1)
    slot_type = np.dtype(np.uint16 if most * SLOTS_IN_MASK <= 1 << 16 else np.uint32)
    low = thresholds.low[order]
    slots = {
        "steps": np.column_stack([parents, thresholds.high[order]]),
        "low_masks": low[low > 0],
        "kept_masks": thresholds.kept[order],
    }
    tables = {name: (masks * SLOTS_IN_MASK).astype(slot_type) for name, masks in slots.items()}
    constants = {
        "slot_t": f"{slot_type.name}_t",
        "step_t": f"uint{16 * slot_type.itemsize}_t",
        "MASKS": thresholds.masks,
        "PANELS": len(thresholds.tables["panels"]),
        "PANEL_STRIPS": PANEL_STRIPS,
        "FLAG_STRIPS": len(thresholds.tables["flag_strips"]),
        "HAS_TWO_PIECES": bool(low.any()),
    }
    block_cost = (
        8 * len(order)
        + 8 * np.count_nonzero(low)
        + 10 * thresholds.masks
        + 150 * len(thresholds.tables["features"])
    )
    return Engine(
        "sliced", {**thresholds.tables, **tables}, constants, float(block_cost), thresholds.row_cost
    )
