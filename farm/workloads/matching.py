"""A table's rows, in the columns that a user's model was trained on."""

from typing import Any

import numpy as np
import pandas as pd

from farm.errors import InputError
from farm.models.frames import frame_rows, loosely
from farm.workloads.examples import SEED, Examples, label_column, require_width
from farm.workloads.tables import Table
from farm_generator.forest import Forest


def examples_for(forest: Forest, table: Table, label: str | None) -> Examples:
    require_width(forest.features)
    frame, notes = table.frame, list(table.notes)
    by_name = table.named and forest.feature_names is not None
    how = "matched by name" if by_name else "in order"
    if label is not None or (not by_name and frame.shape[1] == forest.features + 1):
        label = label_column(table, label)
        frame = frame.drop(columns=[label])
        how += f", without the label {label!r}"
    if not by_name and frame.shape[1] != forest.features:
        raise InputError(
            f"The model has {forest.features:,} features, but the data has {table.frame.shape[1]:,} columns. "
            "Pass the model's rows with --dataset: a column for each feature, and perhaps one for the label."
        )
    frame = _with_dummies(frame, forest, notes) if by_name else frame.set_axis(range(forest.features), axis=1)
    with np.errstate(over="ignore"):
        rows = frame_rows(forest, frame, from_file=True).astype(np.float32)
    refused = np.isnan(rows).any(axis=1) & (not forest.accepts_nan) | np.isinf(rows).any(axis=1)
    if refused.all():
        raise InputError("Every row has a value that is infinite, or missing where the model takes none.")
    if refused.any():
        notes.append(f"{refused.sum():,} row(s) with infinite or unusable missing values were left out.")
    if forest.row_type == "float64":
        notes.append("The kernels and the trainer both get the rows as float32, which forest_predict takes.")
    task = "regression" if forest.classes is None else f"classification into {forest.outputs} classes"
    summary = f"{len(rows):,} rows, {forest.features:,} features {how}, {task}"
    return Examples(np.random.default_rng(SEED).permutation(rows[~refused]), summary, tuple(notes))


def _with_dummies(frame: pd.DataFrame, forest: Forest, notes: list[str]) -> pd.DataFrame:
    """Adds the features that pandas.get_dummies made of text columns: "city_Oslo" from "city"."""
    present = {loosely(name) for name in frame.columns}
    wanted = {loosely(name): name for name in forest.feature_names or () if loosely(name) not in present}
    dummies: dict[str, Any] = {}
    prefixes = []
    for title, column in frame.select_dtypes("category").items():
        prefix = f"{loosely(title)}_"
        for text in column.cat.categories:
            if name := wanted.pop(prefix + loosely(text), None):
                dummies[name] = column == text
                prefixes.append(prefix)
    one_hot = tuple(set(prefixes))
    if absent := [name for key, name in wanted.items() if key.startswith(one_hot)]:
        notes.append(f"{len(absent)} one-hot feature(s), such as {absent[0]!r}, match no text and are 0.")
    return frame.join(pd.DataFrame(dummies | dict.fromkeys(absent, False), frame.index))
