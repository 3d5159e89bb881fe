"""Nodes as code: a comparison and a branch each, with the likelier child next in line."""

from collections.abc import Callable, Collection, Sequence

from farm_generator.assembly import Pinned, assemble, check_reach, pin_node
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.machine import Condition, Home, Machine, Number
from farm_generator.sources import Sources

# The columns that are in homes on the way to a node, the oldest first.
Cached = tuple[tuple[int, Home], ...]


def emit_branches(
    machine: Machine,
    placed: PlacedTree,
    *,
    only: Collection[int] | None = None,
    pinned_nodes: Sequence[int] = (),
    pack: str | None = None,
    feature_homes: Sequence[Home] = (),
) -> None:
    """One tree for all rows. With `only`, the other nodes are left to the table walk:

          pin the nodes
    row:  compare; branch to a child      each of `only`
          cursor = position; jump walk    each inner child outside them
          cursor = offset; jump add       each leaf child
    walk: the table walk
    add:  add the leaf; next row
    """
    listing, tree = machine.listing, placed.tree
    if only is None:
        check_reach(machine, placed)
    columns, children = tree.feature.tolist(), list(zip(tree.left.tolist(), tree.right.tolist(), strict=True))
    pinned: dict[int, Pinned] = {}
    for node, home in zip(pinned_nodes, machine.homes, strict=False):
        extras = {"feature": columns[node]}
        for side, child in zip(("left", "right"), children[node], strict=True):
            if only is not None and child not in only and tree.inner[child]:
                extras[side] = int(placed.positions[child])
        pinned[node] = pin_node(machine, home, placed, node, extras if pack == "full" else {})

    walk, add = listing.new_label("walk"), listing.new_label("add")
    walks = False
    with machine.each_row():
        pending: list[tuple[int, str | None, Number, Cached]] = [(0, None, 0, ())]
        while pending:
            node, label, position, cached = pending.pop()
            if label:
                listing.place(label)
            if columns[node] < 0:
                machine.set_cursor(int(placed.leaf_offsets[node]))
                machine.jump(add)
                continue
            if only is not None and node not in only:
                machine.set_cursor(position)
                machine.jump(walk)
                walks = True
                continue

            bits, held = placed.threshold_bits[node], pinned.get(node)
            feature: Number | Home = held.get("feature", columns[node]) if held else columns[node]
            if feature_homes:
                feature, cached = _cache_feature(machine, columns[node], cached, feature_homes)
            machine.compare(feature, held.home if held else bits)

            left_next = bool(placed.left_likelier[node])
            sides = list(zip(("left", "right"), children[node], strict=True))
            (near_side, near), (far_side, far) = sides if left_next else reversed(sides)
            label = listing.new_label("node")
            out_of_reach = only is None and placed.sizes[near] > machine.BRANCH_REACH
            machine.branch(Condition.takes_side(bits, left=not left_next), label, far=out_of_reach)
            for side, child, child_label in ((far_side, far, label), (near_side, near, None)):
                position = int(placed.positions[child])
                pending.append((child, child_label, held.get(side, position) if held else position, cached))
        if walks:
            listing.place(walk)
            machine.walk_table(placed.root)
        listing.place(add)
        machine.add_leaf(tree.column)


def _cache_feature(
    machine: Machine, column: int, cached: Cached, homes: Sequence[Home]
) -> tuple[Home, Cached]:
    """The column's home. If it has none it is loaded into a free one, or else the oldest."""
    if home := dict(cached).get(column):
        return home, cached
    if len(cached) < len(homes):
        home = homes[len(cached)]
    else:
        home, cached = cached[0][1], cached[1:]
    machine.load_feature(home, column)
    return home, (*cached, (column, home))


def assemble_hybrid(
    layout: Layout,
    options: Options,
    sources: Sources,
    choose: Callable[[PlacedTree, int], list[int]],
) -> int:
    """The nodes that `choose` picks for so many homes become pinned branches, and the rest stay in the table."""

    def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
        for placed in trees:
            nodes = choose(placed, len(machine.homes))
            emit_branches(machine, placed, only=set(nodes), pinned_nodes=nodes, pack=options.pack)

    return assemble(layout, options, sources, emit_trees)
