"""Users' data files. The format is told from the content, so a file's name does not matter."""

import io
import re
import zipfile
from pathlib import Path

from charset_normalizer import from_bytes

from farm.errors import InputError
from farm.files import decompressed, read_bounded
from farm.workloads.tables import formats
from farm.workloads.tables.delimited import read_delimited
from farm.workloads.tables.table import Table

__all__ = ["Table", "parse_table", "read_table"]

_ARFF = re.compile(r"(?:\s|%[^\n]*+)*+@relation", re.IGNORECASE)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def read_table(path: Path) -> Table:
    try:
        return parse_table(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_table(content: bytes) -> Table:
    content = decompressed(content)
    if content.startswith(b"PAR1"):
        return formats.read_parquet(content)
    if content.startswith(b"\x93NUMPY"):
        return formats.read_npy(content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return formats.read_workbook(content)
    if content.startswith(b"PK\x03\x04"):
        return _read_zip(content)
    text = _text(content)
    return formats.read_arff(text) if _ARFF.match(text) else read_delimited(text)


def _read_zip(content: bytes) -> Table:
    with formats.damaged("zip or xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            formats.require_size(sum(member.file_size for member in archive.infolist()))
            return formats.read_workbook(content)
        files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(files) != 1:
            raise InputError(f"The archive holds {len(files)} files. Unpack it, and pass the table.")
        return parse_table(read_bounded(archive.open(files[0])))


def _text(content: bytes) -> str:
    decoded = from_bytes(content).best()
    if decoded is None:
        raise InputError("This is not a table: farm reads CSV and the like, Parquet, ARFF, xlsx and npy.")
    return re.sub(r"\r\n?", "\n", str(decoded))
