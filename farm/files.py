"""Users' model and data files: finding them, and reading them whether they are compressed or not."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from farm.errors import InputError, unknown_name

MAX_FILE_BYTES = 4 * 2**30  # after decompression


def _arrow(codec: str, source: io.BytesIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(source, codec)


# Each format's first bytes, and what opens it.
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[io.BytesIO], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ", b"\x5d\x00\x00"): lzma.open,
    (b"\x28\xb5\x2f\xfd",): partial(_arrow, "zstd"),
    (b"\x04\x22\x4d\x18",): partial(_arrow, "lz4"),
}


def existing_file(path: Path, kind: str) -> Path:
    path = path.expanduser()
    if path.is_dir():
        raise InputError(f"The {kind} {str(path)!r} is a folder.")
    if not path.is_file():
        if path.parent.is_dir() and (beside := [file.name for file in path.parent.glob(f"*{path.suffix}")]):
            raise InputError(f"{path} does not exist. {unknown_name(kind, path.name, beside)}")
        raise InputError(f"The {kind} {str(path)!r} does not exist.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {str(path)!r}: {error.strerror}.") from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")
    return path


def decompressed(content: bytes) -> bytes:
    for signatures, opener in _DECOMPRESSORS.items():
        if content.startswith(signatures):
            return read_bounded(opener(io.BytesIO(content)))
    return content


def read_bounded(stream: IO[bytes]) -> bytes:
    """All of a decompressing stream, unless it grows past the limit."""
    content = io.BytesIO()
    try:
        while content.tell() <= MAX_FILE_BYTES and (chunk := stream.read(2**24)):
            content.write(chunk)
    except Exception as error:  # each format has errors of its own
        raise InputError(f"The compressed data is truncated or damaged ({error}).") from None
    require_size(content.tell())
    return content.getvalue()


def require_size(unpacked: int) -> None:
    if unpacked > MAX_FILE_BYTES:
        raise InputError(f"Decompressed, it is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")
