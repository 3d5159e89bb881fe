"""Users' data files. The format is told from the content, so a file's name does not matter."""

import io
import re
import zipfile
from pathlib import Path

from ftfy import guess_bytes

from farm.errors import InputError
from farm.files import decompressed, read_bounded, require_size
from farm.workloads.tables import formats
from farm.workloads.tables.delimited import read_delimited
from farm.workloads.tables.table import Table

__all__ = ["Table", "parse_table", "read_table"]

_ARFF = re.compile(r"(?:\s|%[^\n]*+)*+@relation", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")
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
    text = re.sub(r"\r\n?", "\n", guess_bytes(content)[0]).removeprefix("\ufeff")
    if len(_CONTROLS.findall(start := text[:4096])) > len(start) / 20:
        raise InputError("This is not a table: farm reads CSV and the like, Parquet, ARFF, xlsx and npy.")
    text = text.replace("\0", "")  # padding from fixed-width exports
    return formats.read_arff(text) if _ARFF.match(text) else read_delimited(text)


def _read_zip(content: bytes) -> Table:
    with formats.damaged("zip or xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            require_size(sum(member.file_size for member in archive.infolist()))
            return formats.read_workbook(content)
        files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(files) != 1:
            raise InputError(f"The archive holds {len(files)} files. Unpack it, and pass the table.")
        return parse_table(read_bounded(archive.open(files[0])))
