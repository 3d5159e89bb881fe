"""One bit for each row, 512 rows at a time: runtime/sliced.h."""

from farm_generator.engines import add_engines
from farm_generator.kernel import Options
from farm_generator.layout import Layout
from farm_generator.method import Method
from farm_generator.slicing import plan_sliced
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> None:
    add_engines(sources, options, plan_sliced(layout))


METHOD = Method("bit-sliced", "512 rows' decisions in a register; fastest on batches", build, vectors=True)
