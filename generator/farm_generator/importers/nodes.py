"""What the importers share: a tree's arrays while they are being translated."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import LEAF, Derived, InCategories, Tree, UnsupportedModel

MAX_CATEGORY = 2**24  # the whole numbers that float32 rows can hold


@dataclass
class Columns:
    """Numbers the derived columns of a forest. Equal ones share a number."""

    features: int
    numbers: dict[Derived, int] = field(default_factory=dict)

    def number(self, column: Derived) -> int:
        return self.numbers.setdefault(column, self.features + len(self.numbers))

    @property
    def derived(self) -> tuple[Derived, ...]:
        return tuple(self.numbers)


class Nodes:
    """One tree. As in Tree, a row goes left if its value is <= the threshold."""

    def __init__(
        self,
        columns: Columns,
        *,
        inner: NDArray[np.bool_],
        feature: NDArray[Any],
        threshold: NDArray[Any],
        left: NDArray[Any],
        right: NDArray[Any],
        nan_left: NDArray[Any],
        weight: NDArray[Any],
    ) -> None:
        arrays = (feature, threshold, left, right, nan_left, weight)
        if not len(inner) or any(array.shape != inner.shape for array in arrays):
            raise UnsupportedModel("A tree is empty or truncated.")
        if ((feature < 0) | (feature >= columns.features))[inner].any():
            raise UnsupportedModel(f"A tree tests a feature outside the model's {columns.features}.")
        if any(((child < 0) | (child >= len(inner)))[inner].any() for child in (left, right)):
            raise UnsupportedModel("A tree points to a node that it does not have.")
        self.columns = columns
        self.feature, self.left, self.right = (
            np.where(inner, array.astype(np.int32), np.int32(LEAF)) for array in (feature, left, right)
        )
        self.threshold = np.where(inner, threshold.astype(np.float64), 0.0)
        self.nan_left = inner & (nan_left != 0)
        self.weight = np.nan_to_num(weight.astype(np.float64), posinf=0.0).clip(min=0.0)

    def swap_sides(self, nodes: int | NDArray[np.intp]) -> None:
        self.left[nodes], self.right[nodes] = self.right[nodes], self.left[nodes]
        self.nan_left[nodes] = ~self.nan_left[nodes]

    def send_right(self, node: int, members: InCategories) -> None:
        """Make the node a categorical split."""
        self.feature[node] = self.columns.number(members)
        self.threshold[node] = 0.5

    def tree(self, values: NDArray[Any], column: int = 0) -> Tree:
        visits = self.weight / self.weight[0] if self.weight[0] else np.ones_like(self.weight)
        leaves = np.array(values[:, None] if values.ndim == 1 else values, dtype=np.float64)
        return Tree(
            self.feature, self.threshold, self.left, self.right, self.nan_left, visits, leaves, column
        )


def set_bits(words: NDArray[Any]) -> NDArray[np.intp]:
    """The members of a bit set that is held in 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def require_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise UnsupportedModel(f"This {type(estimator).__name__} has not been fitted.")
