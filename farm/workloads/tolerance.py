"""How far a kernel's score may be from the trainer's."""

import numpy as np
from numpy.typing import NDArray

from farm.workloads.leaves import leaves_reached
from farm_generator.forest import Forest, Link

TOLERANCE = 1e-5
_TINY = np.finfo(np.float32).tiny


def tolerances(forest: Forest, rows: NDArray[np.float32], scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row: 1e-5 for probabilities; for a value, 1e-5 of the size of its summed leaves."""
    if forest.classes is not None:
        return np.full(len(rows), TOLERANCE, np.float32)
    size = np.abs(scores[:, 0]).astype(np.float64)
    if forest.link is Link.IDENTITY:  # leaves can cancel, and leave the sum much smaller than its error
        leaves = sum(np.abs(tree.values[leaves_reached(forest, tree, rows), 0]) for tree in forest.trees)
        size = (abs(forest.base[0]) + leaves) * abs(forest.scale) / forest.divisor
    return np.maximum(TOLERANCE * size, _TINY).astype(np.float32)
