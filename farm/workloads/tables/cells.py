"""Which columns hold numbers, however people write them, and which hold text."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from farm.errors import InputError

MISSING = ("", "?", "NA", "N/A", "NaN", "nan", "NULL", "#N/A")
# Among numbers these are gaps too. Among text they may be categories.
_NO_NUMBER = re.compile(
    r"[-\u2013\u2014.?]*|n/?a|<na>|nan|null|none|\\n|#n/a|#nv|#[a-z]+(/0)?[!?]", re.IGNORECASE
)
_MOSTLY = 0.9  # with this share of numbers, the rest of a column are mistakes rather than categories

_BARE = re.compile(r"-?[0-9.,]+")
_SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        ("\u2212", "-"),
        (r" ?[$€£¥] ?", ""),
        (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
        (r" ?%$", "e-2"),
        (r"^true$", "1"),
        (r"^false$", "0"),
    )
]
_GROUP_MARKS = {".": ", '\u2019", ",": ". '\u2019"}  # for each decimal mark, what may part the thousands
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
        r"|inf|infinity)",
        re.IGNORECASE,
    )
    for mark, groups in _GROUP_MARKS.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", groups) for mark, groups in _GROUP_MARKS.items()}


def clean(cell: object) -> str:
    return unicodedata.normalize("NFC", str(cell)).strip()


def is_gap(cell: str) -> bool:
    return bool(_NO_NUMBER.fullmatch(cell))


def decimal_marks(cell: str) -> set[str]:
    """The marks under which the cell is a number. Both fit 12, and also 1,234."""
    spelled = _respelled(cell)
    return {mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(spelled)}


def is_number(cell: str) -> bool:
    return bool(decimal_marks(cell))


def _respelled(cell: str) -> str:
    if _BARE.fullmatch(cell):
        return cell
    cell = unicodedata.normalize("NFKC", cell)
    for pattern, plain in _SPELLINGS:
        cell = pattern.sub(plain, cell)
    return cell


def typed_column(name: str, column: "pd.Series[Any]", decimal_mark: str | None) -> Any:
    """Float64 values, or a categorical of text. The file's `decimal_mark`, if known, settles "1,234"."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(column.astype("str").where(column.notna(), ""))
    cells = [clean(cell) for cell in distinct.tolist()]
    gaps = np.array([is_gap(cell) for cell in cells], np.bool_)
    spelled = [_respelled(cell) for cell in cells]
    values = {mark: _values(spelled, mark) for mark in _NUMBERS}
    marks = [mark for mark in values if (gaps | ~np.isnan(values[mark])).all()]
    if not marks:
        _refuse_stray_text(name, cells, codes, gaps, list(values.values()))
        return pd.Categorical([None if cell in MISSING else cell for cell in cells])[codes]
    if len(marks) == 2 and (doubtful := (values["."] != values[","]) & ~gaps).any():
        if decimal_mark is None:
            raise InputError(
                f"Column {name!r}: the mark in {cells[doubtful.argmax()]!r} could stand for decimals or for "
                "thousands. Save the file with commas between fields, decimal points, and no thousands marks."
            )
        marks = [decimal_mark]
    return values[marks[0]][codes]


def _values(cells: list[str], mark: str) -> NDArray[np.float64]:
    """NaN where a cell is no number."""
    fits, plain = _NUMBERS[mark].fullmatch, _PLAIN[mark]
    return np.array([float(cell.translate(plain)) if fits(cell) else np.nan for cell in cells], np.float64)


def _refuse_stray_text(
    name: str, cells: list[str], codes: NDArray[np.intp], gaps: NDArray[np.bool_], readings: list[Any]
) -> None:
    counts = np.bincount(codes)
    numbers = max((~np.isnan(values) for values in readings), key=lambda fits: counts[fits].sum())
    if counts[numbers].sum() >= _MOSTLY * counts[~gaps].sum():
        row = int((~numbers & ~gaps)[codes].argmax())
        raise InputError(
            f"Column {name!r} holds numbers, but data row {row + 1:,} has {cells[codes[row]][:60]!r}. "
            "Mend that value, or leave it empty."
        )
