"""Files that wait in the controller's cache to be shipped. Memory holds only their names."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from farm.cache import cache_root, cached_folder
from farm_generator import Kernel


def keep_file(content: bytes) -> str:
    """Returns the digest that the file is known by, here and on hosts."""
    digest = hashlib.sha256(content).hexdigest()
    cached_folder("files", digest, lambda draft: (draft / "content").write_bytes(content))
    return digest


def kept_path(digest: str) -> Path:
    return cache_root() / "files" / digest / "content"


@dataclass(frozen=True)
class Unit:
    name: str
    digest: str
    reads: dict[str, str]  # the digest of each file that compiling it reads, by name


@dataclass(frozen=True)
class Sources(Mapping[str, bytes]):
    """A kernel whose files are in the cache. As a mapping, it reads them by name."""

    digest: str
    units: tuple[Unit, ...]
    files: dict[str, str]  # digests by name
    registers: int | None

    @classmethod
    def keep(cls, kernel: Kernel) -> Self:
        files = {name: keep_file(content) for name, content in kernel.files.items()}
        units = tuple(
            Unit(name, kernel.unit_digests[name], {read: files[read] for read in reads})
            for name, reads in kernel.units.items()
        )
        return cls(kernel.digest, units, files, kernel.registers)

    def __getitem__(self, name: str) -> bytes:
        return kept_path(self.files[name]).read_bytes()

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)
