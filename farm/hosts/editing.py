"""Changing hosts.toml. The user's comments stay, and the file is replaced whole or not at all."""

import fcntl
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from farm.errors import InputError, unknown_name
from farm.hosts.registry import entries_of
from farm.toml_file import read_document

_DOOMED = "this header goes with its host"


def read_entries(path: Path) -> dict[str, Any]:
    """The entries as they are written, valid or not, so that a broken one can be mended or removed."""
    return dict(entries_of(read_document(path).unwrap(), path)) if path.exists() else {}


def save_host(path: Path, name: str, entry: Mapping[str, Any]) -> None:
    with _exclusive(path):
        document = read_document(path) if path.exists() else tomlkit.document()
        entries = read_entries(path)
        if name in entries:
            table = document["hosts"][name]
            for key in entries[name].keys() - entry.keys():
                del table[key]
            table.update({key: value for key, value in entry.items() if entries[name].get(key) != value})
            text = document.as_string()
        else:
            before = document.as_string().rstrip("\n")
            text = (before and f"{before}\n\n") + tomlkit.dumps({"hosts": {name: entry}})
        _replace(path, text, {**entries, name: entry})


def remove_hosts(path: Path, names: list[str]) -> None:
    with _exclusive(path):
        document, entries = read_document(path), read_entries(path)
        for name in dict.fromkeys(names):
            if name not in entries:
                raise unknown_name("host", name, entries)
            table = document["hosts"][name]
            if isinstance(table, Table) and not table.is_super_table():
                # To tomlkit, the comments up to the next header are part of a table, and would go with it.
                for key in entries[name]:
                    table.remove(key)
                table.comment(_DOOMED)
            else:
                del document["hosts"][name]
            del entries[name]
        text = "\n".join(line for line in document.as_string().split("\n") if not line.endswith(_DOOMED))
        _replace(path, text.rstrip("\n") + "\n", entries)


@contextmanager
def _exclusive(path: Path) -> Iterator[None]:
    """Locks the folder, since the file itself is replaced."""
    try:
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems cannot
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(path: Path, text: str, expected: Mapping[str, Any]) -> None:
    written = None
    with suppress(tomllib.TOMLDecodeError):
        written = tomllib.loads(text).get("hosts", {})
    if written != expected:
        raise InputError(f"{path} is laid out in a way that cannot be changed safely. Edit it by hand.")
    real = path.resolve()
    with tempfile.TemporaryDirectory(dir=real.parent, prefix=".hosts-") as scratch:
        draft = Path(scratch, real.name)
        draft.write_text(text, encoding="utf-8")
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
