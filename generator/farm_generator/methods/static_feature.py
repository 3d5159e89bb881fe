"""A table walk that holds a row's most tested features in registers, through all the trees.

Unlike the other methods it goes row by row. At each node a chain of comparisons finds the feature's register.
"""

from collections.abc import Sequence

import numpy as np

from farm_generator.assembly import assemble
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.machine import Machine
from farm_generator.method import Method
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> int:
    scores = layout.forest.feature_scores()
    best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()

    def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
        held = list(zip(best, machine.homes, strict=False))
        with machine.each_row():
            for column, home in held:
                machine.load_feature(home, column)
            for placed in trees:
                machine.set_cursor(0)
                machine.walk_table(placed.root, held)
                machine.add_leaf(placed.tree.column)

    return min(len(best), assemble(layout, options, sources, emit_trees, one_part=True))


METHOD = Method(
    "static-feature",
    "A table walk with the most tested features in registers",
    build,
    baselines=("native",),
    registers=20,
)
