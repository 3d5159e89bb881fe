"""Between Python values and what columns hold."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any, TypeVar

Record = TypeVar("Record")


def now() -> datetime:
    return datetime.now(UTC)


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def pack(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode())


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def record_from(kind: type[Record], row: Mapping[Any, Any]) -> Record:
    """A dataclass from the columns that bear its fields' names."""
    return kind(**{field.name: row[field.name] for field in fields(kind)})  # type: ignore[arg-type]
