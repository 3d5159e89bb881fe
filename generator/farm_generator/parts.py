"""Code that grows with the forest is split into parts, which compile in parallel. Each calls the next."""

from collections.abc import Iterator, Sequence

from farm_generator.layout import PlacedTree
from farm_generator.sources import Sources


def split_in_parts(
    trees: Sequence[PlacedTree], nodes: int
) -> Iterator[tuple[str, list[PlacedTree], str | None]]:
    """Runs of trees with about so many nodes, each with its function's name and the next one's."""
    runs: list[list[PlacedTree]] = []
    for placed in trees:
        if not runs or placed.root + len(placed.tree) - runs[-1][0].root > nodes:
            runs.append([])
        runs[-1].append(placed)
    names = [f"forest_part_{number}" for number in range(len(runs))]
    return zip(names, runs, [*names[1:], None], strict=True)


def add_engine(sources: Sources, first_part: str = "forest_part_0", *, takes_nan: bool) -> None:
    sources.add_variants("parts.h", ("scalar",), {"FIRST_PART": first_part, "WANTS_NAN_CHECK": not takes_nan})
