"""Floats as integers that order the same way."""

import numpy as np
from numpy.typing import NDArray

INFINITY_KEY = 0xFF000001
_BELOW_MINUS_INFINITY = 0x007FFFFF  # the negative NaNs, which wrap around to the top


def keys_of(values: NDArray[np.float32]) -> NDArray[np.uint32]:
    """`KEY_OF` in lanes.h."""
    bits = values.view(np.uint32)
    return ((bits ^ (-(bits >> 31) | 0x80000000)) - _BELOW_MINUS_INFINITY).astype(np.uint32)


def signed_bytes(keys: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Each key as `as_keys` in ranks.h has it: four bytes, the lowest first, to be compared as signed."""
    return ((keys + _BELOW_MINUS_INFINITY) ^ 0x80808080).astype("<u4").view(np.uint8).reshape(*keys.shape, 4)
