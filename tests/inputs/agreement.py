"""Holding a compiled model to its trainer, on rows that look for trouble."""

import numpy as np

from farm.workloads.edge_rows import edge_rows
from farm.workloads.tolerance import tolerances
from farm_generator.importers import import_forest


def table(rows=400, features=5, missing=0.0, seed=0):
    """Rows on both sides of 0, and a score that depends on each feature."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features))
    score = np.sin(2 * x).sum(axis=1) + x[:, 0] * x[:, -1] + random.normal(scale=0.3, size=rows)
    x[random.random(x.shape) < missing] = np.nan
    return x, score


def classes_of(score, count):
    return np.searchsorted(np.quantile(score, np.linspace(0, 1, count + 1)[1:-1]), score)


def hard_rows(forest, real):
    """Float64 rows: real ones, the edge rows, and the doubles on and beside every threshold."""
    edges = edge_rows(forest, real.astype(np.float32)).astype(np.float64)
    random = np.random.default_rng(1)
    sources = np.array([*range(forest.features), *(column.feature for column in forest.derived)])
    parts = [real, edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
    for tree in forest.trees:
        tests = tree.inner & (np.abs(tree.threshold) < 1e30)
        features, on = np.tile(sources[tree.feature[tests]], 4), np.tile(tree.threshold[tests], 4)
        for values in (on, np.nextafter(on, np.inf), np.nextafter(on, -np.inf)):
            rows = real[random.integers(len(real), size=len(on))]
            rows[np.arange(len(on)), features] = values
            parts.append(rows)
    rows = np.concatenate(parts)
    return rows[~(np.abs(rows) >= np.finfo(np.float32).max).any(axis=1)]


def assert_agrees(fast, estimator, rows):
    if hasattr(estimator, "predict_proba"):
        np.testing.assert_array_equal(fast.predict(rows), estimator.predict(rows))
        np.testing.assert_allclose(fast.predict_proba(rows), estimator.predict_proba(rows), rtol=0, atol=1e-5)
        return
    expected = estimator.predict(rows)
    allowed = 1e-5 * np.abs(expected)
    if isinstance(rows, np.ndarray):
        allowed = tolerances(import_forest(estimator), rows, expected[:, None])
    np.testing.assert_array_less(np.abs(fast.predict(rows) - expected), allowed)


def assert_exact(fast, estimator, real):
    rows = hard_rows(import_forest(estimator), real)
    assert_agrees(fast, estimator, rows)
    assert_agrees(fast, estimator, rows.astype(np.float32))
