"""Real rows for a forest, and what training and a user's own model share in getting them from a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from farm.errors import InputError, unknown_name
from farm.models.frames import loosely
from farm.workloads.tables import Table

SEED = 0
MAX_TIMED_FEATURES = 65_536  # the fewest timing rows then take 1 GiB


@dataclass(frozen=True, eq=False)
class Examples:
    rows: NDArray[np.float32]  # in seeded random order
    summary: str
    notes: tuple[str, ...]


def require_width(features: int) -> None:
    if features > MAX_TIMED_FEATURES:
        raise InputError(f"It has over {MAX_TIMED_FEATURES:,} features, the limit for a workload.")


def label_column(table: Table, label: str | None) -> str:
    """The column with this name, else at this 1-based position; by default the last."""
    names = list(table.frame.columns)
    if label is None:
        return names[-1]
    if label in names:
        return label
    if label.isdecimal():
        if not 1 <= int(label) <= len(names):
            raise InputError(f"--label {label}: the columns are numbered from 1 to {len(names)}.")
        return names[int(label) - 1]
    if not table.named:
        raise InputError(
            f"--label {label}: the data has no header, so give a position from 1 to {len(names)}."
        )
    if len(alike := [name for name in names if loosely(name) == loosely(label)]) == 1:
        return alike[0]
    raise unknown_name("label column", label, names)


def as_rows(numbers: pd.DataFrame) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        rows = np.array(numbers, np.float32, order="C")
    if len(infinite := np.argwhere(np.isinf(rows))):
        row, column = infinite[0]
        raise InputError(
            f"Column {numbers.columns[column]!r} has {numbers.iat[row, column]!s} in data row "
            f"{numbers.index[row] + 1:,}. scikit-learn trains on finite float32 values only."
        )
    return rows
