"""The models and rows that the engines are compared on."""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

from farm.cache import cached_folder
from farm.workloads import PAPER_DATASETS, WorkloadSpec
from farm.workloads.sources import load_table
from farm.workloads.timing_rows import timing_rows
from farm.workloads.training import labelled_examples
from farm_generator.importers import import_forest

ROWS = 8192

Data = tuple[NDArray[np.float32], NDArray[np.int64]]


@dataclass(frozen=True)
class Case:
    name: str
    model: Any
    training: Data
    rows: NDArray[np.float32]  # distinct, and not trained on
    trees: int
    depth: int
    nodes: int
    digest: str

    @property
    def boosted(self) -> bool:
        return not isinstance(self.model, RandomForestClassifier)

    @property
    def classes(self) -> int:
        return len(self.model.classes_)

    @property
    def most_leaves(self) -> int:
        """If that is what limits a tree, and not its depth; else 0."""
        return (
            self.model.num_leaves
            if isinstance(self.model, LGBMClassifier) and self.model.max_depth < 0
            else 0
        )

    def built(self, what: str, build: Callable[[Path], object]) -> Path:
        """A peer's build is kept between runs: some take minutes."""
        return cached_folder("peers", f"{what}-{self.digest}", build)


def _named(dataset: str, missing: float = 0) -> Data:
    examples, targets, _ = labelled_examples(load_table(dataset, lambda _: None), WorkloadSpec(dataset))
    rows = np.where(np.random.default_rng(0).random(examples.rows.shape) < missing, np.nan, examples.rows)
    return rows.astype(np.float32), np.unique(targets, return_inverse=True)[1]


def _synthetic(features: int, classes: int) -> Data:
    rows, labels = make_classification(
        4 * ROWS, features, n_informative=features // 8 + 8, n_classes=classes, class_sep=2, random_state=0
    )
    return rows.astype(np.float32), labels


def _forest(trees: int, depth: int | None) -> Any:
    return RandomForestClassifier(trees, max_depth=depth, random_state=0, n_jobs=1)


def _lightgbm() -> Any:
    return LGBMClassifier(n_estimators=300, max_depth=6, num_leaves=64, random_state=0, n_jobs=1, verbose=-1)


Recipes = dict[str, tuple[Callable[[], Data], Any]]

STANDARD: Recipes = {
    **{
        f"{dataset} {trees}x{depth}": (partial(_named, dataset), _forest(trees, depth))
        for trees, depth in ((25, 5), (100, 15))
        for dataset in PAPER_DATASETS
    },
    **{
        f"{dataset} LightGBM 300x6": (partial(_named, dataset), _lightgbm()) for dataset in ("magic", "adult")
    },
}
UNUSUAL: Recipes = {
    "800 features 30x8": (partial(_synthetic, 800, 2), _forest(30, 8)),
    "30 classes 20x7": (partial(_synthetic, 40, 30), _forest(20, 7)),
    "bank 10 trees, no depth limit": (partial(_named, "bank"), _forest(10, None)),
    "magic XGBoost 1000x4": (
        partial(_named, "magic"),
        XGBClassifier(n_estimators=1000, max_depth=4, n_jobs=1),
    ),
    "bank LightGBM, its defaults": (
        partial(_named, "bank"),
        LGBMClassifier(random_state=0, n_jobs=1, verbose=-1),
    ),
    "spambase, 15% NaN, LightGBM 300x6": (partial(_named, "spambase", 0.15), _lightgbm()),
}


def load_case(name: str) -> Case:
    load_data, model = (STANDARD | UNUSUAL)[name]

    def train(folder: Path) -> None:
        rows, labels = load_data()
        held_out = len(rows) // 4
        training = rows[held_out:], labels[held_out:]
        forest = import_forest(model.fit(*training))
        unseen = timing_rows(forest, rows[:held_out], 2)[0][:ROWS]
        case = Case(
            name, model, training, unseen, len(forest.trees), forest.depth, forest.nodes, forest.digest
        )
        (folder / "case.pickle").write_bytes(pickle.dumps(case))

    folder = cached_folder("peers", hashlib.sha256(f"{name} {model!r}".encode()).hexdigest(), train)
    case: Case = pickle.loads((folder / "case.pickle").read_bytes())
    return case
