"""Each tree's likeliest nodes become branches with their values in registers; the table holds the rest."""

from farm_generator.branches import assemble_hybrid
from farm_generator.kernel import Options
from farm_generator.layout import Layout
from farm_generator.method import Method
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> int:
    return assemble_hybrid(layout, options, sources, lambda placed, count: placed.tree.likeliest(count))


METHOD = Method(
    "hybrid-node",
    "The likeliest nodes as branches in registers, the rest in a table",
    build,
    baselines=("native", "if-else"),
    registers=20,
    packs=True,
)
