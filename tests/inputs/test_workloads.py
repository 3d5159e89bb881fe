"""From a specification to a forest, rows and the trainer's answers."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import farm
from farm.errors import InputError
from farm.workloads import WorkloadSpec, check, prepare
from farm.workloads.sources import load_table
from farm.workloads.training import labelled_examples
from farm_generator.importers import import_forest
from tests.inputs.agreement import classes_of, table

X, SCORE = table(300, 3, missing=0.05)
FRAME = pd.DataFrame(X, columns=["a", "the b", "c"]).assign(
    city=np.resize(["Oslo", "Rome", "Oslo", "Bern", None], len(X)), value=SCORE, kind=classes_of(SCORE, 3)
)
FEATURES = FRAME.iloc[:, :4].astype({"city": "category"})


def saved(frame, name="data.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


def assert_verifies(workload):
    fast = farm.compile(workload.forest, method="native")
    if workload.labels is None:
        scores = fast.predict(workload.check_rows)[:, None]
    else:
        scores = fast.predict_proba(workload.check_rows)
        np.testing.assert_array_equal(fast.predict(workload.check_rows), fast.classes_[workload.labels])
    assert (np.abs(scores - workload.scores) <= workload.tolerance[:, None]).all()


def test_the_default_needs_no_network():
    workload = prepare(WorkloadSpec())
    assert (workload.dataset, workload.trees, workload.depth, workload.features) == ("digits", 25, 5, 64)
    assert workload.summary == "1,797 rows, 64 features, label 'target', classification into 10 classes"
    assert "449 real rows were extended" in workload.notes[0]
    assert_verifies(workload)


def test_a_warm_call_imports_no_trainer():
    digest = prepare(WorkloadSpec()).digest
    script = (
        "import sys; from farm.workloads import WorkloadSpec, prepare;"
        "print(prepare(WorkloadSpec()).digest, {'sklearn', 'pandas', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [digest, "set()"]


def test_the_forest_is_scikit_learns_on_three_quarters_and_the_rows_are_the_rest():
    spec = WorkloadSpec("breast-cancer", trees=60, depth=0)
    examples, targets, _ = labelled_examples(load_table(spec.dataset, print), spec)
    expected = ensemble.RandomForestClassifier(60, random_state=0).fit(examples.rows[142:], targets[142:])
    workload = prepare(spec)
    assert workload.forest.digest == import_forest(expected).digest
    assert workload.depth == max(member.get_depth() for member in expected.estimators_)
    timed = set(map(bytes, workload.rows))
    assert timed >= set(map(bytes, examples.rows[:142]))
    assert not timed & set(map(bytes, examples.rows[142:]))


def test_the_content_of_a_file_decides_and_not_its_spelling():
    clean = prepare(WorkloadSpec(saved(FRAME), trees=3))
    assert clean.summary == (
        "300 rows, 5 features (1 text; 7 when one-hot encoded), label 'kind', classification into 3 classes"
    )
    european = saved(FRAME.assign(city=FRAME.city.str[::-1]), "other.txt", sep=";", decimal=",")
    assert prepare(WorkloadSpec(european, trees=3)).digest == clean.digest
    assert prepare(WorkloadSpec(saved(FRAME[1:]), trees=3)).digest != clean.digest
    assert_verifies(clean)


@pytest.mark.parametrize(
    ("label", "task", "reading"),
    [
        ("value", None, "label 'value', regression"),
        ("5", None, "label 'value', regression"),
        ("The_B", None, "label 'the b', regression"),
        ("city", None, "label 'city', classification into 3 classes"),
        (None, "regression", "label 'kind', regression"),
    ],
)
def test_the_label_and_its_task(label, task, reading):
    assert prepare(WorkloadSpec(saved(FRAME), label, trees=9, task=task)).summary.endswith(reading)


def test_a_regression_is_held_to_the_size_of_its_leaves():
    workload = prepare(WorkloadSpec(saved(FRAME), "value", trees=9))
    assert_verifies(workload)
    largest = max(np.abs(tree.values).max() for tree in workload.forest.trees)
    assert (workload.tolerance >= 0.999e-5 * np.abs(workload.scores[:, 0])).all()
    assert workload.tolerance.max() <= 1e-5 * largest


def test_what_may_surprise_is_noted():
    frame = FRAME.assign(
        name=[f"n{number}" for number in range(300)], kind=np.resize(["Yes", "yes", None], 300)
    )
    notes = " ".join(prepare(WorkloadSpec(saved(frame), "kind", trees=9)).notes)
    assert "100 row(s) without a label" in notes
    assert "Of the 200 texts in 'name', the 64 commonest" in notes
    assert "'Yes' and 'yes' count as different" in notes


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (FRAME, {"label": "kinds"}, "data.csv: Unknown label column 'kinds'. Did you mean 'kind'"),
        (FRAME, {"label": "7"}, "numbered from 1 to 6"),
        (FRAME, {"label": "city", "task": "regression"}, "is text"),
        (FRAME[:3], {}, "needs 4 labelled rows"),
        (FRAME[["kind"]], {}, "and a feature"),
        (FRAME.assign(kind=1), {}, "one value throughout"),
        (FRAME.assign(kind="n" + FRAME.index.astype(str)), {}, "too many for classes"),
        (FRAME.assign(c=FRAME.c.mask(FRAME.index == 6, 1e39)), {}, r"'c' has 1e\+39 in data row 7"),
        (FRAME, {"trees": 0}, "--trees must be from 1"),
        (FRAME, {"depth": -1}, "--depth must be"),
        (FRAME, {"task": "regresion"}, "Did you mean 'regression'"),
        (FRAME, {"model": "data.csv", "trees": 5}, "--model is trained"),
        (FRAME, {"model": "data.csv"}, "not a model"),
    ],
)
def test_bad_input_is_refused(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(WorkloadSpec(saved(frame), **options))


def test_a_forest_past_the_limit_is_refused_after_its_first_trees():
    steps = []
    with pytest.raises(InputError, match="the limits are 30,000,000 nodes"):
        prepare(
            WorkloadSpec("digits", label="30", task="regression", trees=100_000, depth=0),
            progress=steps.append,
        )
    assert sum(step.startswith("Training") for step in steps) == 1


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [("magik", "Did you mean 'magic'"), ("dta.csv", "Did you mean 'data.csv'"), (".", "is a folder")],
)
def test_a_mistyped_data_set(dataset, cause):
    saved(FRAME)
    with pytest.raises(InputError, match=cause):
        check(WorkloadSpec(dataset))


def lightgbm_text():
    model = lightgbm.LGBMClassifier(n_estimators=3, min_data_per_group=5, verbose=-1)
    model.fit(FEATURES, FRAME.kind * (FRAME.city != "Rome")).booster_.save_model("model.txt")
    return "model.txt"


def xgboost_json():
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True)
    model.fit(FEATURES, SCORE + (FRAME.city == "Rome")).save_model("model.json")
    return "model.json"


def dumped(model, features):
    return joblib.dump(model.fit(features, SCORE + 2 * (FRAME.city == "Rome")), "model.joblib")[0]


def histogram_joblib():
    return dumped(ensemble.HistGradientBoostingRegressor(max_iter=3), FEATURES)


def dummies_joblib():
    return dumped(ensemble.RandomForestRegressor(3, max_depth=4), pd.get_dummies(FEATURES))


@pytest.mark.parametrize("save", [lightgbm_text, xgboost_json, histogram_joblib, dummies_joblib])
def test_a_models_columns_are_matched_by_name(save):
    model = save()
    workload = prepare(WorkloadSpec(saved(FRAME), model=model))
    assert "matched by name" in workload.summary
    assert_verifies(workload)
    shuffled = FRAME[["city", "kind", "c", "the b", "a"]].rename(columns=str.upper)
    assert prepare(WorkloadSpec(saved(shuffled), model=model)).digest == workload.digest
    with pytest.raises(InputError, match=r"lacks 1 of the model's.*'c'"):
        prepare(WorkloadSpec(saved(FRAME.drop(columns="c")), model=model))


def test_text_becomes_the_models_codes():
    workload = prepare(WorkloadSpec(saved(FRAME[FRAME.city == "Rome"]), model=lightgbm_text()))
    assert set(workload.rows[:, 3]) == {list(FEATURES.city.cat.categories).index("Rome")}
    with pytest.raises(InputError, match="none of the model's categories"):
        prepare(WorkloadSpec(saved(FRAME.assign(city="Paris")), model="model.txt"))


def test_a_one_hot_feature_that_the_file_never_shows_is_zero():
    workload = prepare(WorkloadSpec(saved(FRAME[FRAME.city == "Rome"]), model=dummies_joblib()))
    assert (workload.rows[:, 3:].round() == [0, 0, 1]).all()
    assert "2 one-hot feature(s), such as 'city_Bern'" in workload.notes[0]


def test_without_names_the_columns_count_in_order():
    spec = WorkloadSpec(
        "data.csv", model=dumped(ensemble.GradientBoostingRegressor(n_estimators=3), np.nan_to_num(X))
    )
    saved(FRAME[["a", "the b", "c", "value"]])
    workload = prepare(spec)
    assert "in order, without the label 'value'" in workload.summary
    assert f"{np.isnan(X).any(axis=1).sum()} row(s) with" in workload.notes[0]
    assert_verifies(workload)
    saved(FRAME[["value", "a", "the b", "c"]], header=False)
    assert prepare(replace(spec, label="1")).digest == workload.digest
    np.save("rows.npy", X)
    assert prepare(replace(spec, dataset="rows.npy")).digest == workload.digest
    with pytest.raises(InputError, match="model has 3 features, but the data has 65 columns"):
        prepare(replace(spec, dataset="digits"))


def test_an_unsupported_model_is_bad_input():
    Path("model.json").write_bytes(
        xgboost.XGBRegressor(booster="gblinear").fit(X, SCORE).get_booster().save_raw("json")
    )
    with pytest.raises(InputError, match=r"model\.json: The gblinear"):
        prepare(WorkloadSpec(model="model.json"))
