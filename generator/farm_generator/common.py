"""The files that every kernel of a forest has: its constants, leaves, node table and input rules."""

from string import Template

import numpy as np

from farm_generator.doubles import plan_doubles
from farm_generator.forest import Forest, InCategories, LabelRule, Link, UnsupportedModel
from farm_generator.layout import Layout
from farm_generator.sources import RUNTIME, Sources, Tables, defines
from farm_generator.target import Target

C_TYPES = {"float32": "float", "float64": "double"}
MAX_CATEGORY_BITS = 1 << 31
LEAST_CATEGORY_BITS = 256  # so that the test for a code past the end is predictable

# `struct derived` in columns.h.
_DERIVED = np.dtype("f8, f8, u4, u4, u4, u4")


def common_sources(layout: Layout, target: Target) -> Sources:
    forest, sources = layout.forest, Sources(target)
    double_tables, double_constants = plan_doubles(layout) if forest.row_type == "float64" else ({}, {})
    tables = {
        "base": np.pad(forest.base, (0, layout.sum_stride - forest.sums)).astype(layout.sum_type),
        "leaves": layout.leaves,
        "nodes": layout.nodes,
        "nan_left": layout.beside_nodes("nan_left"),
        "roots": np.array([placed.root for placed in layout.trees], np.uint32),
        "first_sum": np.array([tree.column for tree in forest.trees], np.uint32),
        **_derived_tables(forest),
        **double_tables,
    }
    header = Template(RUNTIME["forest.h"].decode())
    sources.add("forest.h", header.substitute(features=forest.features, outputs=forest.outputs))
    sources.add("model.h", _model_header(layout) + defines(double_constants))
    sources.add_tables("model", tables)
    sources.add("walk.c")
    return sources


def _model_header(layout: Layout) -> str:
    forest = layout.forest
    constants = {
        "TREES": len(forest.trees),
        "COLUMNS": forest.columns,
        "SUMS": forest.sums,
        "SUM_STRIDE": layout.sum_stride,
        "WIDTH": layout.width,
        "DIVISOR": repr(float(forest.divisor)),
        "SCALE": repr(float(forest.scale)),
        "LINK": forest.link.name,
        "LABEL_RULE": "NO_LABELS" if forest.classes is None else forest.label_rule.name,
        "COMPARES_DOUBLES": forest.row_type == "float64",
        "ACCEPTS_NAN": bool(forest.accepts_nan),
        "ACCEPTS_INFINITY": bool(forest.accepts_infinity),
    }
    return (
        f"typedef {C_TYPES[forest.sum_type]} sum_t;\n"
        f"enum {{ {', '.join(Link.__members__)} }};\n"
        f"enum {{ {', '.join(LabelRule.__members__)}, NO_LABELS }};\n{defines(constants)}"
    )


def _derived_tables(forest: Forest) -> Tables:
    records: list[tuple[float, ...]] = []
    members, first_bit = [], 0
    for column in forest.derived:
        if isinstance(column, InCategories):
            bits = max(max(column.categories, default=0) + 1, LEAST_CATEGORY_BITS)
            if first_bit + bits > MAX_CATEGORY_BITS:
                raise UnsupportedModel("The model's category codes are too large: number them from 0.")
            records.append((column.invalid_up_to, 0, column.feature, first_bit, bits, column.whole_only))
            members += [first_bit + category for category in column.categories]
            first_bit += bits
        else:
            records.append((column.tolerance, column.centre, column.feature, 0, 0, 0))
    bit_set, set_bits = np.zeros(first_bit // 8 + 1, np.uint8), np.array(members, np.int64)
    np.bitwise_or.at(bit_set, set_bits // 8, (1 << set_bits % 8).astype(np.uint8))
    return {"derived": np.array(records, _DERIVED), "categories": bit_set}
