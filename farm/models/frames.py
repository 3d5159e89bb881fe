"""A DataFrame as a forest's rows: columns matched by name, and categories turned into the model's codes."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from farm.errors import InputError, unknown_name
from farm_generator.forest import Forest


def loosely(name: object) -> str:
    """Equal for names that differ only in case and spacing. LightGBM stores spaces as underscores."""
    return re.sub(r"\s", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def frame_rows(forest: Forest, frame: pd.DataFrame, *, from_file: bool = False) -> NDArray[np.floating]:
    """`from_file`: the frame's types were told from text, so a category 7 may have become 7.0 or "7"."""
    names = forest.feature_names
    if names and tuple(frame.columns) != names and any(isinstance(title, str) for title in frame.columns):
        frame = frame.iloc[:, _positions(names, [str(title) for title in frame.columns])]
    if frame.shape[1] != forest.features:
        raise InputError(f"The model has {forest.features:,} features, but the rows have {frame.shape[1]:,}.")
    if not forest.categories and all(dtype.kind in "fiub" for dtype in frame.dtypes):
        return np.ascontiguousarray(frame.to_numpy(forest.row_type, na_value=np.nan))
    rows = np.empty(frame.shape, forest.row_type)
    for feature, (_, column) in enumerate(frame.items()):
        labels = forest.categories.get(feature)
        rows[:, feature] = _numbers(column) if labels is None else _codes(column, labels, from_file)
    return rows


def _positions(names: tuple[str, ...], titles: list[str]) -> list[int]:
    exact = {title: place for place, title in enumerate(titles)}
    loose = {loosely(title): exact[title] for title in sorted(exact.keys() - set(names))}
    positions = [exact.get(name, loose.get(loosely(name), -1)) for name in names]
    if -1 in positions:
        spare = [titles[place] for place in sorted(set(range(len(titles))) - set(positions))]
        nearest = unknown_name("column", names[positions.index(-1)], spare)
        raise InputError(
            f"The data lacks {positions.count(-1)} of the model's {len(names)} features. {nearest}"
        )
    return positions


def _numbers(column: "pd.Series[Any]") -> NDArray[np.float64]:
    try:
        return np.asarray(column.astype(np.float64), np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"Column {column.name!r} holds text, but the model takes a number. Encode it as in training."
        ) from None


def _codes(column: "pd.Series[Any]", labels: tuple[Any, ...], from_file: bool) -> NDArray[np.float64]:
    """A label that the model has not seen counts as missing."""
    numeric = column.dtype.kind in "fiub"
    if not labels and (numeric or from_file):
        return _numbers(column)
    if numeric and not from_file:
        raise InputError(f"Column {column.name!r} was a pandas categorical in training; pass it as one.")
    given = pd.Categorical(column)
    if not labels:
        return np.where(given.codes < 0, np.nan, given.codes)
    key = _as_in_a_file if from_file else lambda label: label
    known = {key(label): code for code, label in enumerate(labels)}
    codes = np.array([*(known.get(key(label), np.nan) for label in given.categories), np.nan])
    if from_file and len(given.categories) and np.isnan(codes).all():
        raise InputError(f"Column {column.name!r} has none of the model's categories, such as {labels[0]!r}.")
    return codes.take(given.codes)


def _as_in_a_file(label: Any) -> float | str:
    try:
        return float(label)
    except ValueError:
        return unicodedata.normalize("NFC", label).strip()
