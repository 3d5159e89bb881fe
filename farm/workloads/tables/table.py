"""A table as every format delivers it: each column either numbers or text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from farm.errors import InputError
from farm.workloads.tables.cells import clean, typed_columns

MAX_CELLS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # each column is float64 or categorical
    named: bool  # without a header the columns are "1", "2", ...
    notes: tuple[str, ...] = ()


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns are past the limit of {MAX_CELLS:,} values.")


def make_table(raw: pd.DataFrame, header: Sequence[str] | None, notes: Sequence[str] = ()) -> Table:
    """Types the columns, and drops what is only layout: empty rows, and nameless columns that say nothing."""
    require_cells(*raw.shape)
    titles = [clean(title) for title in header] if header else [""] * raw.shape[1]
    raw = raw.set_axis(_distinct([title or str(place) for place, title in enumerate(titles, 1)]), axis=1)
    frame = typed_columns(raw).dropna(how="all").reset_index(drop=True)
    if frame.empty:
        raise InputError("It has no rows of data.")
    filled = frame.notna().any().tolist()
    if header:
        kept = [bool(title) or has_values for title, has_values in zip(titles, filled, strict=True)]
        if not titles[0] and frame.iloc[:, 0].is_unique and filled[0]:
            kept[0] = False
            notes = [*notes, "The first column has no name and numbers the rows, so it was left out."]
    else:  # an empty column between others holds a feature's place
        kept = [any(filled[place:]) if not has_values else True for place, has_values in enumerate(filled)]
    return Table(frame.loc[:, kept], bool(header), tuple(notes))


def _distinct(names: list[str]) -> list[str]:
    """Repeated names get the suffixes that pandas gives them, which a model may have been trained with."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
