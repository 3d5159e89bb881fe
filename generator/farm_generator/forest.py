"""A trained forest, in the one form that every method reads.

A row's prediction is `link(scale * (base + the values of its leaves) / divisor)`. The leaves are added one
tree after another in `sum_type`, as the trainer adds them, so that ties fall the same way.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

LEAF = -1
MAX_NODES = 30_000_000  # so that every leaf has a key of its own in interleaved.h
MAX_FEATURES = 1_000_000
MAX_LEAF_VALUES = 250_000_000  # leaves x classes: byte offsets into them must fit 31 bits

Precision = Literal["float32", "float64"]


class UnsupportedModel(ValueError):  # noqa: N818 - a public name
    """A model that cannot be compiled exactly."""


class Link(Enum):
    """From sums to scores. A classifier with one sum gets the two scores 1 - p and p."""

    IDENTITY = auto()
    SIGMOID = auto()  # of each sum by itself
    SOFTMAX = auto()
    EXP = auto()
    SOFTPLUS = auto()
    SIGNED_SQUARE = auto()
    STEP = auto()  # 1 if the sum is above 0, else 0


class LabelRule(Enum):
    """How a classifier picks its label. Among equals the first wins."""

    TOP_SCORE = auto()  # after the link, in `sum_type`
    TOP_SUM = auto()  # before the link; with one sum, class 1 if it is > 0
    TOP_SUM_OR_ZERO = auto()  # the same, but class 1 if it is >= 0


@dataclass(frozen=True)
class ZeroAsMissing:
    """A derived column: the feature, but NaN where it is within `tolerance` of `centre`."""

    feature: int
    tolerance: float
    centre: float = 0.0


@dataclass(frozen=True)
class InCategories:
    """A derived column: 1 if the feature, cut to an integer, is among `categories`, else 0. NaN stays NaN.

    Values up to `invalid_up_to` are in no set: trainers differ on whether -0.5 is category 0.
    """

    feature: int
    categories: tuple[int, ...]
    invalid_up_to: float = -1.0
    whole_only: bool = False  # whether 2.5 is in no set


Derived = ZeroAsMissing | InCategories


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays with one entry a node; node 0 is the root. A row goes left if its value is <= the threshold."""

    feature: NDArray[np.int32]  # LEAF at a leaf; past the forest's features come its derived columns
    threshold: NDArray[np.float64]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    nan_left: NDArray[np.bool_]
    visits: NDArray[np.float64]  # the share of rows that reach the node: the paper's equation 1
    values: NDArray[np.float64]  # nodes x width; only the leaves' entries count
    column: int = 0  # the first sum that `values` are added to

    def __len__(self) -> int:
        return len(self.feature)

    @cached_property
    def inner(self) -> NDArray[np.bool_]:
        return np.asarray(self.feature != LEAF)

    @cached_property
    def threshold32(self) -> NDArray[np.float32]:
        return round_down(self.threshold)

    @cached_property
    def levels(self) -> list[NDArray[np.int32]]:
        """The nodes at each depth. Siblings are neighbours, the left one first."""
        levels = [np.zeros(1, np.int32)]
        while len(parents := levels[-1][self.inner[levels[-1]]]):
            levels.append(np.column_stack([self.left[parents], self.right[parents]]).ravel())
        return levels

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    def likeliest(self, count: int) -> list[int]:
        """The most visited inner nodes. Parents come before their children, so the set is connected."""
        chosen: list[int] = []
        frontier = [0] if self.inner[0] else []
        while frontier and len(chosen) < count:
            node = max(frontier, key=lambda candidate: self.visits[candidate])
            frontier.remove(node)
            chosen.append(node)
            frontier += [int(child) for child in (self.left[node], self.right[node]) if self.inner[child]]
        return chosen


@dataclass(frozen=True, eq=False)
class Forest:
    trees: tuple[Tree, ...]
    features: int
    base: NDArray[np.float64]  # where each sum starts
    classes: NDArray[Any] | None = None  # the real labels; None for regression
    divisor: float = 1.0
    scale: float = 1.0
    link: Link = Link.IDENTITY
    label_rule: LabelRule = LabelRule.TOP_SCORE
    sum_type: Precision = "float64"
    row_type: Precision = "float32"  # what the trainer converts rows to before it compares
    integer_type: Precision = "float32"  # and what it converts an array of integers to
    derived: tuple[Derived, ...] = ()
    feature_names: tuple[str, ...] | None = None
    categories: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)  # what a feature's codes mean
    accepts_nan: bool = True
    accepts_infinity: bool = True

    def __post_init__(self) -> None:
        if not self.trees:
            raise UnsupportedModel("The model has no trees.")
        for count, limit, what in (
            (self.nodes, MAX_NODES, "nodes"),
            (self.columns, MAX_FEATURES, "features and category sets"),
            ((self.nodes + len(self.trees)) // 2 * self.width, MAX_LEAF_VALUES, "leaf values"),
        ):
            if count > limit:
                raise UnsupportedModel(f"The model has {count:,} {what}; the limit is {limit:,}.")
        if any(not 0 <= column.feature < self.features for column in self.derived):
            raise UnsupportedModel("The model tests a feature that it does not have.")
        if self.outputs != self.sums and (self.outputs, self.sums) != (2, 1):
            raise UnsupportedModel(f"The model has {self.sums} sums for {self.outputs} outputs.")
        for number, tree in enumerate(self.trees):
            if fault := self._fault(tree):
                raise UnsupportedModel(f"Tree {number} {fault}.")

    def _fault(self, tree: Tree) -> str | None:
        arrays = (tree.threshold, tree.left, tree.right, tree.nan_left, tree.visits, tree.values)
        if not len(tree) or any(len(array) != len(tree) for array in arrays):
            return "is empty or truncated"
        children = np.concatenate([tree.left[tree.inner], tree.right[tree.inner]])
        if ((children < 0) | (children >= len(tree))).any():
            return "points to a node that it does not have"
        if (children == 0).any() or np.bincount(children, minlength=1).max() > 1:
            return "is cyclic, or shares a node between two parents"
        if sum(map(len, tree.levels)) != len(tree):
            return "has nodes that are cyclic or cut off from its root"
        if tree.feature.min() < LEAF or tree.feature.max() >= self.columns:
            return f"tests a feature outside the model's {self.features}"
        if np.isnan(tree.threshold[tree.inner]).any() or not np.isfinite(tree.values[~tree.inner]).all():
            return "has a threshold or a leaf that is not a number"
        if tree.values.shape[1] != self.width or not 0 <= tree.column <= self.sums - self.width:
            return "has leaves that do not fit the model's outputs"
        return None

    @property
    def columns(self) -> int:
        """The values that a tree can test: the features, then the derived columns."""
        return self.features + len(self.derived)

    @property
    def sums(self) -> int:
        return len(self.base)

    @property
    def width(self) -> int:
        """Values in a leaf."""
        return int(self.trees[0].values.shape[1])

    @property
    def outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @cached_property
    def nodes(self) -> int:
        return sum(map(len, self.trees))

    @cached_property
    def depth(self) -> int:
        return max(tree.depth for tree in self.trees)

    @cached_property
    def decisions(self) -> float:
        """Comparisons that an average row needs."""
        return float(sum(tree.visits[tree.inner].sum() for tree in self.trees))

    def feature_scores(self) -> NDArray[np.float64]:
        """How often an average row has each column tested: the paper's equation 2, summed over the trees."""
        tested = np.concatenate([tree.feature[tree.inner] for tree in self.trees])
        visits = np.concatenate([tree.visits[tree.inner] for tree in self.trees])
        return np.bincount(tested, weights=visits, minlength=self.columns).astype(np.float64)

    @cached_property
    def digest(self) -> str:
        """Covers everything that generated code depends on."""
        digest = hashlib.sha256()
        for part in self._contents():
            digest.update(part)
        return digest.hexdigest()

    def _contents(self) -> Iterator[bytes]:
        shape = (self.features, self.outputs, self.classes is None, self.derived, self.base.tolist())
        rules = (self.divisor, self.scale, self.link, self.label_rule, self.sum_type, self.row_type)
        yield repr((shape, rules, self.accepts_nan, self.accepts_infinity)).encode()
        for tree in self.trees:
            yield repr((len(tree), tree.column)).encode()
            yield from (tree.feature.tobytes(), tree.visits.tobytes(), tree.values[~tree.inner].tobytes())
            for array in (tree.threshold, tree.left, tree.right, tree.nan_left):
                yield array[tree.inner].tobytes()


def round_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """The largest float32 not above each threshold: float32 rows take the same side of both. Never -0."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    return below + np.float32(0)
