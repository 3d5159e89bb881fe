"""Nodes as code: a comparison and a branch each, with the likelier child next in line."""

from collections.abc import Callable, Collection, Sequence

from farm_generator.assembly import Pinned, assemble, pin_node
from farm_generator.choices import worth_choosing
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

    Some nodes choose the cursor in place of a branch: those with two leaves, and those that choices.py picks.
    """
    listing, tree = machine.listing, placed.tree
    if only is None:
        _check_reach(machine, placed)
    code = _TreeCode(machine, placed, only, feature_homes)
    code.pin(pinned_nodes, pack)
    chosen = worth_choosing(tree, only or ())
    out_of_reach = (placed.sizes[code.near] > machine.BRANCH_REACH).tolist()
    walk, add = listing.new_label("walk"), listing.new_label("add")

    with machine.each_row():
        pending: list[tuple[int, str | None, Cached]] = [(0, None, ())]
        while pending:
            node, label, cached = pending.pop()
            if label:
                listing.place(label)
            near, far = code.near[node], code.far[node]
            if node in chosen or not code.holds(node) or not (code.inner[near] or code.inner[far]):
                walks = code.reaches_table(node)
                code.choose(node, walks, cached)
                machine.jump(walk if walks else add)
            else:
                goes_far, cached = code.compare(node, cached)
                label = listing.new_label("node")
                machine.branch(goes_far, label, far=only is None and out_of_reach[node])
                pending += [(far, label, cached), (near, None, cached)]
        if only is not None and len(only) < tree.inner.sum():
            listing.place(walk)
            machine.walk_table(placed.root)
        listing.place(add)
        machine.add_leaf(tree.column)


class _TreeCode:
    """The nodes of one tree that are code, and where their values are."""

    def __init__(
        self,
        machine: Machine,
        placed: PlacedTree,
        only: Collection[int] | None,
        feature_homes: Sequence[Home],
    ) -> None:
        self._machine, self._placed, self._only, self._feature_homes = machine, placed, only, feature_homes
        self._pinned: dict[int, Pinned] = {}
        self._packed_positions: dict[int, Number] = {}
        # Lists, since reading single items is what NumPy does slowly.
        self.inner, self._columns = placed.tree.inner.tolist(), placed.tree.feature.tolist()
        self.near, self.far = (children.tolist() for children in placed.children_by_likelihood)
        self._left_is_near, self._offsets = placed.left_likelier.tolist(), placed.leaf_offsets.tolist()

    def holds(self, node: int) -> bool:
        return bool(self.inner[node]) if self._only is None else node in self._only

    def reaches_table(self, node: int) -> bool:
        if not self.holds(node):
            return bool(self.inner[node])
        return self.reaches_table(self.near[node]) or self.reaches_table(self.far[node])

    def pin(self, nodes: Sequence[int], pack: str | None) -> None:
        placed = self._placed
        for node, home in zip(nodes, self._machine.homes, strict=False):
            children = self.near[node], self.far[node]
            in_table = [child for child in children if self.inner[child] and not self.holds(child)]
            numbers = [self._columns[node], *(int(placed.positions[child]) for child in in_table)]
            self._pinned[node] = pinned = pin_node(self._machine, home, placed, node, numbers, pack)
            self._packed_positions.update(zip(in_table, pinned.numbers[1:], strict=True))

    def compare(self, node: int, cached: Cached) -> tuple[Condition, Cached]:
        """Returns the condition for the less likely child, and what is in homes afterwards."""
        machine, bits = self._machine, self._placed.threshold_bits[node]
        if pinned := self._pinned.get(node):
            machine.compare(pinned.numbers[0], pinned.home)
        elif self._feature_homes:
            home, cached = _cache_feature(machine, self._columns[node], cached, self._feature_homes)
            machine.compare(home, bits)
        else:
            machine.compare(self._columns[node], bits)
        return Condition.takes_side(bits, left=not self._left_is_near[node]), cached

    def choose(self, node: int, walks: bool, cached: Cached, slot: int = 0) -> None:
        """Without a branch, set the cursor to where the row leaves the code: a position if it `walks` on."""
        if not self.holds(node):
            self._machine.set_cursor(self._exit(node, walks))
            return
        cursors: list[Number] = []
        for child in (self.far[node], self.near[node]):
            if self.holds(child):
                self.choose(child, walks, cached, slot)
                cursors.append(self._machine.keep_cursor(slot))
                slot += 1
            else:
                cursors.append(self._exit(child, walks))
        self._machine.choose_cursor(self.compare(node, cached)[0], *cursors)

    def _exit(self, node: int, walks: bool) -> Number:
        if walks:
            return self._packed_positions.get(node) or int(self._placed.positions[node])
        return int(self._offsets[node])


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
