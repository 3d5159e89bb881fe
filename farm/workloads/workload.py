"""A forest, rows to run it on, and the trainer's answers for them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest


@dataclass(frozen=True, eq=False)
class Workload:
    dataset: str  # for display
    forest: Forest
    trees: int
    depth: int  # as asked for; without a limit, the forest's own
    check_rows: NDArray[np.float32]  # the timing rows, then the edge rows
    timing_rows: int
    scores: NDArray[np.float32]  # check rows x outputs
    labels: NDArray[np.int32] | None  # positions among the forest's classes; None for regression
    tolerance: NDArray[np.float32]  # for each check row, how far a score may be from the trainer's
    summary: str  # what was read
    notes: tuple[str, ...]

    @property
    def rows(self) -> NDArray[np.float32]:
        """The rows to time on."""
        return self.check_rows[: self.timing_rows]

    @property
    def nodes(self) -> int:
        return self.forest.nodes

    @property
    def features(self) -> int:
        return self.forest.features

    @cached_property
    def digest(self) -> str:
        """Equal for workloads whose times can be compared: the same forest on the same rows."""
        return hashlib.sha256(self.forest.digest.encode() + self.rows.tobytes()).hexdigest()
