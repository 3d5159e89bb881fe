"""Reading the TOML files that users write, with one clear message for each mistake."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ValidationError
from tomlkit.exceptions import TOMLKitError

from farm.errors import InputError, unknown_name

MAX_BYTES = 1 << 20

Model = TypeVar("Model", bound=BaseModel)


def read_document(path: Path) -> tomlkit.TOMLDocument:
    """The file with its comments and layout, for editing."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a TOML file.")
        return tomlkit.parse(io.TextIOWrapper(io.BytesIO(raw), json.detect_encoding(raw)).read())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}, is not UTF-8 text. Save the file as UTF-8.") from error
    except TOMLKitError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def read_toml(path: Path) -> dict[str, Any]:
    return read_document(path).unwrap()


def validate(model: type[Model], data: Mapping[str, Any], where: str) -> Model:
    """`data` as a `model`. `where` opens the message, and names the file and table."""
    for key in data:
        if key not in model.model_fields:
            raise InputError(f"{where}: {unknown_name('key', key, model.model_fields)}")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        key = f"{first['loc'][0]}: " if first["loc"] and not cause.startswith("Unknown") else ""
        raise InputError(f"{where}: {key}{cause}{'' if cause[-1] in '.?' else '.'}") from error
