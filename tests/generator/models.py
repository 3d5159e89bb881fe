"""Seeded models, and rows that sit on their edges."""

from functools import cache

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from xgboost import XGBClassifier

TINY = np.finfo(np.float32).smallest_subnormal
HUGE = np.finfo(np.float32).max / 1e6  # scikit-learn adds the rows up to look for infinity


def edge_rows(model, rows, seed=0, count=1100):
    """Real rows; then rows with values on a threshold or next to one; then also NaN of both signs."""
    random = np.random.default_rng(seed)
    edges = rows[random.integers(len(rows), size=count)].astype(np.float32)
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    for row in edges[count // 4 :]:
        tree, node = trees[random.integers(len(trees))], 0
        while (feature := tree.feature[node]) >= 0:
            threshold = np.float32(np.clip(tree.threshold[node], -HUGE, HUGE))
            if random.random() < 0.3:
                row[feature] = np.nextafter(threshold, threshold + random.choice([-HUGE, 0, HUGE]))
            node = (tree.children_left if row[feature] <= threshold else tree.children_right)[node]
        row[random.integers(len(row))] = random.choice([0.0, -0.0, TINY, -TINY, HUGE, -HUGE, row[0]])
    last = edges[-count // 4 :]
    missing = random.random(last.shape) < min(0.15, 2 / rows.shape[1])
    last[missing] = random.choice([np.nan, -np.nan], missing.sum())
    edges[: -count // 4] = np.nan_to_num(edges[: -count // 4])
    return edges


@cache
def random_case(seed):
    """Columns of every kind that the kernels treat apart: flags, small counts, and reals of either sign."""
    random = np.random.default_rng(seed)
    features, classes, trees, depth = [(13, 3, 7, 5), (3, 2, 4, None), (22, 37, 3, 10)][seed % 3]
    rows = random.normal(size=(2500, features)) * 10.0 ** random.integers(-3, 4, features)
    rows[:, 1::3] = np.sign(rows[:, 1::3])
    rows[:, 2::4] = random.integers(-4, 9, rows[:, 2::4].shape)
    rows[:, 4:12] = rows[:, 4:12] > 0
    signal = np.tanh(rows / rows.std(axis=0)) @ random.normal(size=features) + random.normal(size=len(rows))
    rows[random.random(rows.shape) < 0.1 * (seed % 2)] = np.nan
    kind = ExtraTreesClassifier if seed % 3 == 2 else RandomForestClassifier
    model = kind(trees, max_depth=depth, random_state=seed)
    model.fit(rows, signal.argsort().argsort() * classes // len(rows))
    return model, edge_rows(model, rows, seed)


# Each with the constants that show which form of runtime/small_trees.h it gets.
SMALL_TREES = {
    "paths, shuffled floats": (
        XGBClassifier(n_estimators=11, max_depth=4),
        ["BY_NUMBER 0", "SHUFFLED_FROM 12"],
    ),
    "numbers, shuffled floats": (
        XGBClassifier(n_estimators=11, max_depth=0, max_leaves=27, grow_policy="lossguide"),
        ["BY_NUMBER 1", "SHUFFLED_FROM 16"],
    ),
    "numbers, shuffled doubles": (
        LGBMClassifier(n_estimators=11, num_leaves=16, verbose=-1),
        ["BY_NUMBER 1", "SHUFFLED_FROM 32"],
    ),
    "paths, two shuffled sums": (
        RandomForestClassifier(11, max_depth=4, random_state=0),
        ["SHUFFLED_FROM 64"],
    ),
    "numbers, fetched, masks in two pieces": (
        ExtraTreesClassifier(23, max_leaf_nodes=256, max_features=5, random_state=0),
        ["BY_NUMBER 1", "CODES 256", "HAS_TWO_PIECES 1"],
    ),
}


@cache
def small_trees(name):
    random = np.random.default_rng(0)
    rows = random.normal(size=(4100, 8)).astype(np.float32)
    rows[:, 3:] = rows[:, 3:] > 0
    signal = np.exp(rows[:, 0]) + rows @ random.normal(size=8) / 4 + random.normal(size=len(rows)) / 2
    rows[random.random(rows.shape) < 0.02 * (np.arange(len(rows)) > 3800)[:, None]] = np.nan
    model = SMALL_TREES[name][0]
    classes = 2 if isinstance(model, RandomForestClassifier) else 3
    return model.fit(rows, signal.argsort().argsort() * classes // len(rows)), rows[-1100:]


@cache
def giant():
    """One tree of 160,000 nodes: subtrees of over 1 MiB of code, and over 65,535 thresholds on a feature."""
    random = np.random.default_rng(0)
    rows = random.permutation(80_000).reshape(-1, 1) - 40_000.0
    model = ExtraTreeRegressor(random_state=0).fit(rows, random.normal(size=len(rows)))
    assert model.tree_.node_count > 2 * 65_536
    return model, edge_rows(model, rows)


@cache
def chain():
    """Alternating targets make the trainer peel off one row at each level."""
    rows = np.arange(2001.0).reshape(-1, 1)
    model = DecisionTreeRegressor(random_state=0).fit(rows, np.arange(2001) % 2 + 1)
    assert model.get_depth() == 2000
    return model, np.concatenate([rows, edge_rows(model, rows, count=100)])


@cache
def wide():
    """More features than an AArch64 load reaches, and a tree that is one leaf."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(60, 5000))
    model = ExtraTreesRegressor(4, max_features=1, random_state=0).fit(rows, random.normal(size=60))
    model.estimators_[1] = ExtraTreeRegressor().fit(rows, np.full(60, 2.5))
    return model, edge_rows(model, rows, count=130)
