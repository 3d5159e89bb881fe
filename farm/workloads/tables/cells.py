"""Which columns hold numbers, however people write them, and which hold text."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from farm.errors import InputError

MISSING = ("", "?", "NA", "N/A", "NaN", "nan", "NULL", "#N/A")
# Among numbers these are gaps too. Among text they may be categories.
_NO_NUMBER = re.compile(r"[-\u2013\u2014.?]*|n/?a|<na>|nan|null|none|\\n|#[a-z0-9/]+[!?]?", re.IGNORECASE)
_MOSTLY = 0.9  # with this share of numbers, the rest of a column are mistakes rather than categories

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


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(_respelled(cell)) for pattern in _NUMBERS.values())


def _respelled(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell)
    for pattern, plain in _SPELLINGS:
        cell = pattern.sub(plain, cell)
    return cell


@dataclass(frozen=True, eq=False)
class _Written:
    """A column that came as text: its distinct cells, and their values under each decimal mark."""

    name: str
    cells: list[str]
    codes: NDArray[np.intp]
    gaps: NDArray[np.bool_]
    values: dict[str, NDArray[np.float64]]  # NaN where a cell is no number

    @classmethod
    def of(cls, name: str, column: "pd.Series[Any]") -> "_Written":
        codes, distinct = pd.factorize(column.astype("str").where(column.notna(), ""))
        cells = [clean(cell) for cell in distinct.tolist()]
        spelled = [_respelled(cell) for cell in cells]
        values = {
            mark: np.array([cell.translate(_PLAIN[mark]) if fits(cell) else "nan" for cell in spelled], float)
            for mark, fits in ((mark, pattern.fullmatch) for mark, pattern in _NUMBERS.items())
        }
        return cls(name, cells, codes, np.array([is_gap(cell) for cell in cells], np.bool_), values)

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number or a gap."""
        return [mark for mark, values in self.values.items() if (self.gaps | ~np.isnan(values)).all()]

    def typed(self, usual_marks: set[str]) -> Any:
        marks = self.marks
        if not marks or (self.gaps.all() and len(set(self.cells) - set(MISSING)) > 1):
            self._refuse_stray_text()
            return pd.Categorical([None if cell in MISSING else cell for cell in self.cells])[self.codes]
        differ = (self.values["."] != self.values[","]) & ~self.gaps
        if len(marks) == 2 and differ.any():
            doubtful = self.cells[int(differ.argmax())]
            if len(usual_marks) != 1 and "," in doubtful:
                raise InputError(
                    f"Column {self.name!r}: the comma in {doubtful!r} could mark decimals or thousands. "
                    "Save the numbers without thousands separators, with a decimal point."
                )
            marks = list(usual_marks) if len(usual_marks) == 1 else ["."]
        return self.values[marks[0]][self.codes]

    def _refuse_stray_text(self) -> None:
        counts = np.bincount(self.codes, minlength=len(self.cells))
        numbers = max((~np.isnan(values) for values in self.values.values()), key=lambda ok: counts[ok].sum())
        if counts[numbers].sum() >= _MOSTLY * max(counts[~self.gaps].sum(), 1):
            row = int((~numbers & ~self.gaps)[self.codes].argmax())
            raise InputError(
                f"Column {self.name!r} holds numbers, but data row {row + 1:,} has "
                f"{self.cells[self.codes[row]][:60]!r}. Mend that value, or leave it empty."
            )


def typed_columns(raw: pd.DataFrame) -> pd.DataFrame:
    """Every column as float64 or as a categorical of text. Other columns settle what "1,234" means."""
    written = {
        name: _Written.of(name, raw[name]) for name in raw.columns if raw[name].dtype.kind not in "fiub"
    }
    usual_marks = {column.marks[0] for column in written.values() if len(column.marks) == 1}
    return pd.DataFrame(
        {
            name: written[name].typed(usual_marks)
            if name in written
            else raw[name].to_numpy(np.float64, na_value=np.nan)
            for name in raw.columns
        }
    )
