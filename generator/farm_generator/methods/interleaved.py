"""Several walks at once, without branches: runtime/interleaved.h."""

from farm_generator.engines import add_engines
from farm_generator.interleaving import plan_interleaved
from farm_generator.kernel import Options
from farm_generator.layout import Layout
from farm_generator.method import Method
from farm_generator.sources import Sources


def build(layout: Layout, options: Options, sources: Sources) -> None:
    add_engines(sources, options, plan_interleaved(layout))


METHOD = Method("interleaved", "Branch-free walks side by side; fastest on few rows", build, vectors=True)
