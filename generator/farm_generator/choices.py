"""Which of a hybrid's nodes are chosen between with conditional moves, as a profile-guided compiler would.

A choice compares at every node of a subtree. Branches compare along one path, but can be mispredicted.
"""

from collections.abc import Collection

from farm_generator.forest import Tree
from farm_generator.machine import KEPT_CURSORS

MOST_NODES = KEPT_CURSORS - 1  # in one choice

# Cycles.
MISPREDICTION = 20
BRANCH = 1
CHOSEN_NODE = 1.5


def worth_choosing(tree: Tree, in_code: Collection[int]) -> set[int]:
    """The nodes at which a choice over all that is in code below them is quicker than a branch."""
    chosen = set()

    def size_and_cost(node: int) -> tuple[int, float]:
        if node not in in_code:
            return 0, 0
        children = [int(tree.left[node]), int(tree.right[node])]
        sizes, costs = zip(*map(size_and_cost, children), strict=True)
        size = 1 + sum(sizes)
        branching = BRANCH * tree.visits[node] + MISPREDICTION * tree.visits[children].min() + sum(costs)
        choosing = CHOSEN_NODE * size * tree.visits[node]
        if size > MOST_NODES or choosing > branching:
            return size, branching
        chosen.add(node)
        return size, choosing

    size_and_cost(0)
    return chosen
