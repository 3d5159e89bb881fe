"""Nodes as code: a comparison and a branch each, with the likelier child next in line."""

from collections.abc import Callable, Collection, Sequence

from farm_generator.assembly import Pinned, assemble, pin_node
from farm_generator.forest import UnsupportedModel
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

    A node whose children both jump to one place needs no branch: it chooses the cursor, as a compiler would.
    """
    listing, tree = machine.listing, placed.tree
    if only is None:
        _check_reach(machine, placed)

    pinned: dict[int, Pinned] = {}
    table_positions: dict[int, Number] = {}
    for node, home in zip(pinned_nodes, machine.homes, strict=False):
        children = [int(tree.left[node]), int(tree.right[node])]
        in_table = [
            child for child in children if only is not None and child not in only and tree.inner[child]
        ]
        numbers = [int(tree.feature[node]), *(int(placed.positions[child]) for child in in_table)]
        pinned[node] = pin_node(machine, home, placed, node, numbers, pack)
        table_positions.update(zip(in_table, pinned[node].numbers[1:], strict=True))

    # Lists, since reading single items is what NumPy does slowly.
    columns, offsets, left_next = (
        tree.feature.tolist(),
        placed.leaf_offsets.tolist(),
        placed.left_likelier.tolist(),
    )
    near, far = (children.tolist() for children in placed.children_by_likelihood)
    out_of_reach = (placed.sizes[near] > machine.BRANCH_REACH).tolist()

    walk, add = listing.new_label("walk"), listing.new_label("add")

    def exit_at(node: int) -> tuple[str, Number] | None:
        """Where a row goes on from a node that is no branch, and with what in the cursor."""
        if columns[node] < 0:
            return add, offsets[node]
        return None if only is None or node in only else (walk, table_positions.get(node, 0))

    with machine.each_row():
        pending: list[tuple[int, str | None, Cached]] = [(0, None, ())]
        while pending:
            node, label, cached = pending.pop()
            if label:
                listing.place(label)
            if way_out := exit_at(node):
                machine.set_cursor(way_out[1])
                machine.jump(way_out[0])
                continue

            bits = placed.threshold_bits[node]
            if held := pinned.get(node):
                machine.compare(held.numbers[0], held.home)
            elif feature_homes:
                home, cached = _cache_feature(machine, columns[node], cached, feature_homes)
                machine.compare(home, bits)
            else:
                machine.compare(columns[node], bits)

            goes_far = Condition.takes_side(bits, left=not left_next[node])
            if (
                (far_exit := exit_at(far[node]))
                and (near_exit := exit_at(near[node]))
                and far_exit[0] == near_exit[0]
            ):
                machine.choose_cursor(goes_far, far_exit[1], near_exit[1])
                machine.jump(far_exit[0])
            else:
                label = listing.new_label("node")
                machine.branch(goes_far, label, far=only is None and out_of_reach[node])
                pending += [(far[node], label, cached), (near[node], None, cached)]
        if only is not None and len(only) < tree.inner.sum():
            listing.place(walk)
            machine.walk_table(placed.root)
        listing.place(add)
        machine.add_leaf(tree.column)


def _check_reach(machine: Machine, placed: PlacedTree) -> None:
    if len(placed.tree) > machine.JUMP_REACH:
        raise UnsupportedModel(
            f"Tree {placed.number} has {len(placed.tree):,} nodes; as branches, this target takes at most "
            f"{machine.JUMP_REACH:,} in one tree. Choose another method."
        )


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
    """The nodes that `choose` picks for so many homes become pinned branches; the rest stay in the table."""

    def emit_trees(machine: Machine, trees: Sequence[PlacedTree]) -> None:
        for placed in trees:
            nodes = choose(placed, len(machine.homes))
            emit_branches(machine, placed, only=set(nodes), pinned_nodes=nodes, pack=options.pack)

    return assemble(layout, options, sources, emit_trees)
