"""The options that a command line and a suite file have in common, and how their values are read."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from farm.errors import unknown_name
from farm.plan.effort import MAX_ROUNDS
from farm.workloads import DATASETS, DEFAULT_DATASET
from farm_generator import GROUPS, ISAS, METHODS, PACKS

DEFAULT_METHOD = "hybrid-node"


def _words(value: object) -> list[str]:
    """One value, a list, or text with commas."""
    entries = value if isinstance(value, list | tuple) else [value]
    words = [word.strip() for entry in entries for word in str(entry).split(",") if word.strip()]
    if not words:
        raise ValueError("needs at least one value")
    return list(dict.fromkeys(words))


def _number(word: str) -> int:
    # With a leading zero it is the tail of 1,024, which must not pass for 1 and 24.
    if not re.fullmatch("0|[1-9][0-9]{0,8}", word):
        raise ValueError(f"{word!r} should be a whole number under a billion; commas separate values")
    return int(word)


def _numbers(value: object) -> list[int]:
    return [_number(word) for word in _words(value)]


def _batches(value: object) -> list[int | str]:
    batches = [word if word == "all" else _number(word) for word in _words(value)]
    if 0 in batches:
        raise ValueError("should be at least 1 row, or `all`")
    return batches


def _names(kind: str, valid: list[str]) -> BeforeValidator:
    def check(value: object) -> list[str]:
        words = _words(value)
        for word in words:
            if word not in valid:
                raise ValueError(str(unknown_name(kind, word, valid)).removesuffix("."))
        return words

    return BeforeValidator(check)


def _entries(value: object) -> object:
    """Not split yet: only `located` can tell a list from a file with a comma in its name."""
    _words(value)
    return [value] if isinstance(value, str) else value


Numbers = Annotated[tuple[int, ...], BeforeValidator(_numbers)]


class Sweep(BaseModel):
    """The product of its lists. An empty list leaves the choice to the method or the workload."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    method: Annotated[tuple[str, ...], _names("method", [*METHODS, *GROUPS])] = (DEFAULT_METHOD,)
    dataset: Annotated[tuple[str, ...], BeforeValidator(_entries)] = (DEFAULT_DATASET,)
    label: str | None = None
    task: str | None = None
    model: str | None = None
    trees: Numbers = ()
    depth: Numbers = ()
    registers: Numbers = ()
    pack: Annotated[tuple[str, ...], _names("pack", list(PACKS))] = ()
    isa: Annotated[tuple[str, ...], _names("isa", list(ISAS))] = ()
    batch: Annotated[tuple[int | Literal["all"], ...], BeforeValidator(_batches)] = ()

    @property
    def methods(self) -> list[str]:
        return [name for word in self.method for name in GROUPS.get(word, (word,))]

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def located(self, folder: Path) -> Self:
        """With its files' paths made absolute, so that they mean the same to `resume` in any folder."""
        found: dict[str, object] = {}
        if "dataset" in self.model_fields_set:
            # A file's name may hold a comma.
            split = ([entry] if _exists(folder, entry) else entry.split(",") for entry in self.dataset)
            words = [word.strip() for words in split for word in words if word.strip()]
            found["dataset"] = tuple(_locate_dataset(folder, word) for word in words)
        if self.model is not None:
            found["model"] = _absolute(folder, self.model)
        return self.model_copy(update=found)


class Settings(Sweep):
    """A sweep, and what holds for a whole run."""

    hosts: Annotated[tuple[str, ...], BeforeValidator(_words)] = ("all",)
    rounds: int | None = Field(None, ge=2, le=MAX_ROUNDS)
    precision: float | None = Field(None, gt=0, le=100)  # per cent
    budget: float | None = Field(None, ge=0, allow_inf_nan=False)


def _absolute(folder: Path, path: str) -> str:
    return str(folder.absolute() / os.path.expanduser(path))  # noqa: PTH111 - it never raises


def _exists(folder: Path, path: str) -> bool:
    return os.path.isfile(_absolute(folder, path))  # noqa: PTH113 - it never raises


def _locate_dataset(folder: Path, word: str) -> str:
    is_file = word not in DATASETS and (_exists(folder, word) or "/" in word)
    return _absolute(folder, word) if is_file else word
