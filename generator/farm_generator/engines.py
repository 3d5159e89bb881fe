"""What the branch-free engines' planners return, and how it becomes a kernel."""

from collections.abc import Mapping
from dataclasses import dataclass

from farm_generator.kernel import Options
from farm_generator.sources import Sources, Tables


@dataclass(frozen=True)
class Engine:
    name: str
    tables: Tables
    constants: Mapping[str, object]
    # Rough costs in cycles, by which `auto` chooses.
    block_cost: float
    row_cost: float

    def extended(
        self, tables: Tables, constants: Mapping[str, object], block_cost: float, row_cost: float
    ) -> "Engine":
        return Engine(
            self.name,
            {**self.tables, **tables},
            {**self.constants, **constants},
            self.block_cost + block_cost,
            self.row_cost + row_cost,
        )


def add_engines(sources: Sources, options: Options, *engines: Engine, **constants: object) -> None:
    for engine in engines:
        sources.add_tables(engine.name, engine.tables)
        constants |= engine.constants
    sources.add_variants("branch_free.h", sources.target.isas_up_to(options.isa), constants)


def evenest_size(counts: list[int], sizes: range, overhead: int) -> int:
    """The size of group that takes these counts of trees fastest: each costs its size and an overhead."""
    return min(sizes, key=lambda size: sum(-(-count // size) for count in counts) * (size + overhead))
