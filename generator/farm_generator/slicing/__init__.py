"""Plans the tables of runtime/sliced.h."""

from farm_generator.engines import Engine
from farm_generator.layout import Layout
from farm_generator.slicing import large_trees, small_trees


def plan_sliced(layout: Layout) -> Engine:
    return small_trees.plan(layout) if small_trees.suit(layout) else large_trees.plan(layout)
