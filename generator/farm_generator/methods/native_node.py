"""A table walk that holds each tree's likeliest nodes in registers, and finds them by their position.

          cursor = the root's position
    row:  if cursor is pinned node 0: cursor = its left or right child      out of line, and without a branch
          if cursor is pinned node 1: ...
          the table walk

A child is never likelier than its parent, so one pass down the chain meets every pinned node on the path.
"""

from collections.abc import Sequence

from farm_generator.assembly import assemble, pin_node
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.machine import Condition, Machine
from farm_generator.method import Method
from farm_generator.sources import Sources


def emit_tree(machine: Machine, placed: PlacedTree, pack: str | None) -> None:
    listing, tree = machine.listing, placed.tree
    links = []
    for node, home in zip(tree.likeliest(len(machine.homes)), machine.homes, strict=False):
        children = [int(placed.positions[side[node]]) for side in (tree.left, tree.right)]
        choices = pin_node(machine, home, placed, node, children, pack).numbers
        links.append((node, home, choices, listing.new_label("pinned"), listing.new_label("chain")))

    rows = listing.new_label("rows")
    machine.jump(rows)
    for node, home, choices, found, back in links:
        listing.place(found)
        machine.compare(int(tree.feature[node]), home)
        machine.choose_cursor(Condition.takes_side(placed.threshold_bits[node], left=True), *choices)
        machine.jump(back)
    listing.place(rows)

    with machine.each_row():
        machine.set_cursor(0)
        for node, _, _, found, back in links:
            machine.compare_cursor(int(placed.positions[node]))
            machine.branch(Condition.EQUAL, found)
            listing.place(back)
        machine.walk_table(placed.root)
        machine.add_leaf(tree.column)


def build(layout: Layout, options: Options, sources: Sources) -> int:
    def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
        for placed in trees:
            emit_tree(machine, placed, options.pack)

    return assemble(layout, options, sources, emit_trees)


METHOD = Method(
    "native-node",
    "A table walk with the likeliest nodes in registers",
    build,
    baselines=("native",),
    registers=20,
    packs=True,
)
