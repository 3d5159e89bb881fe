"""The steps of a tree walk, as operations that each instruction set spells in its own way.

A machine keeps the current row, its sums and one *cursor* in fixed registers. The cursor holds a node's
position, a node's address or a leaf's offset, as the walk goes on. The other registers can be *homes*.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from farm_generator.listing import Listing

UNROLLED_ADDS = 16
KEPT_CURSORS = 8


class Bank(Enum):
    GENERAL = auto()
    VECTOR = auto()
    MEMORY = auto()  # a stack slot, for the control that shows what registers are worth


@dataclass(frozen=True)
class Home:
    """64 bits that keep their value for many rows or nodes. The low half is a float."""

    bank: Bank
    name: str  # in memory, the slot's offset


@dataclass(frozen=True)
class Field:
    """A 16-bit number in the high half of a home."""

    home: Home
    shift: int


@dataclass(frozen=True)
class Kept:
    """An earlier value of the cursor, on the stack."""

    offset: int


Number = int | Field | Kept


class Condition(Enum):
    """On the last comparison, of 32-bit integers."""

    EQUAL = auto()
    LESS_EQUAL = auto()
    GREATER = auto()
    ABOVE_EQUAL = auto()  # unsigned
    BELOW = auto()

    @staticmethod
    def takes_side(threshold_bits: int, *, left: bool) -> "Condition":
        """Floats order as their bits do: signed against a threshold >= 0, else unsigned and reversed."""
        if threshold_bits >> 31:
            return Condition.ABOVE_EQUAL if left else Condition.BELOW
        return Condition.LESS_EQUAL if left else Condition.GREATER


@dataclass(frozen=True)
class Shape:
    """The sizes of a row, its sums and a leaf."""

    row_bytes: int
    sums_bytes: int
    leaf_values: int
    value_bytes: int


class Machine(ABC):
    GENERAL: ClassVar[tuple[str, ...]]  # free registers, those that need no saving first
    VECTOR: ClassVar[tuple[str, ...]]
    CALLEE_SAVED: ClassVar[frozenset[str]]
    BRANCH_REACH: ClassVar[int]  # nodes whose code a conditional branch can always skip
    JUMP_REACH: ClassVar[int]  # the same for a jump

    def __init__(self, listing: Listing, shape: Shape, homes: Sequence[Home]) -> None:
        self.listing, self.shape, self.homes = listing, shape, homes
        self.emit = listing.emit
        self.saved = [home.name for home in homes if home.name in self.CALLEE_SAVED]
        self.slot_bytes = 8 * (sum(home.bank is Bank.MEMORY for home in homes) + KEPT_CURSORS)

    @classmethod
    def allocate(cls, count: int, *, in_memory: bool) -> list[Home]:
        """As many homes as asked for and as the ABI leaves free, the fastest first."""
        registers = [Home(Bank.GENERAL, name) for name in cls.GENERAL]
        registers += [Home(Bank.VECTOR, name) for name in cls.VECTOR]
        if in_memory:
            return [Home(Bank.MEMORY, str(8 * slot)) for slot in range(len(registers[:count]))]
        return registers[:count]

    @contextmanager
    def each_row(self) -> Iterator[None]:
        """Repeat the code emitted inside for every row. There is at least one."""
        start = self.listing.new_label("row")
        self.rewind()
        self.listing.place(start)
        yield
        self.next_row(start)

    def add_leaf(self, first_sum: int) -> None:
        """Add the values of the leaf whose offset is in the cursor to the row's sums."""
        size = self.shape.value_bytes
        step = size if self.shape.leaf_values == 1 else 2 * size
        self.add_values(first_sum * size, step, self.shape.leaf_values * size // step)

    def keep_cursor(self, slot: int) -> Kept:
        kept = Kept(self.slot_bytes - 8 * (slot + 1))
        self.store_cursor(kept.offset)
        return kept

    @abstractmethod
    def enter(self) -> None:
        """Start a `part_t` function."""

    @abstractmethod
    def leave(self, following: str | None) -> None:
        """Return, or pass the same arguments on to the following function."""

    @abstractmethod
    def rewind(self) -> None: ...

    @abstractmethod
    def next_row(self, start: str) -> None: ...

    @abstractmethod
    def pin(self, home: Home, bits: int) -> None: ...

    @abstractmethod
    def load_feature(self, home: Home, column: int) -> None: ...

    @abstractmethod
    def compare(self, feature: Number | Home, threshold: int | Home) -> None:
        """Compare the bits of a row's column, or of a feature in a home, with those of a threshold."""

    @abstractmethod
    def compare_cursor(self, number: int) -> None: ...

    @abstractmethod
    def branch(self, condition: Condition, label: str, *, far: bool = False) -> None: ...

    @abstractmethod
    def jump(self, label: str) -> None: ...

    @abstractmethod
    def set_cursor(self, number: Number) -> None: ...

    @abstractmethod
    def store_cursor(self, stack_offset: int) -> None: ...

    @abstractmethod
    def choose_cursor(self, condition: Condition, if_so: Number, otherwise: Number) -> None:
        """Set the cursor to one of two numbers, without a branch."""

    @abstractmethod
    def walk_table(self, root: int, held_features: Sequence[tuple[int, Home]] = ()) -> None:
        """From the position after `root` that is in the cursor to a leaf, whose offset ends up there.

        The first step is taken even at a leaf, where it changes nothing: a test would be mispredicted.
        Each node's column is looked for among the held features, by a chain of comparisons.
        """

    @abstractmethod
    def add_values(self, sums_offset: int, step: int, count: int) -> None:
        """Add `count` pieces of a leaf, each one value or two in `step` bytes."""
