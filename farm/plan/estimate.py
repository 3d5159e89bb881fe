"""A rough guess at how long an item takes, made without training a forest or reaching a host.

The constants were fitted on a 2 GHz EPYC core with gcc -O2 and the paper's data sets.
"""

from dataclasses import dataclass
from pathlib import Path

from farm.plan.effort import Effort
from farm.plan.plan import Item
from farm.workloads import DATASETS, WorkloadSpec
from farm_generator import BASELINES, TARGETS

CORES = 2  # assumed of each host
UNKNOWN_ROWS = {True: 1_500, False: 50_000}  # by whether the data set ships with scikit-learn


@dataclass(frozen=True)
class Cost:
    """Seconds with cold caches."""

    kernels: int
    nodes: int
    train: float
    generate: float
    build_if_else: float
    build_others: float
    time: float

    @property
    def total(self) -> float:
        return self.train + self.generate + self.build_if_else + self.build_others + self.time


def estimate_cost(item: Item, effort: Effort) -> Cost:
    target = TARGETS["x86_64-linux"]
    kernels = len(item.kernels(target, target.isas_up_to(None)))
    nodes, decisions, train = _forest_size(item.workload)
    process = 0.02 + 2e-8 * max(1e6, 4096 * decisions)  # a link, a warm-up and some passes
    timed = [kernels, len(BASELINES) + 1] if kernels > len(BASELINES) + 1 else [kernels]  # with the rematch
    return Cost(
        kernels=kernels,
        nodes=round(nodes),
        train=train,
        generate=kernels * (0.02 + 4e-6 * nodes),
        build_if_else=1e-3 * nodes / CORES,
        build_others=kernels * (0.1 + 4e-6 * nodes) / CORES,
        time=sum(max(effort.least * count * process, effort.budget) for count in timed),
    )


def _forest_size(spec: WorkloadSpec) -> tuple[float, float, float]:
    """Nodes, decisions for a row, and seconds of training."""
    if spec.model:
        from farm.models import load_forest

        forest = load_forest(Path(spec.model))
        return forest.nodes, forest.decisions, 0.0
    known = DATASETS.get(spec.dataset)
    rows = known.rows if known else UNKNOWN_ROWS[spec.dataset in DATASETS]
    trees, depth = spec.trees or 1, min(spec.depth or 30, 30)
    # A tree thins out as it deepens, and stops growing when its rows run out.
    nodes = 1 / (1 / min(2 ** (depth + 1), 6 * 1.6**depth) + 1 / (0.2 * rows))
    return trees * nodes, trees * min(depth, 18), 0.3 + 3e-7 * rows * trees * min(depth, 18)
