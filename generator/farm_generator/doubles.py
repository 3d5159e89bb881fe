"""What lets float32 kernels be exact for a trainer that compares doubles: see `stand_in` in columns.h."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import round_down
from farm_generator.layout import Layout
from farm_generator.sources import Tables

HASH_FACTOR = 0x9E3779B1  # 2^32 over the golden ratio
BITS_FOR_A_BOUND = 128


def plan_doubles(layout: Layout) -> tuple[Tables, dict[str, object]]:
    every_column = np.arange(layout.forest.columns)
    columns = np.concatenate([layout.splits("feature"), every_column])
    bounds = np.concatenate([layout.splits("threshold"), np.full(len(every_column), np.inf)])
    order = np.lexsort((bounds, columns))
    columns, bounds = columns[order], bounds[order]
    distinct = ~_repeats(columns, bounds)
    columns, bounds = columns[distinct], bounds[distinct]

    below = round_down(bounds)
    too_close = _repeats(columns, below)
    hash_bits = min((len(bounds) * BITS_FOR_A_BOUND).bit_length(), 27)
    tables: Tables = {
        "first_bound": np.searchsorted(columns, np.arange(len(every_column) + 1)).astype(np.uint32),
        "bounds": bounds,
        "stand_ins": np.where(too_close, np.float32(np.nan), below),
        "near_bounds": _near_bounds(below, hash_bits),
        "exact_thresholds": layout.beside_nodes("threshold"),
    }
    constants = {"HASH_FACTOR": f"{HASH_FACTOR}u", "HASH_BITS": hash_bits}
    return tables, {**constants, "HAS_CLOSE_THRESHOLDS": bool(too_close.any())}


def _repeats(columns: NDArray[np.int64], values: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.append(False, (columns[1:] == columns[:-1]) & (values[1:] == values[:-1]))


def _near_bounds(below: NDArray[np.float32], hash_bits: int) -> NDArray[np.uint8]:
    """Rounding to the nearest float can cross a threshold only if it ends on one of these."""
    near = np.zeros((1 << hash_bits) + 32, bool)
    with np.errstate(over="ignore"):
        above = np.nextafter(below, np.float32(np.inf))
    for floats in (below, above):
        for either_zero in (floats, np.where(floats == 0, -floats, floats)):
            near[(either_zero.view(np.uint32) * HASH_FACTOR >> (32 - hash_bits)) + 1] = True
    return np.packbits(near, bitorder="little")
