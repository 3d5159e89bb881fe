"""Every node is a branch, and each tree's likeliest ones take their values from registers."""

from collections.abc import Sequence

from farm_generator.assembly import assemble
from farm_generator.branches import emit_branches
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.machine import Machine
from farm_generator.method import Method
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> int:
    def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
        for placed in trees:
            likeliest = placed.tree.likeliest(len(machine.homes))
            emit_branches(machine, placed, pinned_nodes=likeliest, pack=options.pack)

    return assemble(layout, options, sources, emit_trees)


METHOD = Method(
    "if-else-node",
    "Every node as a branch, the likeliest in registers",
    build,
    baselines=("if-else",),
    registers=10,
    packs=True,
)
