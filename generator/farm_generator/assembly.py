"""The frame of every assembly method: its units, its functions, and the nodes that it pins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
    one_part: bool = False,
) -> int:
    """Add a unit for each part of the forest. Returns the number of homes that `emit_trees` was given."""
    machine_type, value_bytes = MACHINES[sources.target.arch], layout.sum_type.itemsize
    homes = machine_type.allocate(options.registers or 0, in_memory=options.pack == "none")
    shape = Shape(4 * layout.forest.columns, layout.sum_stride * value_bytes, layout.width, value_bytes)
    for name, trees, following in split_in_parts(
        layout.trees, layout.forest.nodes if one_part else PART_NODES
    ):
        listing = Listing(sources.target, f"{options.method}: trees {trees[0].number} to {trees[-1].number}")
        machine = machine_type(listing, shape, homes)
        listing.define(name, code=True)
        machine.enter()
        emit_trees(machine, trees)
        machine.leave(following)
        sources.add(f"{name}.S", listing.text())
    add_engine(sources, takes_nan=False)
    return len(homes)


@dataclass(frozen=True)
class Pinned:
    """A node whose threshold stays in a home for all rows."""

    home: Home
    numbers: Sequence[Number]  # its other values: in the home too, or else constants in the code


def pin_node(
    machine: Machine, home: Home, placed: PlacedTree, node: int, numbers: Sequence[int], pack: str | None
) -> Pinned:
    """The threshold fills the low half. A full pack adds the first two numbers, each if it fits 16 bits."""
    tree, bits = placed.tree, placed.threshold_bits[node]
    places: list[Number] = list(numbers)
    for position, number in enumerate(numbers[:2] if pack == "full" else ()):
        if number < 1 << 16:
            places[position] = field = Field(home, 32 + 16 * position)
            bits |= number << field.shift
    machine.listing.comment(
        f"tree {placed.number}, node {node}: x[{tree.feature[node]}] <= {tree.threshold32[node]!s}, "
        f"met by {tree.visits[node]:.1%} of rows"
    )
    machine.pin(home, bits)
    return Pinned(home, places)
