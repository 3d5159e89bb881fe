"""Both branch-free engines, and the size of block from which slicing pays for visiting every node."""

from farm_generator.engines import add_engines
from farm_generator.interleaving import plan_interleaved
from farm_generator.kernel import Options
from farm_generator.layout import Layout
from farm_generator.method import Method
from farm_generator.slicing import plan_sliced
from farm_generator.sources import Sources

BLOCK_ROWS = 512


def build(layout: Layout, options: Options, sources: Sources) -> None:
    interleaved, sliced = plan_interleaved(layout), plan_sliced(layout)
    saved_on_a_row = interleaved.row_cost - sliced.row_cost
    if saved_on_a_row * BLOCK_ROWS <= sliced.block_cost / 2:
        add_engines(sources, options, interleaved)
    else:
        # Wider vectors make a block's fixed cost smaller, though not in proportion.
        rows = round(sliced.block_cost / saved_on_a_row)
        add_engines(sources, options, interleaved, sliced, SLICED_FROM=f"({rows} * (PARTS + 3) / 7 + 2)")


METHOD = Method("auto", "bit-sliced or interleaved, as suits the model and the batch", build, vectors=True)
