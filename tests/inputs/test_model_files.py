"""Model files load as their trainer would load them, and bad ones are refused before they can do harm."""

import copy
import gzip
import json
import pickle
import re
import sys
from functools import cache, partial
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn import ensemble, pipeline, preprocessing

from farm import UnsupportedModel, files
from farm.errors import InputError
from farm.models import load_forest, load_model
from farm_generator.importers import import_forest
from tests.inputs.agreement import classes_of, table

X, SCORE = table(200)
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(e=pd.Categorical(np.where(X[:, 4] > 0, "up", "down")))
LABELS = np.array(["one", "two", "three"], object)[classes_of(SCORE, 3)]
REFUSAL = (InputError, UnsupportedModel)


@cache
def model(kind):
    if kind == "forest":
        return ensemble.RandomForestClassifier(3, max_depth=3, random_state=0).fit(X, LABELS)
    if kind == "boosting":
        return ensemble.GradientBoostingClassifier(n_estimators=2, random_state=0).fit(X, LABELS)
    if kind == "histogram":
        return ensemble.HistGradientBoostingRegressor(max_iter=2).fit(FRAME, SCORE)
    if kind == "lightgbm":
        return lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(FRAME, LABELS)
    stop = xgboost.callback.EarlyStopping(rounds=2)
    booster = xgboost.XGBRegressor(max_depth=3, learning_rate=1, enable_categorical=True, callbacks=[stop])
    return booster.fit(FRAME[:100], SCORE[:100], eval_set=[(FRAME[100:], SCORE[100:])], verbose=False)


def pickled(protocol):
    return lambda estimator, path: path.write_bytes(pickle.dumps(estimator, protocol))


SAVERS = {
    "pickle2": pickled(2),
    "pickle4": pickled(4),
    "pickle5": pickled(5),
    "joblib": joblib.dump,
    **{name: partial(joblib.dump, compress=name) for name in ("zlib", "gzip", "bz2", "xz", "lzma", "lz4")},
    "skops": skops.io.dump,
    "json": lambda estimator, path: estimator.save_model(path),
    "ubj": lambda estimator, path: estimator.save_model(path),
    "txt": lambda estimator, path: estimator.booster_.save_model(path),
}
FILES = [
    *(
        (kind, form)
        for kind in ("forest", "boosting", "histogram")
        for form in ("pickle2", "pickle5", "skops")
    ),
    *(("boosting", form) for form in ("zlib", "gzip", "bz2", "xz", "lzma", "lz4")),
    *((kind, "joblib") for kind in ("forest", "boosting", "histogram", "xgboost", "lightgbm")),
    *(("xgboost", form) for form in ("pickle4", "json", "ubj")),
    *(("lightgbm", form) for form in ("pickle4", "txt")),
]


def saved(estimator, form):
    path = Path(f"model.{form}")
    SAVERS[form](estimator, path)
    return path


@pytest.mark.parametrize(("kind", "form"), FILES)
def test_a_saved_model_is_the_same_model(kind, form):
    original = model(kind)
    loaded, expected = load_model(saved(original, form)), import_forest(original)
    assert loaded.forest.digest == expected.digest
    assert (loaded.forest.feature_names, loaded.forest.categories) == (
        expected.feature_names,
        expected.categories,
    )
    rows = FRAME if expected.feature_names else X
    trainer = original.booster_ if form == "txt" else original
    np.testing.assert_array_equal(loaded.trainer().predict(rows), trainer.predict(rows))


@pytest.mark.parametrize(("kind", "form"), FILES)
def test_a_truncated_file_is_refused(kind, form):
    path = saved(model(kind), form)
    content = path.read_bytes()
    for size in (0, 10, len(content) // 3, len(content) - 30):
        path.write_bytes(content[:size])
        with pytest.raises(REFUSAL, match=rf"{path}: .*(truncated|not a model)"):
            load_forest(path)


def test_a_file_saved_by_a_bare_xgboost_booster_keeps_the_trees_after_the_best():
    booster = model("xgboost").get_booster()
    assert len(load_forest(saved(booster, "json")).trees) == booster.num_boosted_rounds()
    assert len(load_forest(saved(model("xgboost"), "json")).trees) == booster.best_iteration + 1


@pytest.mark.parametrize(("kind", "form"), [("xgboost", "json"), ("lightgbm", "txt")])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_text_model_survives_a_windows_editor(kind, form, encoding):
    path = saved(model(kind), form)
    expected = load_model(path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    loaded = load_model(path)
    assert loaded.forest.digest == expected.forest.digest
    np.testing.assert_array_equal(loaded.trainer().predict(FRAME), expected.trainer().predict(FRAME))


@pytest.mark.parametrize(("kind", "form"), [("xgboost", "ubj"), ("lightgbm", "txt")])
def test_only_the_answers_need_the_trainer_installed(kind, form, monkeypatch):
    path = saved(model(kind), form)
    monkeypatch.setitem(sys.modules, kind, None)
    loaded = load_model(path)
    assert loaded.forest.features == 5
    with pytest.raises(InputError, match=rf"\[{kind}\] extra"):
        loaded.trainer()


class Calls:
    """Unpickling this calls a function."""

    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize("form", ["pickle2", "pickle5", "joblib", "zlib"])
@pytest.mark.parametrize("inside_array", [False, True])
def test_a_file_cannot_run_code(form, inside_array):
    forest, call = copy.copy(model("forest")), Calls(open, "marker", "w")
    forest.extra = np.array([call], object) if inside_array else call
    with pytest.raises(UnsupportedModel, match=r"names '_?io\.open'"):
        load_forest(saved(forest, form))
    assert not Path("marker").exists()


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps(Calls(xgboost.Booster, None, None, "another-file")),
        pickle.dumps(Calls(np.ndarray, (1,), "O", bytes(8))),
        b"\x80\x02(ilightgbm.basic\nBooster\n.",
        b"\x80\x02cnumpy\nndarray\n)\x81.",
        b"\x80\x02csklearn.dummy\nDummyClassifier\nN}X\x07\x00\x00\x00predictNs\x86b.",
        pickle.dumps(np.dtype(object), 2).replace(b"K?t", b"K\x00t"),
    ],
    ids=["constructor", "array over a buffer", "old constructor", "new array", "change a class", "dtype"],
)
def test_allowed_names_cannot_be_misused(content):
    Path("model.pkl").write_bytes(content)
    with pytest.raises(UnsupportedModel, match="no part of a supported tree model"):
        load_forest("model.pkl")


def test_a_function_that_only_training_needs_is_not_called():
    forest = copy.copy(model("forest"))
    forest.extra = Calls(pd.read_pickle, "no-such-file")
    assert load_forest(saved(forest, "pickle4")).digest == import_forest(forest).digest


@pytest.mark.parametrize("form", ["joblib", "skops"])
def test_other_classes_are_refused_by_name(form):
    with pytest.raises(UnsupportedModel, match=r"sklearn\.pipeline\.Pipeline"):
        load_forest(saved(pipeline.make_pipeline(model("forest")), form))
    forest = copy.copy(model("forest"))
    forest.extra = np.array([preprocessing.StandardScaler()], object)
    with pytest.raises(UnsupportedModel, match="StandardScaler"):
        load_forest(saved(forest, form))


@pytest.mark.parametrize("form", ["joblib", "skops"])
def test_a_forest_from_before_leaves_held_fractions_is_refused(form, monkeypatch):
    monkeypatch.setattr("sklearn.base.__version__", "1.3.2")
    with pytest.raises(UnsupportedModel, match=r"scikit-learn 1\.3\.2"):
        load_forest(saved(model("forest"), form))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("left_child", 0, "cyclic"),
        ("right_child", 2**32 + 2, "node that it does not have"),
        ("feature", 5, "feature outside"),
        ("feature", -1, "feature outside"),
        ("threshold", np.nan, "not a number"),
    ],
)
def test_an_unsound_scikit_learn_tree_is_refused(field, value, cause):
    forest = copy.deepcopy(model("forest"))
    arrays = forest.estimators_[1].tree_
    state = copy.deepcopy(arrays.__getstate__())
    state["nodes"][field][1] = value
    arrays.__setstate__(state)
    with pytest.raises(UnsupportedModel, match=cause):
        load_forest(saved(forest, "joblib"))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("left_children", 0, "cyclic"),
        ("right_children", 10**6, "node that it does not have"),
        ("split_indices", 77, "feature outside"),
        ("parents", 10**6, "contradicts"),
        ("split_type", 1, "contradicts"),
    ],
)
def test_an_unsound_xgboost_tree_is_refused(field, value, cause):
    path = saved(model("xgboost"), "json")
    document = json.loads(path.read_text())
    document["learner"]["gradient_booster"]["model"]["trees"][-1][field][1] = value
    path.write_text(json.dumps(document))
    with pytest.raises(UnsupportedModel, match=cause):
        load_forest(path)


@pytest.mark.parametrize(
    ("kind", "form", "setting", "value"),
    [
        ("xgboost", "json", '"size_leaf_vector":"', -7),
        ("xgboost", "json", '"num_target":"', -7),
        ("xgboost", "json", '"best_iteration":"', 999),
        ("xgboost", "json", '"id":', 1),
        ("lightgbm", "txt", "num_class:", 999),
        ("lightgbm", "txt", "num_leaves=", 999),
    ],
)
def test_counts_that_would_crash_the_trainer_are_refused(kind, form, setting, value):
    path = saved(model(kind), form)
    path.write_text(re.sub(rf"{setting}\d+", f"{setting}{value}", path.read_text()))
    with pytest.raises(UnsupportedModel):
        load_forest(path)


@pytest.mark.parametrize("form", ["txt", "pickle4"])
def test_a_cyclic_lightgbm_tree_never_reaches_lightgbm(form, monkeypatch):
    path = saved(model("lightgbm"), form)
    path.write_bytes(re.sub(rb"left_child=\d", b"left_child=0", path.read_bytes()))
    monkeypatch.setattr(lightgbm.basic, "_LIB", None)
    with pytest.raises(UnsupportedModel, match="cyclic"):
        load_forest(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2\n", "not a model that farm reads"),
        (b'{"name": "tree"}', "not an XGBoost model"),
        (pickle.dumps({"model": 1}), "dict is not a tree model"),
        (pickle.dumps(FRAME), "other than a tree model"),
    ],
    ids=["csv", "json", "dict", "frame"],
)
def test_a_wrong_file_is_named_as_such(content, cause):
    Path("model").write_bytes(content)
    with pytest.raises(REFUSAL, match=cause):
        load_forest("model")


def test_a_mistyped_path_gets_the_nearest_file():
    saved(model("forest"), "joblib")
    with pytest.raises(InputError, match=r"Did you mean 'model\.joblib'"):
        load_forest("modle.joblib")


def test_files_past_the_limit_are_refused(monkeypatch):
    with Path("huge.pkl").open("wb") as sparse:
        sparse.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 4 GiB"):
        load_forest("huge.pkl")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    Path("bomb.gz").write_bytes(gzip.compress(bytes(2**21)))
    with pytest.raises(InputError, match="Decompressed, it is larger"):
        load_forest("bomb.gz")
