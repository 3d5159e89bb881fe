"""Every node is a branch, and the features met on the way to it stay in registers, first in, first out.

A node has one path from the root, so what each register holds there is known while generating.
"""

from collections.abc import Sequence

from farm_generator.assembly import assemble
from farm_generator.branches import emit_branches
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.machine import Machine
from farm_generator.method import Method
from farm_generator.sources import Sources


def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
    for placed in trees:
        emit_branches(machine, placed, feature_homes=machine.homes)


def build(layout: Layout, options: Options, sources: Sources) -> int:
    return assemble(layout, options, sources, emit_trees)


METHOD = Method(
    "dynamic-feature",
    "Every node as a branch, the path's features in registers",
    build,
    baselines=("if-else",),
    registers=10,
)
