"""Plans the tables of runtime/large_trees.h."""

import numpy as np

from farm_generator.engines import Engine
from farm_generator.layout import Layout
from farm_generator.slicing.levels import plan_levels
from farm_generator.slicing.paths import plan_paths
from farm_generator.slicing.steps import in_groups
from farm_generator.slicing.tops import STAGE, WALKED_STEP, Top


def plan(layout: Layout) -> Engine:
    group, trees = in_groups(layout.trees)
    tops = [Top.cheapest(placed) if placed else None for _, placed in trees]
    present = [top.tree for top in tops if top]
    paths, first_paths = plan_paths(layout, tops)
    records = [
        (top.tree.depth if top else 0, first_path, first_sum, bool(top and top.walks_on))
        for top, first_path, (first_sum, _) in zip(tops, first_paths, trees, strict=True)
    ]
    stages = sum(-(-tree.depth // STAGE) for tree in present)
    walked_steps = sum(top.walked_steps for top in tops if top)
    return plan_levels(present, layout.forest.columns).extended(
        {"paths": paths, "large_trees": np.array(records, np.uint32)},
        {"SLICED_TREES": len(trees), "GROUP_TREES": group},
        block_cost=150 * len(trees),
        row_cost=2 * stages + WALKED_STEP * walked_steps + len(trees) * (1 + layout.width / 4),
    )
