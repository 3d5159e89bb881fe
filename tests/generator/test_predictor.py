"""`farm.compile` in place of the estimator."""

import gc
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression

import farm

FRAME, CLASSES = load_wine(return_X_y=True, as_frame=True)
MODEL = RandomForestClassifier(10, random_state=0).fit(FRAME.to_numpy(), np.array(["a", "b", "c"])[CLASSES])
ROWS = np.random.default_rng(0).permuted(np.tile(FRAME.to_numpy(np.float32), (8, 1)), axis=0)


@pytest.fixture(scope="module")
def fast():
    return farm.compile(MODEL)


def unaligned(rows):
    return np.frombuffer(b"." + rows.tobytes(), rows.dtype, offset=1).reshape(rows.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        unaligned,
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda rows: rows[::-3],
        lambda rows: rows[:1],
        *(lambda rows, kind=kind: rows.astype(kind) for kind in (np.float64, np.float16, ">f4", int, object)),
    ],
)
def test_rows_in_every_form(fast, form):
    assert_array_equal(fast.predict(form(ROWS)), MODEL.predict(form(ROWS)), strict=True)
    assert_array_equal(fast.predict_proba(form(ROWS)), MODEL.predict_proba(form(ROWS)), strict=True)


def test_no_rows(fast):
    assert (fast.predict(ROWS[:0]).shape, fast.predict_proba(ROWS[:0]).shape) == ((0,), (0, 3))


def test_a_regressor_matches_columns_by_name():
    model = RandomForestRegressor(3, random_state=0).fit(FRAME, CLASSES * 1e60)
    fast = farm.compile(model, "native")
    assert_array_equal(fast.predict(FRAME.iloc[:, ::-1]), model.predict(FRAME), strict=True)
    assert not hasattr(fast, "predict_proba")
    with pytest.raises(ValueError, match="alcohol"):
        fast.predict(FRAME.drop(columns="alcohol"))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS[:, 1:], "13 features"),
        (ROWS[0], "13 features"),
        (ROWS * np.inf, "infinity"),
        (ROWS * np.float64(1e60), "too large"),
    ],
)
def test_bad_rows_are_refused(fast, rows, cause):
    with pytest.raises(ValueError, match=cause):
        fast.predict(rows)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"method": "bitsliced"}, "bit-sliced"), ({"isa": "avx"}, "avx2"), ({"threads": 0}, "threads")],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        farm.compile(MODEL, **settings)


def test_other_models_are_refused():
    with pytest.raises(farm.UnsupportedModel, match="LinearRegression"):
        farm.compile(LinearRegression().fit(FRAME, CLASSES))


def test_it_builds_once(fast, monkeypatch):
    monkeypatch.setenv("PATH", "")
    again = pickle.loads(pickle.dumps(fast))
    gc.collect()
    assert_array_equal(again.predict(ROWS), MODEL.predict(ROWS))
    with pytest.raises(ValueError, match="No C compiler"):
        farm.compile(MODEL, "hybrid-layer", registers=3)


def test_threads_share_a_predictor(fast):
    batches = [ROWS[start:] for start in range(0, len(ROWS), 23)]
    with ThreadPoolExecutor(8) as pool:
        for batch, scores in zip(batches, pool.map(fast.predict_proba, batches), strict=True):
            assert_array_equal(scores, MODEL.predict_proba(batch))


def test_its_own_threads_work_after_a_fork(monkeypatch):
    monkeypatch.setattr("farm.predictor.DECISIONS_PER_THREAD", 1)
    threaded, expected = farm.compile(MODEL, threads=3), MODEL.predict_proba(ROWS)
    assert_array_equal(threaded.predict_proba(ROWS), expected)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(threaded.predict_proba(ROWS), expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_doubles_keep_their_side_of_thresholds_that_floats_cannot_tell_apart():
    random = np.random.default_rng(0)
    rows = random.normal(size=(3000, 4)) * [1, 100, 1e-46, 1e60] + [0, 1.7e9, 0, 0]
    model = HistGradientBoostingRegressor(max_iter=30).fit(rows, (rows - rows.mean(0)) @ (1 / rows.std(0)))
    splits = np.concatenate([tree.nodes[tree.nodes["is_leaf"] == 0] for (tree,) in model._predictors])
    edges = np.tile(rows[: len(splits)], (3, 1))
    sides = [
        np.nextafter(splits["num_threshold"], side) for side in (-np.inf, splits["num_threshold"], np.inf)
    ]
    edges[np.arange(len(edges)), np.tile(splits["feature_idx"], 3)] = np.concatenate(sides)
    fast = farm.compile(model, "native")
    for table in (rows, edges):
        assert_array_equal(fast.predict(table), model.predict(table))


def test_doubles_that_came_from_another_process_stay_doubles():
    rows = 1.7e9 + np.arange(400.0).reshape(-1, 1)
    model = LGBMRegressor(n_estimators=3, verbose=-1).fit(rows, rows[:, 0] % 100)
    assert_array_equal(
        farm.compile(model, "native").predict(pickle.loads(pickle.dumps(rows))), model.predict(rows)
    )
