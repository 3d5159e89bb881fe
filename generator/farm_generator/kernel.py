"""What a method is asked for, and what comes back."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

PACKS = ("split", "full", "none")


@dataclass(frozen=True)
class Options:
    """A method and its settings. `Method.options` fills in defaults, and None where one has no effect."""

    method: str
    registers: int | None = None  # as requested
    pack: str | None = None
    isa: str | None = None  # the most that the kernel may use; it picks among these when it runs


@dataclass(frozen=True)
class Kernel:
    """The sources of one C library.

    To build it, compile each unit inside the folder with `$CC $CFLAGS -c`, and link with `-lm`.
    """

    files: Mapping[str, bytes]
    units: Mapping[str, tuple[str, ...]]  # each .c or .S file, with every file that compiling it reads
    registers: int | None = None  # the requested count, clamped to what the target leaves free

    @cached_property
    def file_digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}

    @cached_property
    def unit_digests(self) -> dict[str, str]:
        """Equal for units that compile to the same object. A forest's kernels share many."""
        return {unit: self._digest_of(reads) for unit, reads in self.units.items()}

    @cached_property
    def digest(self) -> str:
        return self._digest_of(tuple(self.files))

    def _digest_of(self, names: tuple[str, ...]) -> str:
        listed = "".join(f"{name} {self.file_digests[name]}\n" for name in sorted(names))
        return hashlib.sha256(listed.encode()).hexdigest()
