"""The first baseline: runtime/walk.c, which every kernel has."""

from farm_generator.kernel import Options
from farm_generator.layout import Layout
from farm_generator.method import Method
from farm_generator.parts import add_engine
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> None:
    add_engine(sources, "forest_walk", takes_nan=True)


METHOD = Method("native", "Baseline in C: a loop walks a table of nodes", build)
