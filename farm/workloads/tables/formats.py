"""The formats that describe their own columns."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import arff
import numpy as np
import pandas as pd
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from farm.errors import InputError
from farm.workloads.tables.delimited import read_rows
from farm.workloads.tables.table import Table, make_table, require_cells


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Each library has errors of its own for a bad file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"This {kind} file is truncated or damaged ({str(error)[:200]}).") from None


def read_parquet(content: bytes) -> Table:
    with damaged("Parquet"):
        file = parquet.ParquetFile(io.BytesIO(content))
        require_cells(file.metadata.num_rows, file.metadata.num_columns)
        if nested := [column.name for column in file.schema_arrow if column.type.num_fields]:
            raise InputError(f"Column {nested[0]!r} holds lists or records. Give each value a column.")
        frame = file.read().to_pandas()
    return make_table(frame, list(frame.columns))


def read_npy(content: bytes) -> Table:
    if b"'|O'" in content[:256]:
        raise InputError("It holds Python objects, which could run code when loaded. Save it as numbers.")
    with damaged("npy"):
        array = np.load(io.BytesIO(content), allow_pickle=False)
        if array.ndim != (1 if array.dtype.names else 2):
            raise InputError(f"The array has the shape {array.shape}; a table has rows and columns.")
        frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("=")))
    return make_table(frame, array.dtype.names)


def read_arff(text: str) -> Table:
    with damaged("ARFF"):
        document = arff.loads(text)
    names = [name for name, _ in document["attributes"]]
    return make_table(pd.DataFrame(document["data"], columns=range(len(names))), names)


def read_workbook(content: bytes) -> Table:
    """The largest sheet. It may have a title or no header like any CSV file, so it is read as one."""
    with damaged("spreadsheet"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheet = max(sheets, key=lambda one: one.height * one.width)
        rows = sheet.to_python()
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_shown, row) for row in rows])
    table = read_rows(text.getvalue())
    if len(book.sheet_names) == 1:
        return table
    return replace(table, notes=(f"The largest sheet, {sheet.name!r}, was read.", *table.notes))


def _shown(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
