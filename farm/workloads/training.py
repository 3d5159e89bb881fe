"""A table becomes a seeded scikit-learn random forest, and the rows that it has not seen."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from farm.errors import InputError
from farm.models.frames import loosely
from farm.workloads.examples import SEED, Examples, as_rows, label_column, require_width
from farm.workloads.spec import DEFAULT_DEPTH, DEFAULT_TREES, WorkloadSpec
from farm.workloads.tables import Table
from farm.workloads.tables.table import require_cells
from farm_generator.forest import MAX_LEAF_VALUES, MAX_NODES

MAX_CATEGORIES = 64  # one-hot columns for one text column
MAX_CLASSES = 1000
_MAX_GUESSED_CLASSES = 50
_MIN_ROWS = 4
_HELD_OUT = 0.25
_TREES_AT_A_TIME = 25


def labelled_examples(table: Table, spec: WorkloadSpec) -> tuple[Examples, NDArray[Any], bool]:
    """The encoded rows in seeded order, their targets, and whether those are classes."""
    label = label_column(table, spec.label)
    frame = table.frame.dropna(subset=[label])
    notes = list(table.notes)
    if unlabelled := len(table.frame) - len(frame):
        notes.append(f"{unlabelled:,} row(s) without a label were left out.")
    if len(frame) < _MIN_ROWS or frame.shape[1] < 2:
        raise InputError(
            f"Training needs {_MIN_ROWS} labelled rows and a feature beside the label {label!r}; "
            f"there are {len(frame)} row(s) and {frame.shape[1]} column(s)."
        )
    features = frame.drop(columns=[label])
    targets, classes = _targets(frame[label], spec.task)
    rows = _encode(features, notes)
    notes += _notes_on_spelling(frame)
    texts = features.select_dtypes("category").shape[1]
    summary = (
        f"{len(frame):,} rows, {features.shape[1]:,} features"
        + (f" ({texts} text; {rows.shape[1]:,} when one-hot encoded)" if texts else "")
        + (f", label {label!r}" if table.named else f", no header, label in column {label}")
        + (f", classification into {classes} classes" if classes else ", regression")
    )
    order = np.random.default_rng(SEED).permutation(len(rows))
    return Examples(rows[order], summary, tuple(notes)), targets[order], bool(classes)


def _targets(labels: "pd.Series[Any]", task: str | None) -> tuple[NDArray[Any], int]:
    """The labels, and how many classes they have: 0 for regression."""
    distinct = labels.nunique()
    if distinct < 2:
        raise InputError(f"The label {labels.name!r} has one value throughout. Choose another with --label.")
    if labels.dtype.kind != "f":
        if task == "regression":
            raise InputError(f"The label {labels.name!r} is text, which cannot be a regression target.")
        if distinct > MAX_CLASSES or (task is None and distinct == len(labels) > _MAX_GUESSED_CLASSES):
            raise InputError(_too_many_classes(labels))
        return labels.to_numpy(str), distinct
    as_rows(labels.to_frame())  # refuses infinity
    whole = bool((labels % 1 == 0).all() and labels.abs().max() < 2**53)
    few = distinct <= min(_MAX_GUESSED_CLASSES, max(len(labels) // 2, 2))
    if task == "regression" or (task is None and not (whole and few)):
        return labels.to_numpy(), 0
    if distinct > MAX_CLASSES:
        raise InputError(_too_many_classes(labels))
    return labels.to_numpy().astype(np.int64 if whole else str), distinct


def _too_many_classes(labels: "pd.Series[Any]") -> str:
    return (
        f"The label {labels.name!r} has {labels.nunique():,} different values in {len(labels):,} rows, "
        "too many for classes. Choose another column with --label."
    )


def _encode(features: pd.DataFrame, notes: list[str]) -> NDArray[np.float32]:
    """Numbers, then a column for each category, commonest first: so spelling has no effect on the forest."""
    require_width(features.shape[1])
    numbers = as_rows(features.select_dtypes("number"))
    numbers[:, np.isnan(numbers).all(axis=0)] = 0  # no tree tests an empty column; keep NaN out of the rows
    blocks: list[NDArray[Any]] = [numbers]
    width = numbers.shape[1]
    for name, column in features.select_dtypes("category").items():
        codes, categories = pd.factorize(column)
        common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_CATEGORIES]
        if len(categories) > MAX_CATEGORIES:
            notes.append(
                f"Of the {len(categories):,} texts in {name!r}, the {len(common)} commonest are used."
            )
        width += len(common)
        require_width(width)
        require_cells(len(features), width)
        blocks.append(codes[:, None] == common)
    return np.hstack(blocks, dtype=np.float32)


def _notes_on_spelling(frame: pd.DataFrame) -> Iterator[str]:
    for name, column in frame.select_dtypes("category").items():
        first: dict[str, str] = {}
        for text in column.cat.categories:
            twin = first.setdefault(loosely(text).rstrip("."), text)
            if twin != text:
                yield f"In {name!r}, {twin!r} and {text!r} count as different values."
                break


def train(table: Table, spec: WorkloadSpec, progress: Callable[[str], object]) -> tuple[Any, Examples]:
    """The forest, trained on three quarters of the rows, and the other quarter."""
    examples, targets, classifies = labelled_examples(table, spec)
    held_out = round(len(targets) * _HELD_OUT)
    trees, depth = spec.trees or DEFAULT_TREES, DEFAULT_DEPTH if spec.depth is None else spec.depth
    kind = RandomForestClassifier if classifies else RandomForestRegressor
    model = kind(max_depth=depth or None, random_state=SEED, n_jobs=-1, warm_start=True)
    grown = 0
    while grown < trees:  # in steps, to show progress and to stop early; the forest is the same as in one
        progress(f"Training {trees} trees on {spec.dataset}" + (f": {grown} done" if grown else ""))
        grown = min(trees, grown + max(_TREES_AT_A_TIME, grown // 4))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # on classes with few rows
            model.set_params(n_estimators=grown).fit(examples.rows[held_out:], targets[held_out:])
        _refuse_past_limits(model, trees)
    unseen = Examples(examples.rows[:held_out], examples.summary, examples.notes)
    return model.set_params(n_jobs=1), unseen


def _refuse_past_limits(model: Any, trees: int) -> None:
    nodes = sum(member.tree_.node_count for member in model.estimators_) * trees // len(model.estimators_)
    if nodes > MAX_NODES or nodes // 2 * getattr(model, "n_classes_", 1) > MAX_LEAF_VALUES:
        raise InputError(
            f"{trees:,} such trees would have about {nodes:,} nodes; the limits are {MAX_NODES:,} nodes "
            f"and {MAX_LEAF_VALUES:,} leaf values. Ask for fewer trees, or less depth."
        )
