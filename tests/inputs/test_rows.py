"""Timing rows are distinct and branch like the real ones; edge rows catch any wrong threshold."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets, ensemble

from farm.workloads import timing_rows as timing
from farm.workloads.edge_rows import MAX_PROBED_NODES, edge_rows
from farm.workloads.leaves import leaves_reached
from farm.workloads.timing_rows import timing_rows
from farm_generator.importers import import_forest
from tests.inputs.agreement import table


def trained(x, y, trees, depth):
    x = np.random.default_rng(0).permutation(np.column_stack([x, y])).astype(np.float32)
    model = ensemble.RandomForestRegressor(trees, max_depth=depth, max_features="sqrt", random_state=0)
    held_out = len(x) // 4
    return model.fit(x[held_out:, :-1], x[held_out:, -1]), x[:held_out, :-1]


@pytest.mark.parametrize("load", [datasets.load_digits, datasets.load_breast_cancer, datasets.load_iris])
def test_extended_rows_are_distinct_and_keep_the_branch_probabilities(load):
    model, real = trained(*load(return_X_y=True), 25, 5)
    forest = import_forest(model)
    rows, notes = timing_rows(forest, real)
    assert len(np.unique(rows, axis=0)) == len(rows) >= 4096
    assert len(rows) * forest.decisions >= 1e6
    assert "extended" in notes[0]
    shares = [np.ravel(model.decision_path(some)[0].mean(axis=0)) for some in (real, rows)]
    standard_errors = np.sqrt(np.abs(shares[0] * (1 - shares[0])) / len(real))
    assert np.abs(shares[0] - shares[1]).mean() < standard_errors.mean()


def test_enough_real_rows_are_used_as_they_are():
    model, real = trained(*table(20_000), 30, 10)
    rows, notes = timing_rows(import_forest(model), real)
    np.testing.assert_array_equal(rows, real[:4096])
    assert notes == []
    assert len(timing_rows(import_forest(model), real, factor=2)[0]) == 8192


def test_a_tiny_tree_gets_many_rows_up_to_a_bound(monkeypatch):
    monkeypatch.setattr(timing, "MAX_BYTES", 2**20)
    model, real = trained(*table(), 1, 1)
    rows, notes = timing_rows(import_forest(model), real)
    assert 2**19 < rows.nbytes <= 2**20
    assert "1 MiB" in notes[-1]


def test_rows_that_cannot_differ_are_owned_up_to():
    model, real = trained(*table(), 25, 5)
    _, notes = timing_rows(import_forest(model), np.zeros_like(real))
    assert "only 1 distinct" in notes[-1]


@pytest.mark.parametrize("missing", [0, 0.2])
def test_edge_rows_notice_one_float_or_one_nan_side_at_any_node(missing):
    model, real = trained(*table(missing=missing), 2, 7)
    forest = import_forest(model)
    rows = edge_rows(forest, real)
    for member, tree in zip(model.estimators_, forest.trees, strict=True):
        right = member.apply(rows)
        np.testing.assert_array_equal(leaves_reached(forest, tree, rows), right)
        for node in np.flatnonzero(tree.inner):
            here = np.arange(len(tree)) == node
            faults = [replace(tree, nan_left=tree.nan_left ^ here)]
            for side in (-np.inf, np.inf) if np.isfinite(tree.threshold[node]) else ():
                moved = np.nextafter(tree.threshold32, np.float32(side))
                faults.append(replace(tree, threshold=np.where(here, moved, tree.threshold)))
            missed = [(leaves_reached(forest, fault, rows) == right).all() for fault in faults]
            assert not any(missed[1:]), node
            assert not missed[0] or not reached_by_nan(tree, node), node


def reached_by_nan(tree, node):
    """An ancestor that tests the same feature may send NaN away."""
    feature = tree.feature[node]
    while node:
        (parent,) = np.flatnonzero((tree.left == node) | (tree.right == node))
        if tree.feature[parent] == feature and tree.nan_left[parent] != (tree.left[parent] == node):
            return False
        node = parent
    return True


def test_edge_rows_are_bounded_for_a_large_forest():
    model, real = trained(*table(4000), 4, None)
    forest = import_forest(model)
    assert forest.nodes // 2 > 1.5 * MAX_PROBED_NODES
    assert len(edge_rows(forest, real)) < 4.1 * MAX_PROBED_NODES
