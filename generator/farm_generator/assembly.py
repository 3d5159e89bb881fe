"""The frame of every assembly method: its units, its functions, and the nodes that it pins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from farm_generator.forest import UnsupportedModel
from farm_generator.isa import MACHINES
from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.listing import Listing
from farm_generator.machine import Field, Home, Machine, Number, Shape
from farm_generator.parts import add_engine, split_in_parts
from farm_generator.sources import Sources

PART_NODES = 60_000


def assemble(
    layout: Layout,
    options: Options,
    sources: Sources,
    emit_trees: Callable[[Machine, Sequence[PlacedTree]], None],
    *,
    part_nodes: int = PART_NODES,
) -> int:
    """Add a unit for each part of the forest. Returns the number of homes that `emit_trees` was given."""
    machine_type, value_bytes = MACHINES[sources.target.arch], layout.sum_type.itemsize
    homes = machine_type.allocate(options.registers or 0, in_memory=options.pack == "none")
    shape = Shape(4 * layout.forest.columns, layout.sum_stride * value_bytes, layout.width, value_bytes)
    for name, trees, following in split_in_parts(layout.trees, part_nodes):
        listing = Listing(sources.target, f"{options.method}: trees {trees[0].number} to {trees[-1].number}")
        machine = machine_type(listing, shape, homes)
        listing.define(name, code=True)
        machine.enter()
        emit_trees(machine, trees)
        machine.leave(following)
        sources.add(f"{name}.S", listing.text())
    add_engine(sources, takes_nan=False)
    return len(homes)


def check_reach(machine: Machine, placed: PlacedTree) -> None:
    if len(placed.tree) > machine.JUMP_REACH:
        raise UnsupportedModel(
            f"Tree {placed.number} has {len(placed.tree):,} nodes; as branches, this target takes at most "
            f"{machine.JUMP_REACH:,} in one tree. Choose another method."
        )


@dataclass(frozen=True)
class Pinned:
    """A node whose threshold, and perhaps more, stays in a home for all rows."""

    home: Home
    fields: Mapping[str, Field]

    def get(self, role: str, number: int) -> Number:
        return self.fields.get(role, number)


def pin_node(
    machine: Machine, home: Home, placed: PlacedTree, node: int, extras: Mapping[str, int]
) -> Pinned:
    """The threshold fills the low half, and up to two extras the rest. One that overflows stays in the code."""
    tree, fields = placed.tree, {}
    bits = placed.threshold_bits[node]
    for shift, (role, number) in zip((32, 48), extras.items(), strict=False):
        if number < 1 << 16:
            bits |= number << shift
            fields[role] = Field(home, shift)
    machine.listing.comment(
        f"tree {placed.number}, node {node}: x[{tree.feature[node]}] <= {tree.threshold32[node]!s}, "
        f"met by {tree.visits[node]:.1%} of rows"
    )
    machine.pin(home, bits)
    return Pinned(home, fields)
