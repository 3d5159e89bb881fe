"""The cases that break tree compilers, for every method, against the trainer.

Compiling is what costs, so a model serves several cases, and is compiled once for a method.
"""

from functools import cache

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble, tree

import farm
from farm_generator import METHODS
from farm_generator.importers import import_forest
from tests.inputs.agreement import assert_agrees, assert_exact, classes_of, table

pytestmark = pytest.mark.parametrize("method", METHODS)

TINY = float(np.finfo(np.float32).smallest_subnormal)


@cache
def compiled(build, method):
    model, rows = build()
    return farm.compile(model, method=method, isa="avx2"), model, rows


def with_column(rows, feature, values):
    """Each row with each of the values."""
    changed = np.repeat(rows, len(values), axis=0)
    changed[:, feature] = np.tile(values, len(rows))
    return changed


@cache
def forest_with_gaps():
    x, score = table(missing=0.15)
    labels = np.array(["low", "mid", "high"])[np.digitize(score, [0.5, 1.5])]
    model = ensemble.RandomForestClassifier(6, max_depth=5, class_weight="balanced", random_state=0)
    return model.fit(x, labels), x


@cache
def forest_without_gaps():
    """Feature 0 is split at exactly 0, and the labels are 3 and 7."""
    x, score = table()
    x[:, 0] = np.sign(x[:, 0])
    labels = np.where(score + 2 * x[:, 0] > 0, 7, 3)
    return ensemble.RandomForestClassifier(6, max_depth=4, random_state=0).fit(x, labels), x


@cache
def shares_and_single_leaves():
    """Where x <= 0, three trees give class 1 the shares 0.6, 0.6 and 0; where x > 0 the classes tie."""
    x = np.repeat([[-1.0], [1.0]], 20, axis=0)
    y = np.r_[np.arange(20) < 12, np.arange(20) < 15].astype(int)
    model = ensemble.RandomForestClassifier(3, bootstrap=False, random_state=0).fit(x, y)
    model.estimators_[2].fit(x, y, sample_weight=1 - y)  # one leaf, all of class 0
    return model, x


@cache
def one_leaf():
    x, _ = table()
    return tree.DecisionTreeRegressor().fit(x, np.full(len(x), -2.5)), x


@cache
def only_nan_matters():
    x, _ = table(missing=0.3)
    return tree.DecisionTreeClassifier(random_state=0).fit(x, np.isnan(x[:, 2])), x


@cache
def stopped_poisson_xgboost():
    """Feature 1 holds denormals of both signs, and zero."""
    x, score = table(missing=0.1)
    steps = np.random.default_rng(2).integers(-2, 3, len(x))
    x[:, 1] = steps * TINY
    counts = 50_000 * np.exp(0.1 * score + 0.2 * steps)
    model = xgboost.XGBRegressor(
        objective="count:poisson", base_score=50_000, max_depth=3, learning_rate=0.9, early_stopping_rounds=2
    )
    return model.fit(x[:200], counts[:200], eval_set=[(x[200:], counts[200:])], verbose=False), x


@cache
def stopped_lightgbm():
    """Zero is missing, and feature 0 is categorical."""
    x, score = table(800)
    random = np.random.default_rng(3)
    x[random.random(x.shape) < 0.2] = 0
    x[:, 0] = random.choice([0, 1, 2, 5, 33, 70], len(x))
    labels = classes_of(score + 2 * np.isin(x[:, 0], [0, 5, 70]) + 2 * (x[:, 1] == 0), 3)
    model = lightgbm.LGBMClassifier(
        num_leaves=6, learning_rate=0.9, zero_as_missing=True, min_data_per_group=5, verbose=-1
    )
    model.fit(
        x[:500],
        labels[:500],
        categorical_feature=[0],
        eval_X=x[500:],
        eval_y=labels[500:],
        callbacks=[lightgbm.early_stopping(2, verbose=False)],
    )
    return model, x


@cache
def stopped_gradient_boosting():
    x, score = table()
    model = ensemble.GradientBoostingClassifier(
        loss="exponential", learning_rate=0.9, n_iter_no_change=2, random_state=0
    )
    return model.fit(x, score > 0), x


@cache
def histogram_boosting_of_close_doubles():
    """Feature 1 has thresholds that no float32 lies between."""
    x, score = table(missing=0.1)
    steps = np.random.default_rng(4).integers(4, size=len(x))
    x[:, 1] = 1 + steps * 1e-12
    model = ensemble.HistGradientBoostingRegressor(max_iter=8, max_depth=4)
    return model.fit(x, score + 3 * (steps % 2)), x


@pytest.mark.parametrize(
    "build",
    [
        forest_with_gaps,
        forest_without_gaps,
        stopped_poisson_xgboost,
        stopped_lightgbm,
        stopped_gradient_boosting,
        histogram_boosting_of_close_doubles,
    ],
)
def test_rows_on_every_threshold_and_one_float_to_either_side(build, method):
    assert_exact(*compiled(build, method))


def test_a_double_just_under_an_xgboost_threshold_is_rounded_first(method):
    fast, model, rows = compiled(stopped_poisson_xgboost, method)
    splits = model.get_booster()[: model.best_iteration + 1].trees_to_dataframe()
    thresholds = splits.Split[splits.Feature == "f0"].to_numpy(np.float32)
    just_under = with_column(rows[:40], 0, np.nextafter(thresholds.astype(np.float64), -np.inf))
    a_float_under = with_column(rows[:40], 0, np.nextafter(thresholds, np.float32(-np.inf)))
    assert (model.predict(just_under) != model.predict(a_float_under)).any()
    assert_agrees(fast, model, just_under)


@pytest.mark.parametrize(("build", "feature"), [(forest_without_gaps, 0), (stopped_poisson_xgboost, 1)])
def test_negative_zero_denormals_and_negative_thresholds(build, feature, method):
    fast, model, rows = compiled(build, method)
    thresholds = np.concatenate([one.threshold[one.feature == feature] for one in import_forest(model).trees])
    assert (np.abs(thresholds) <= 2 * TINY).any()
    small = [-0.0, 0.0, *(TINY * np.arange(-3, 4))]
    assert_agrees(fast, model, with_column(rows[:40], feature, small).astype(np.float32))
    assert_agrees(fast, model, -np.abs(rows))


@pytest.mark.parametrize("build", [forest_with_gaps, forest_without_gaps])
def test_nan_takes_the_side_of_each_node(build, method):
    fast, model, _ = compiled(build, method)
    assert_agrees(fast, model, table(missing=0.4, seed=9)[0])


def test_a_label_that_depends_only_on_nan(method):
    fast, model, rows = compiled(only_nan_matters, method)
    assert np.isposinf(model.tree_.threshold[0])
    np.testing.assert_array_equal(fast.predict(rows), np.isnan(rows[:, 2]))
    assert_agrees(fast, model, with_column(rows[:1], 2, [np.finfo(np.float32).max, -1e38, np.nan]))


def test_lightgbm_zero_as_missing_and_odd_categories(method):
    fast, model, rows = compiled(stopped_lightgbm, method)
    assert {type(column).__name__ for column in import_forest(model).derived} == {
        "ZeroAsMissing",
        "InCategories",
    }
    near_zero = [0.0, -0.0, 1e-35, -1e-35, 1.1e-35, -1.1e-35, np.nan]
    assert_agrees(fast, model, with_column(rows[:40], 1, near_zero))
    unseen = [np.nan, 3, 71, 1e6, 1e20, -1, -0.5, 5.5, np.inf, -np.inf]
    assert_agrees(fast, model, with_column(rows[:40], 0, unseen))


def test_shares_are_averaged_not_voted_and_the_first_of_equals_wins(method):
    fast, model, _ = compiled(shares_and_single_leaves, method)
    rows = np.array([[-1.0], [1.0]])
    assert [member.predict_proba(rows)[0, 1] for member in model.estimators_] == [0.6, 0.6, 0]
    assert model.predict_proba(rows)[1].tolist() == [0.5, 0.5]
    assert fast.predict(rows).tolist() == [0, 0]
    assert_agrees(fast, model, rows)


@pytest.mark.parametrize(
    ("build", "labels"), [(forest_without_gaps, {3, 7}), (forest_with_gaps, {"low", "mid", "high"})]
)
def test_the_real_labels_come_back(build, labels, method):
    fast, model, rows = compiled(build, method)
    assert set(fast.predict(rows).tolist()) == labels
    assert_agrees(fast, model, rows)


def test_a_tree_that_is_one_leaf(method):
    fast, model, rows = compiled(one_leaf, method)
    assert model.tree_.node_count == 1
    assert set(fast.predict(rows).tolist()) == {-2.5}


def test_early_stopping_leaves_out_the_trees_that_the_trainer_does(method):
    fast, model, rows = compiled(stopped_poisson_xgboost, method)
    assert not np.allclose(model.predict(rows), model.get_booster().inplace_predict(rows))
    assert_agrees(fast, model, rows)
    for build, rounds in (
        (stopped_lightgbm, "best_iteration_"),
        (stopped_gradient_boosting, "n_estimators_"),
    ):
        fast, model, rows = compiled(build, method)
        assert 0 < getattr(model, rounds) < model.n_estimators
        assert_agrees(fast, model, rows)


def test_a_large_poisson_base_score_goes_through_the_link(method):
    fast, model, rows = compiled(stopped_poisson_xgboost, method)
    assert 25_000 < np.median(fast.predict(rows)) < 100_000
    assert_agrees(fast, model, rows)


def test_linear_leaves_and_several_targets_are_refused_by_name(method):
    x, score = table(100)
    linear = lightgbm.LGBMRegressor(n_estimators=2, linear_tree=True, verbose=-1).fit(x, score)
    with pytest.raises(farm.UnsupportedModel, match="Linear leaves"):
        farm.compile(linear, method=method)
    for model in (tree.DecisionTreeRegressor(max_depth=2), xgboost.XGBRegressor(n_estimators=1)):
        with pytest.raises(farm.UnsupportedModel, match="several targets"):
            farm.compile(model.fit(x, np.column_stack([score, -score])), method=method)
