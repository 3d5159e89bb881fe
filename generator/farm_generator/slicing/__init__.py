"""Plans the tables of runtime/sliced.h."""

from collections import defaultdict

import numpy as np

from farm_generator.engines import Engine, evenest_size
from farm_generator.layout import Layout
from farm_generator.slicing.leaves import fits_by_path, plan_leaves
from farm_generator.slicing.levels import order_nodes
from farm_generator.slicing.strips import PANEL_STRIPS
from farm_generator.slicing.thresholds import plan_thresholds
from farm_generator.slicing.tops import STAGE, WALKED_STEP, Top

SLOTS_IN_MASK = 8  # a slot is 8 bytes


def plan_sliced(layout: Layout) -> Engine:
    by_path = fits_by_path(layout)
    tops = [*map(Top.whole if by_path else Top.cheapest, layout.trees)]
    group, trees = _in_groups(tops)
    present = [top.tree for top in trees if top]
    thresholds = plan_thresholds(present, layout.forest.columns)
    order, parents, levels = order_nodes(present, two_pieces=thresholds.low > 0)
    leaf_tables, first_paths = plan_leaves(layout, trees)

    widest = int(levels.sum(axis=(1, 2)).max(initial=1))
    slot_type = np.dtype(np.uint16 if max(thresholds.masks, widest) * SLOTS_IN_MASK <= 1 << 16 else np.uint32)
    low = thresholds.low[order]
    slots = {
        "steps": np.column_stack([parents, thresholds.high[order]]),
        "low_masks": low[low > 0],
        "kept_masks": thresholds.kept[order],
    }
    records = [
        (top.tree.depth, first_path, top.tree.column, top.walks_on) if top else (0, first_path, 0, False)
        for top, first_path in zip(trees, first_paths, strict=True)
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
        "step_t": f"uint{16 * slot_type.itemsize}_t",
        "MASKS": thresholds.masks,
        "PANELS": len(thresholds.tables["panels"]),
        "PANEL_STRIPS": PANEL_STRIPS,
        "FLAG_STRIPS": len(thresholds.tables["flag_strips"]),
        "WIDEST_LEVEL": widest,
        "DEPTH": max(tree.depth for tree in present),
        "HAS_TWO_PIECES": bool(low.any()),
        "SLICED_TREES": len(trees),
        "GROUP_TREES": group,
        "LEAVES_BY_PATH": by_path,
    }
    stages = 0 if by_path else sum(-(-tree.depth // STAGE) for tree in present)
    block_cost = (
        8 * len(order)
        + 8 * np.count_nonzero(low)
        + 30 * len(levels)
        + 150 * len(trees)
        + 10 * thresholds.masks
    )
    row_cost = thresholds.row_cost + 2 * stages + len(trees) * (1 + layout.width / 4)
    block_cost += 150 * len(tables["features"])
    row_cost += WALKED_STEP * sum(top.walked_steps for top in tops)
    return Engine("sliced", tables, constants, float(block_cost), row_cost)


def _in_groups(tops: list[Top]) -> tuple[int, list[Top | None]]:
    """Trees that add to the same sums, in their order, filled up with None to whole groups."""
    by_sum: dict[int, list[Top]] = defaultdict(list)
    for top in tops:
        by_sum[top.tree.column].append(top)
    group = evenest_size([len(trees) for trees in by_sum.values()], range(1, 11), overhead=1)
    return group, [top for trees in by_sum.values() for top in [*trees, *[None] * (-len(trees) % group)]]
