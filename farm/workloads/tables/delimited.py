"""CSV and its relatives. CleverCSV works out the dialect, and Arrow reads the rows."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import pyarrow as pa
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from farm.errors import InputError
from farm.workloads.tables.cells import MISSING, clean, decimal_marks
from farm.workloads.tables.header import find_header
from farm.workloads.tables.table import Table, make_table

_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 50_000
_SAMPLE_CELLS = 10_000
_BLOCK_BYTES = 2**26  # Arrow needs a row to fit into a block
_NO_DATA = re.compile(r"[\s,;|\x1a]*|```\w*|#([ #].*)?")  # blank, bare separators, code fence, comment
_DELIMITERS = (",;\t| ", ";\t|")  # in a tie, commas and spaces are likelier to be part of the values
_APOSTROPHE = re.compile(r"((?<![^,;| \t\n])'[^'\n]*'(?![^,;| \t\n]))|'")  # unless a pair encloses a field
_PREAMBLE = re.compile(r"\A(?:#(?:[ #].*)?\n)+(?=#[ #\n])")  # but for its last line, which may be the header


def read_delimited(text: str) -> Table:
    if text.lstrip().startswith(("{", "[", "<")) and text.rstrip().endswith(("}", "]", ">")):
        raise InputError("This looks like JSON, HTML or XML. Save the table as CSV or Parquet.")
    text = _PREAMBLE.sub(lambda comments: "\n" * comments[0].count("\n"), text)
    sample = _sample(text)
    dialect = next(filter(None, (Detector().detect(sample, list(marks)) for marks in _DELIMITERS)), None)
    if dialect is None:
        raise InputError("Its columns cannot be told apart. Separate them by commas, semicolons or tabs.")
    delimiter, quote = dialect.delimiter or ",", "'" if dialect.quotechar == "'" else '"'
    if delimiter == " ":  # columns may be aligned by runs of spaces
        text = re.sub(r"(?m)^ | $", "", re.sub("  +", " ", text))
    return read_rows(text.replace(f"{delimiter} {quote}", delimiter + quote), delimiter, quote)


def _sample(text: str) -> str:
    """The first whole lines, as detection is slow; without padding and apostrophes, which mislead it."""
    start = text[:_SAMPLE_CHARACTERS]
    if start != text:
        start = start.rpartition("\n")[0] or start
    lines = [re.sub(" +", " ", line.strip(" ")) for line in start.split("\n") if line.strip()]
    if not lines:
        raise InputError("It is empty.")
    return re.sub(r" ?([,;\t|]) ?", r"\1", _APOSTROPHE.sub(r"\1", "\n".join(lines[:_SAMPLE_LINES])))


def read_rows(text: str, delimiter: str = ",", quote: str = '"') -> Table:
    rows, ends = _first_rows(text, delimiter, quote)
    if not rows:
        raise InputError("It is empty.")
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    header, start = find_header(rows, width)
    if start >= len(rows):
        raise InputError("It has no rows of data.")
    names = None if header is None else _names(rows[header], rows[start:], width)
    skipped = start - (header is not None)
    notes = [f"{skipped} line(s) above the data were skipped, as a title or notes."] if skipped else []
    mark = _decimal_mark(rows[start:], delimiter)
    raw = _body(text, ends[start - 1] if start else 0, delimiter, quote, width, mark)
    return make_table(raw.to_pandas(), names, notes, mark)


def _decimal_mark(rows: list[list[str]], delimiter: str) -> str | None:
    """What the first rows show. Semicolons suggest a country in which 1.234 is over a thousand."""
    marked = islice((cell for row in rows for cell in row if "." in cell or "," in cell), _SAMPLE_CELLS)
    numbers = {cell: marks for cell in marked if (marks := decimal_marks(cell))}
    shown = {mark for marks in numbers.values() if len(marks) == 1 for mark in marks}
    if len(shown) == 1:
        return shown.pop()
    return None if delimiter == ";" or any("," in cell for cell in numbers) else "."


def _first_rows(text: str, delimiter: str, quote: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that hold something, and the line on which each ends."""
    lines = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote)
    rows: list[list[str]] = []
    ends = []
    try:
        while len(rows) < _SAMPLE_LINES and (row := next(reader, None)) is not None:
            if any(cells := [clean(cell) for cell in row]):
                rows.append(cells)
                ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num:,} cannot be read, perhaps for an open quote: {error}."
        ) from None
    return rows, ends


def _names(header: list[str], body: list[list[str]], width: int) -> list[str]:
    if header[0] == "#" and len(header) == width + 1:  # as numpy.savetxt writes it
        return header[1:]
    if any(header[width:]) or len(header) < width - 1:
        raise InputError(f"The header has {len(header)} fields, but the rows have {width}.")
    if len(header) == width - 1 and any(row[-1] for row in body):  # R has no name for its row names
        return ["", *header]
    return [header[0].removeprefix("# "), *header[1:width]] + [""] * (width - len(header))


def _body(text: str, above: int, delimiter: str, quote: str, width: int, mark: str | None) -> Any:
    ragged: list[Any] = []

    def judge(row: Any) -> str:
        if _NO_DATA.fullmatch(row.text):
            return "skip"
        ragged.append(row)
        return "error"

    body = text.split("\n", above)[-1]
    names = [str(place) for place in range(width)]
    try:
        return arrow_csv.read_csv(
            io.BytesIO(f"{body}\n".encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=delimiter, quote_char=quote, newlines_in_values=True, invalid_row_handler=judge
            ),
            arrow_csv.ConvertOptions(
                null_values=MISSING,
                decimal_point=mark or ".",
                column_types=dict.fromkeys(() if mark else names, pa.string()),  # so that nothing is guessed
            ),
        )
    except pa.ArrowException as error:
        if not ragged:
            raise InputError(f"It cannot be read as a table: {error}.") from None
        row = ragged[0]
        line = above + f"\n{body}\n".partition(f"\n{row.text.rstrip()}\n")[0].count("\n") + 1
        raise InputError(
            f"Line {line:,} has {row.actual_columns} fields where the others have {width}: "
            f"{row.text[:60]!r}. Is the file truncated, or a quote left open?"
        ) from None
