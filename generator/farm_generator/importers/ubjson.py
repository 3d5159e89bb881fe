"""The part of UBJSON that XGBoost writes. Typed arrays become NumPy arrays, without a step for each item."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import UnsupportedModel

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode(data: bytes | bytearray) -> Any:
    return _Reader(data).value()


class _Reader:
    def __init__(self, data: bytes | bytearray) -> None:
        self.data = memoryview(data)
        self.position = 0

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.data) - self.position:
            raise UnsupportedModel("The XGBoost model is truncated.")
        self.position += size
        return self.data[self.position - size : self.position]

    def marker(self) -> bytes:
        return bytes(self.take(1))

    def skips(self, marker: bytes) -> bool:
        found = self.data[self.position : self.position + 1] == marker
        self.position += found
        return found

    def numbers(self, marker: bytes, count: int) -> NDArray[Any]:
        if marker not in _NUMBERS:
            raise UnsupportedModel(f"The XGBoost model is damaged near byte {self.position:,}.")
        dtype = np.dtype(_NUMBERS[marker])
        return np.frombuffer(self.take(count * dtype.itemsize), dtype)

    def length(self) -> int:
        return int(self.numbers(self.marker(), 1)[0])

    def text(self) -> str:
        return str(self.take(self.length()), "utf-8")

    def value(self) -> Any:
        marker = self.marker()
        if marker == b"{":
            members = {}
            while not self.skips(b"}"):
                key = self.text()
                members[key] = self.value()
            return members
        if marker == b"[":
            return self.array()
        if marker == b"S":
            return self.text()
        return _CONSTANTS[marker] if marker in _CONSTANTS else self.numbers(marker, 1).item()

    def array(self) -> Any:
        item_type = self.marker() if self.skips(b"$") else None
        if not self.skips(b"#"):
            raise UnsupportedModel(
                f"The XGBoost model has an array without a length at byte {self.position:,}."
            )
        count = self.length()
        return self.numbers(item_type, count) if item_type else [self.value() for _ in range(count)]
