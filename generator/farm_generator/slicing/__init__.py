"""Plans the tables of runtime/sliced.h."""

from collections import defaultdict

import numpy as np

from farm_generator.engines import Engine, evenest_size
from farm_generator.layout import Layout, PlacedTree
from farm_generator.slicing.leaves import plan_leaves
from farm_generator.slicing.levels import order_nodes
from farm_generator.slicing.thresholds import PANEL_STRIPS, plan_thresholds

SLOTS_IN_MASK = 8  # a slot is 8 bytes


def plan_sliced(layout: Layout) -> Engine:
    group, trees = _in_groups(layout)
    present = [placed.tree for placed in trees if placed]
    thresholds = plan_thresholds(present, layout.forest.columns)
    order, parents, levels = order_nodes(present, two_pieces=thresholds.low > 0)
    leaf_tables, first_paths, by_path = plan_leaves(layout, trees)

    widest = int(levels.sum(axis=(1, 2)).max(initial=1))
    slot_type = np.dtype(np.uint16 if max(thresholds.masks, widest) * SLOTS_IN_MASK <= 1 << 16 else np.uint32)
    low = thresholds.low[order]
    slots = {
        "steps": np.column_stack([parents, thresholds.high[order]]),
        "low_masks": low[low > 0],
        "kept_masks": thresholds.kept[order],
    }
    records = [
        (placed.tree.depth, first_path, placed.tree.column) if placed else (0, first_path, 0)
        for placed, first_path in zip(trees, first_paths, strict=True)
    ]
    tables = {
        **thresholds.tables,
        **leaf_tables,
        **{name: (masks * SLOTS_IN_MASK).astype(slot_type) for name, masks in slots.items()},
        "levels": levels,
        "sliced_trees": np.array(records, np.uint32),
    }
    constants = {
        "slot_t": f"{slot_type.name}_t",
        "MASKS": thresholds.masks,
        "PANELS": len(thresholds.tables["panels"]),
        "PANEL_STRIPS": PANEL_STRIPS,
        "WIDEST_LEVEL": widest,
        "DEPTH": layout.forest.depth,
        "HAS_TWO_PIECES": bool(low.any()),
        "SLICED_TREES": len(trees),
        "GROUP_TREES": group,
        "LEAVES_BY_PATH": by_path,
    }
    stages = 0 if by_path else sum(-(-tree.depth // 8) for tree in present)
    block_cost = (
        8 * len(order)
        + 8 * np.count_nonzero(low)
        + 30 * len(levels)
        + 150 * len(trees)
        + 8 * thresholds.masks
    )
    row_cost = thresholds.row_cost + 2 * stages + len(trees) * (1 + layout.width / 4)
    return Engine("sliced", tables, constants, float(block_cost), row_cost)


def _in_groups(layout: Layout) -> tuple[int, list[PlacedTree | None]]:
    """Trees that add to the same sums, in their order, filled up with None to whole groups."""
    by_sum: dict[int, list[PlacedTree]] = defaultdict(list)
    for placed in layout.trees:
        by_sum[placed.tree.column].append(placed)
    group = evenest_size([len(trees) for trees in by_sum.values()], range(1, 11))
    return group, [
        placed for trees in by_sum.values() for placed in [*trees, *[None] * (-len(trees) % group)]
    ]
