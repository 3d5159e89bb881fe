"""Step 2 by number: plans the tables of runtime/numbers.h."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm_generator.engines import Engine
from farm_generator.forest import Tree
from farm_generator.slicing.steps import plan_steps
from farm_generator.slicing.thresholds import plan_thresholds


def plan_numbers(trees: Sequence[Tree], columns: int) -> Engine:
    orders, parents, steps = [], [], 0
    for tree in trees:
        visited = _visited(tree)
        orders.append(steps + (np.cumsum(tree.inner) - 1)[visited])
        parents.append(node_numbers(tree)[visited])
        steps += len(visited)
    thresholds = plan_thresholds(trees, columns).alike()
    engine = plan_steps(thresholds, np.concatenate(orders), np.concatenate(parents))
    # Each node costs a second store, and a share of the numbers' planes.
    return engine.extended({}, {}, block_cost=12 * steps, row_cost=0)


def node_numbers(tree: Tree) -> NDArray[np.int64]:
    """The number that rows have on reaching each node."""
    numbers = [0] * len(tree)
    left, right = tree.left.tolist(), tree.right.tolist()
    for fresh, node in enumerate(_visited(tree).tolist(), 1):
        numbers[left[node]], numbers[right[node]] = numbers[node], fresh
    return np.array(numbers)


def _visited(tree: Tree) -> NDArray[np.int32]:
    """The inner nodes level by level, so that a step seldom waits for the one before it."""
    nodes = np.concatenate(tree.levels)
    return nodes[tree.inner[nodes]]
