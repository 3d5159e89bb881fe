"""Forest + target + options -> the sources of a C library. Nothing here touches a host or a database."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path

from farm_generator.common import common_sources
from farm_generator.forest import Forest, UnsupportedModel
from farm_generator.kernel import PACKS, Kernel, Options
from farm_generator.layout import Layout
from farm_generator.methods import BASELINES, GROUPS, METHODS
from farm_generator.target import ISAS, TARGETS, Target

__all__ = [
    "BASELINES",
    "GROUPS",
    "ISAS",
    "METHODS",
    "PACKS",
    "TARGETS",
    "Forest",
    "Kernel",
    "Options",
    "Target",
    "UnsupportedModel",
    "generate",
    "version_digest",
]

# A sweep generates one forest's kernels one after another.
_layout_of = lru_cache(maxsize=1)(Layout)


def generate(forest: Forest, target: Target, options: Options) -> Kernel:
    method, layout = METHODS[options.method], _layout_of(forest)
    sources = common_sources(layout, target)
    settings = method.options(target, options.registers, options.pack, options.isa)
    return sources.kernel(registers=method.build(layout, settings, sources))


@cache
def version_digest() -> str:
    """Changes with the generator's own code, so that a cache never serves an older one's output."""
    paths = sorted(path for path in Path(__file__).parent.rglob("*") if path.suffix in {".py", ".c", ".h"})
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
