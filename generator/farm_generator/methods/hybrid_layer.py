"""Each tree's top layers become branches with their values in registers; the table holds the rest."""

from farm_generator.branches import assemble_hybrid
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.method import Method
from farm_generator.sources import Sources


def whole_layers(registers: int) -> int:
    return (registers + 1).bit_length() - 1


def top_layers(placed: PlacedTree, registers: int) -> list[int]:
    tree = placed.tree
    nodes = [
        int(node) for level in tree.levels[: whole_layers(registers)] for node in level if tree.inner[node]
    ]
    return sorted(nodes, key=lambda node: -tree.visits[node])  # the likeliest get the fastest registers


def build(layout: Layout, options: Options, sources: Sources) -> int:
    return (1 << whole_layers(assemble_hybrid(layout, options, sources, top_layers))) - 1


METHOD = Method(
    "hybrid-layer",
    "The top layers as branches in registers, the rest in a table",
    build,
    baselines=("native", "if-else"),
    registers=20,
    packs=True,
)
