"""Every kind of model that the trainers make is exact, or refused by name."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, pipeline, tree
from xgboost import XGBClassifier, XGBRegressor

import farm
from farm.errors import InputError
from farm.models.oracle import answers
from farm_generator.importers import import_forest
from tests.inputs.agreement import assert_agrees, assert_exact, classes_of, hard_rows, table

X, SCORE = table(missing=0.1)
TARGETS = {
    "value": SCORE,
    "positive": np.exp(SCORE / 2),
    "share": 1 / (1 + np.exp(-SCORE)),
    "one": np.zeros(len(X), int),
    "two": classes_of(SCORE, 2),
    "four": classes_of(SCORE, 4),
}
XGB = {"n_estimators": 5, "max_depth": 3, "random_state": 0}
LGBM = {"n_estimators": 5, "num_leaves": 6, "verbose": -1, "n_jobs": 1}
BAGGING = {"subsample": 0.7, "subsample_freq": 1}

MODELS = {
    "tree of one class": (tree.DecisionTreeClassifier(), "one"),
    "extra tree": (tree.ExtraTreeRegressor(max_depth=5, random_state=0), "value"),
    "extra trees": (ensemble.ExtraTreesClassifier(4, max_depth=5, random_state=0), "four"),
    "forest": (ensemble.RandomForestRegressor(4, max_depth=5, random_state=0), "value"),
    "boosting two": (ensemble.GradientBoostingClassifier(n_estimators=5), "two"),
    "boosting four": (ensemble.GradientBoostingClassifier(n_estimators=3, init="zero"), "four"),
    "boosting huber": (ensemble.GradientBoostingRegressor(n_estimators=5, loss="huber"), "value"),
    "histogram two": (ensemble.HistGradientBoostingClassifier(max_iter=4), "two"),
    "histogram four": (ensemble.HistGradientBoostingClassifier(max_iter=2), "four"),
    "histogram gamma": (ensemble.HistGradientBoostingRegressor(max_iter=4, loss="gamma"), "positive"),
    "xgboost two": (XGBClassifier(**XGB), "two"),
    "xgboost four": (XGBClassifier(**XGB), "four"),
    "xgboost softmax": (XGBClassifier(**XGB, objective="multi:softmax"), "four"),
    "xgboost hinge": (XGBClassifier(**XGB, objective="binary:hinge"), "two"),
    "xgboost logitraw": (XGBClassifier(**XGB, objective="binary:logitraw"), "two"),
    "xgboost dart": (XGBClassifier(**XGB, booster="dart", rate_drop=0.5), "four"),
    "xgboost forest": (xgboost.XGBRFClassifier(**XGB), "four"),
    "xgboost logistic": (XGBRegressor(**XGB, objective="reg:logistic"), "share"),
    "xgboost tweedie": (XGBRegressor(**XGB, objective="reg:tweedie"), "positive"),
    "xgboost cox": (XGBRegressor(**XGB, objective="survival:cox"), "positive"),
    "xgboost quantile": (XGBRegressor(**XGB, objective="reg:quantileerror", quantile_alpha=0.8), "value"),
    "lightgbm two": (LGBMClassifier(**LGBM, sigmoid=0.7), "two"),
    "lightgbm ova": (LGBMClassifier(**LGBM, objective="multiclassova", sigmoid=1.5), "four"),
    "lightgbm rf": (LGBMClassifier(**LGBM, **BAGGING, boosting_type="rf"), "four"),
    "lightgbm dart": (LGBMRegressor(**LGBM, boosting_type="dart", drop_rate=0.5, skip_drop=0), "value"),
    "lightgbm no missing": (LGBMRegressor(**LGBM, use_missing=False), "value"),
    "lightgbm sqrt": (LGBMRegressor(**LGBM, reg_sqrt=True), "value"),
    "lightgbm tweedie": (LGBMRegressor(**LGBM, objective="tweedie"), "positive"),
    "lightgbm entropy": (LGBMRegressor(**LGBM, objective="cross_entropy"), "share"),
    "lightgbm lambda": (LGBMRegressor(**LGBM, objective="cross_entropy_lambda"), "share"),
    "lightgbm stump": (LGBMRegressor(**LGBM, min_child_samples=1000), "value"),
}


def native(model):
    return farm.compile(model, method="native")


@pytest.mark.parametrize("name", MODELS)
def test_is_exact(name):
    model, target = MODELS[name]
    rows = np.nan_to_num(X) if name.startswith("boosting") else X
    model.fit(rows, TARGETS[target])
    assert_exact(native(model), model, rows)


@pytest.mark.parametrize("missing", [0.0, -999.0])
def test_xgboost_takes_its_missing_value_for_nan(missing):
    rows = np.nan_to_num(X, nan=missing)
    model = XGBRegressor(**XGB, missing=missing).fit(rows, SCORE + 3 * np.isnan(X[:, 0]))
    assert_exact(native(model), model, rows)


def test_nodes_that_xgboost_pruned_are_left_out():
    model = XGBRegressor(n_estimators=3, tree_method="exact", gamma=8).fit(X, SCORE)
    trees = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    assert import_forest(model).nodes < sum(len(one["parents"]) for one in trees)
    assert_exact(native(model), model, X)


@pytest.mark.parametrize("model", [LGBMRegressor(**LGBM), ensemble.HistGradientBoostingRegressor(max_iter=3)])
def test_large_integers_are_rounded_as_the_trainer_rounds_them(model):
    rows = 2**30 + np.random.default_rng(0).integers(999, size=(400, 2))
    model.fit(rows.astype(float), rows[:, 0] % 1000)
    np.testing.assert_allclose(native(model).predict(rows), model.predict(rows), rtol=1e-5)


def test_lightgbm_reads_tiny_values_as_zero():
    rows = np.sign(np.nan_to_num(X))
    model = LGBMRegressor(**LGBM).fit(rows, SCORE + 5 * rows[:, 0])
    assert any(0 < abs(value) < 1e-34 for one in import_forest(model).trees for value in one.threshold)
    assert_exact(native(model), model, rows)


@pytest.mark.parametrize("name", ["histogram gamma", "lightgbm dart", "xgboost tweedie"])
def test_infinity_goes_where_the_trainer_sends_it(name):
    model, target = MODELS[name]
    model.fit(X, TARGETS[target] + 4 * np.isnan(X[:, 0]))
    assert_agrees(native(model), model, np.where(np.abs(X) > 0.7, X * np.inf, X))


@pytest.mark.parametrize(
    ("trainer", "settings", "target"),
    [
        (xgboost, {"objective": "binary:logistic"}, "two"),
        (xgboost, {"objective": "multi:softmax", "num_class": 4}, "four"),
        (xgboost, {"objective": "rank:pairwise"}, "four"),
        (lightgbm, {"objective": "multiclass", "num_class": 4, "verbose": -1}, "four"),
    ],
)
def test_a_bare_booster(trainer, settings, target):
    data = (xgboost.DMatrix if trainer is xgboost else lightgbm.Dataset)(X, TARGETS[target])
    booster = trainer.train(settings | {"max_depth": 3}, data, 3)
    forest, fast = import_forest(booster), native(booster)
    rows = hard_rows(forest, X)
    scores, labels = answers(booster, forest, rows)
    if labels is None:
        np.testing.assert_allclose(fast.predict(rows), scores[:, 0], rtol=1e-6)
    else:
        np.testing.assert_array_equal(fast.predict(rows), labels)
        np.testing.assert_allclose(fast.predict_proba(rows), scores, atol=1e-5)


def with_categories(labels):
    codes = np.random.default_rng(5).integers(-1, len(labels), len(X))
    frame = pd.DataFrame(
        {"the size": X[:, 0], "kind": pd.Categorical.from_codes(codes, labels), "age": X[:, 1]}
    )
    return frame, SCORE + 4 * (codes % 3)


CATEGORICAL = {
    "histogram": lambda: ensemble.HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=5),
    "xgboost": lambda: XGBRegressor(**XGB, enable_categorical=True, max_cat_to_onehot=1),
    "lightgbm": lambda: LGBMRegressor(**LGBM, min_data_per_group=5),
}


@pytest.mark.parametrize(
    "labels", [["x", "bb", "c c", "d", "e", "a"], [40, 2, 7, 300, 0, 11]], ids=["text", "numbers"]
)
@pytest.mark.parametrize("trainer", CATEGORICAL)
def test_pandas_categoricals_are_matched_by_label(trainer, labels):
    frame, target = with_categories(labels)
    model = CATEGORICAL[trainer]().fit(frame, target)
    forest, fast = import_forest(model), native(model)
    assert forest.derived
    assert_agrees(fast, model, frame)
    reordered = frame.assign(kind=frame.kind.cat.reorder_categories(sorted(labels)))
    assert_agrees(fast, model, reordered)
    np.testing.assert_array_equal(fast.predict(frame.iloc[:, ::-1]), fast.predict(frame))
    codes = np.column_stack(
        [X[:, 0], np.resize([*range(8), 40, 300, 2.5, -0.5, -1, np.nan], len(X)), X[:, 1]]
    )
    np.testing.assert_allclose(fast.predict(codes), answers(model, forest, codes)[0][:, 0], rtol=1e-6)


def test_a_frame_with_other_columns_is_refused():
    frame, target = with_categories(["a", "b"])
    fast = native(CATEGORICAL["histogram"]().fit(frame, target))
    with pytest.raises(InputError, match=r"lacks 1 of.*'age'.*Did you mean 'ages'"):
        fast.predict(frame.rename(columns={"age": "ages"}))
    with pytest.raises(InputError, match="'age' holds text"):
        fast.predict(frame.assign(age="old"))
    with pytest.raises(InputError, match="'kind' was a pandas categorical"):
        fast.predict(frame.assign(kind=1))


class OwnForest(ensemble.RandomForestClassifier):
    pass


def fitted(model, target="two"):
    return model.fit(np.nan_to_num(X), TARGETS[target])


def with_ordered_categories():
    frame, target = with_categories(["a", "b", "c"])
    return LGBMRegressor(**LGBM).fit(frame.assign(kind=frame.kind.cat.as_ordered()), target)


REFUSED = {
    "not been fitted": ensemble.RandomForestClassifier,
    "XGBClassifier has not been fitted": XGBClassifier,
    "LGBMRegressor has not been fitted": LGBMRegressor,
    "OwnForest is not a tree model": lambda: fitted(OwnForest(1)),
    "Pipeline is not supported": lambda: fitted(pipeline.make_pipeline(tree.DecisionTreeClassifier())),
    "IsolationForest is not supported": lambda: fitted(ensemble.IsolationForest(n_estimators=1)),
    "init estimator LinearRegression": lambda: fitted(
        ensemble.GradientBoostingRegressor(n_estimators=1, init=linear_model.LinearRegression())
    ),
    "neither text nor whole": lambda: CATEGORICAL["histogram"]().fit(*with_categories([0.5, 1.5])),
    "not ASCII": lambda: CATEGORICAL["xgboost"]().fit(*with_categories(["Köln", "Bern"])),
    "gblinear": lambda: fitted(XGBRegressor(n_estimators=1, booster="gblinear")),
    "Vector leaves": lambda: fitted(XGBClassifier(**XGB, multi_strategy="multi_output_tree"), "four"),
    "custom objective": lambda: fitted(LGBMClassifier(**LGBM, objective=lambda y, raw: (raw - y, y * 0 + 1))),
    "pred_early_stop": lambda: fitted(LGBMClassifier(**LGBM, pred_early_stop=True)),
    "some were ordered": with_ordered_categories,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_by_name(cause):
    model = REFUSED[cause]()
    with pytest.raises(farm.UnsupportedModel, match=cause):
        import_forest(model)
