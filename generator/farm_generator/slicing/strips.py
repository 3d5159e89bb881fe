"""How the rows are read: in strips of four neighbouring columns, and only where a node tests one."""

import numpy as np
from numpy.typing import NDArray

from farm_generator.sources import Tables

STRIP_COLUMNS = 4
PANEL_STRIPS = 8

# `struct flag_strip` in flags.h.
_FLAG_STRIP = np.dtype(
    [("thresholds", "<f4", STRIP_COLUMNS), ("column", "<u4"), ("masks", "<u4", STRIP_COLUMNS)]
)


def plan_strips(
    row_columns: int,
    columns: NDArray[np.int64],
    counts: NDArray[np.int64],
    thresholds: NDArray[np.float32],
    masks: NDArray[np.int64],
) -> tuple[Tables, NDArray[np.int64]]:
    """Takes each feature's column, its count of thresholds, and the first of them with its mask.

    Returns the tables, and each feature's column within its panel: -1 if it is in a flag strip.
    """
    # The last strip is moved back, to end with the row.
    starts = np.minimum(columns // STRIP_COLUMNS * STRIP_COLUMNS, max(row_columns - STRIP_COLUMNS, 0))
    strips, lanes = np.unique(starts[counts > 1]), columns - starts
    is_flag = ~np.isin(starts, strips)

    flag_starts, flag_strip_of = np.unique(starts[is_flag], return_inverse=True)
    flag_strips = np.zeros(len(flag_starts), _FLAG_STRIP)
    flag_strips["column"] = flag_starts
    flag_strips["thresholds"][flag_strip_of, lanes[is_flag]] = thresholds[is_flag]
    flag_strips["masks"][flag_strip_of, lanes[is_flag]] = masks[is_flag]

    strip_of = np.searchsorted(strips, starts)
    features_in_panel = np.bincount(strip_of // PANEL_STRIPS)
    strips_in_panel = np.bincount(np.arange(len(strips)) // PANEL_STRIPS, minlength=len(features_in_panel))
    tables: Tables = {
        "strips": strips.astype(np.uint32),
        "flag_strips": flag_strips,
        "panels": np.column_stack([strips_in_panel, features_in_panel]).astype(np.uint32),
    }
    return tables, np.where(is_flag, -1, strip_of % PANEL_STRIPS * STRIP_COLUMNS + lanes)
