"""A table as every format delivers it: each column either numbers or text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from farm.errors import InputError
from farm.workloads.tables.cells import clean, typed_column

MAX_CELLS = 1_000_000_000
_TOTAL = re.compile(r"(grand )?(total|sum)s?:?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # each column is float64 or categorical
    named: bool  # without a header the columns are "1", "2", ...
    notes: tuple[str, ...] = ()


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns are past the limit of {MAX_CELLS:,} values.")


def make_table(
    raw: pd.DataFrame, header: Sequence[str] | None, notes: Sequence[str] = (), decimal_mark: str | None = "."
) -> Table:
    """Types the columns, and drops what is only layout: empty rows, totals, and columns that say nothing."""
    require_cells(*raw.shape)
    titles = [clean(title) for title in header] if header else [""] * raw.shape[1]
    names = _distinct(
        [title or (f"column {place}" if header else str(place)) for place, title in enumerate(titles, 1)]
    )
    raw = raw.dropna(how="all")
    if _ends_with_totals(raw):
        raw, notes = raw.iloc[:-1], [*notes, "The last row holds totals, so it was left out."]
    columns = {
        name: typed_column(name, column, decimal_mark)
        for name, (_, column) in zip(names, raw.items(), strict=True)
    }
    frame = pd.DataFrame(columns).dropna(how="all").reset_index(drop=True)
    if frame.empty:
        raise InputError("It has no rows of data.")
    filled = frame.notna().any().to_numpy()
    if not header:  # an empty column before others holds a feature's place
        return Table(frame.iloc[:, : filled.nonzero()[0][-1] + 1], False, tuple(notes))
    kept = filled | [bool(title) for title in titles]
    if not titles[0] and filled[0] and frame.iloc[:, 0].is_unique:
        kept[0] = False
        notes = [*notes, "The first column has no name and tells the rows apart, so it was left out."]
    return Table(frame.loc[:, kept], True, tuple(notes))


def _ends_with_totals(raw: pd.DataFrame) -> bool:
    if raw.empty or not _TOTAL.fullmatch(clean(last := raw.iat[-1, 0])):
        return False
    return int((raw.iloc[:, 0] == last).sum()) == 1


def _distinct(names: list[str]) -> list[str]:
    """Repeated names get the suffixes that pandas gives them, which a model may have been trained with."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
