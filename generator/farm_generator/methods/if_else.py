"""The second baseline: every node is a C `if`, with its likelier child next.

The code is flat, with gotos, because clang refuses deep nesting. Compilers slow down on long functions, so a
large subtree is cut off into a function of its own.
"""

import math
from collections.abc import Iterator

from farm_generator.kernel import Options
from farm_generator.layout import Layout, PlacedTree
from farm_generator.method import Method
from farm_generator.parts import add_engine, split_in_parts
from farm_generator.sources import Sources

PART_NODES = 8000
FUNCTION_NODES = 4000

_TREE_LOOP = """\
static __attribute__((noinline)) void add_tree_{number}(const float *x, size_t n, sum_t *sums) {{
    for (; n--; x += COLUMNS, sums += SUM_STRIDE) add_leaf(sums + {column}, tree_{number}_0(x));
}}
"""


def build(layout: Layout, options: Options, sources: Sources) -> None:
    for name, trees, following in split_in_parts(layout.trees, PART_NODES):
        lines = ['#include "call.h"\n']
        for placed in trees:
            lines += reversed(list(_leaf_finders(placed)))
            lines.append(_TREE_LOOP.format(number=placed.number, column=placed.tree.column))
        calls = [f"add_tree_{placed.number}" for placed in trees]
        if following:
            lines.append(f"HIDDEN part_t {following};\n")
            calls.append(following)
        lines.append(f"HIDDEN void {name}(const float *rows, size_t n, sum_t *sums) {{")
        lines += [f"    {call}(rows, n, sums);" for call in calls]
        sources.add(f"{name}.c", "\n".join(lines) + "\n}\n")
    add_engine(sources, takes_nan=True)


def _leaf_finders(placed: PlacedTree) -> Iterator[str]:
    """Functions that return a leaf's offset, callers first."""
    tree, roots = placed.tree, [0]
    for root in roots:
        storage = "static __attribute__((noinline))" if root else "INLINE"
        lines = [f"{storage} uint32_t tree_{placed.number}_{root}(const float *x) {{"]
        pending, room = [(root, "")], FUNCTION_NODES
        while pending:
            node, label = pending.pop()
            room -= 1
            if not tree.inner[node]:
                statement = f"return {placed.leaf_offsets[node]};"
            elif room < 0 and placed.sizes[node] > 64:
                roots.append(node)
                statement = f"return tree_{placed.number}_{node}(x);"
            else:
                left_next = placed.left_likelier[node]
                near, far = (tree.left[node], tree.right[node])[:: 1 if left_next else -1]
                pending += [(far, f"n{far}: "), (near, "")]
                statement = f"if ({_takes_side(placed, node, left=not left_next)}) goto n{far};"
            lines.append(f"    {label}{statement}")
        yield "\n".join(lines) + "\n}\n"


def _takes_side(placed: PlacedTree, node: int, *, left: bool) -> str:
    """A comparison is false for NaN, so the one that is written decides NaN's side at no cost."""
    tree = placed.tree
    threshold, nan_left = float(tree.threshold32[node]), bool(tree.nan_left[node])
    literal = f"{threshold:.9e}f" if math.isfinite(threshold) else "-" * (threshold < 0) + "INFINITY"
    comparison = f"x[{tree.feature[node]}] {'>' if nan_left else '<='} {literal}"
    return f"!({comparison})" if nan_left == left else comparison


METHOD = Method("if-else", "Baseline in C: every node is a branch", build)
