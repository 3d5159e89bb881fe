"""Each existing engine at its best, on one thread. Where it has rival settings, each is a contender."""

import ctypes
import os
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import daal4py
import daal4py.mb
import lleaves
import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
import tl2cgen
import treelite
import ydf
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType
from xgboost import XGBClassifier

from benchmarks.peers.cases import Case

BOTH_TL2CGEN_BUILDS_UP_TO = 60_000  # nodes; on deep forests the quantized build is the faster one


@dataclass(frozen=True)
class Contender:
    engine: str
    predict: Callable[[Any], Any]
    row_type: type = np.float32  # rows are converted before the clock starts
    same_model: bool = True  # else the engine could not import it, and trained one of the same shape
    own_timer: Callable[[NDArray[Any]], float] | None = None  # seconds for these rows, in one batch
    from_c: tuple[str, int] | None = None  # a loop in one_row.c, and the function for it to call
    build_seconds: float | None = None


def contenders(case: Case, with_tl2cgen: bool) -> Iterator[Contender]:
    for engine in (_onedal, _ydf, _lleaves, _onnx, _trainer, _xgboost, *[_tl2cgen] * with_tl2cgen):
        yield from engine(case)


def address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _treelite_model(case: Case) -> Any:
    if not case.boosted:
        return treelite.sklearn.import_model(case.model)
    if isinstance(case.model, LGBMClassifier):
        return treelite.frontend.from_lightgbm(case.model.booster_)
    return treelite.frontend.from_xgboost(case.model.get_booster())


def _onedal(case: Case) -> Iterator[Contender]:
    """Through the algorithm objects, which skip the estimators' checks. Each serves one batch size."""
    daal4py.daalinit(1)
    settings = {"nClasses": case.classes, "fptype": "float", "resultsToEvaluate": "computeClassProbabilities"}
    if case.boosted:
        boosted = daal4py.mb.convert_model(case.model).daal_model_
        classify = cache(lambda n: daal4py.gbt_classification_prediction(**settings))
        yield Contender("oneDAL", lambda rows: classify(len(rows)).compute(rows, boosted).probabilities)
        return
    if case.classes == 2:
        converted = daal4py.mb.convert_model(_treelite_model(case)).daal_model_
        regress = cache(lambda n: daal4py.gbt_regression_prediction(fptype="float"))
        yield Contender("oneDAL", lambda rows: regress(len(rows)).compute(rows, converted).prediction)

    def train(folder: Path) -> None:
        rows, labels = case.training
        trainer = daal4py.decision_forest_classification_training(
            case.classes,
            fptype="float",
            nTrees=case.trees,
            maxTreeDepth=case.depth,
            minObservationsInLeafNode=1,
        )
        (folder / "model").write_bytes(
            pickle.dumps(trainer.compute(rows, labels[:, None].astype(np.float32)).model)
        )

    own = pickle.loads((case.built("onedal", train) / "model").read_bytes())
    vote = cache(lambda n: daal4py.decision_forest_classification_prediction(**settings))
    yield Contender("oneDAL", lambda rows: vote(len(rows)).compute(rows, own).probabilities, same_model=False)


def _ydf(case: Case) -> Iterator[Contender]:
    """Its fast engines take only its own models. It counts the root as a level."""
    ydf.verbose(0)

    def train(folder: Path) -> None:
        shape = {"label": "y", "num_trees": case.trees, "max_depth": case.depth + 1}
        if case.most_leaves:
            shape |= {"growing_strategy": "BEST_FIRST_GLOBAL", "max_num_nodes": case.most_leaves}
        if case.boosted:
            learner = ydf.GradientBoostedTreesLearner(**shape, early_stopping="NONE", validation_ratio=0.0)
        else:
            learner = ydf.RandomForestLearner(
                **shape, min_examples=1, winner_take_all=False, compute_oob_performances=False
            )
        learner.train(dict(zip("xy", case.training, strict=True))).save(str(folder / "model"))

    model = ydf.load_model(str(case.built("ydf", train) / "model"))

    def own_timer(rows: NDArray[Any]) -> float:
        result = model.benchmark({"x": rows}, benchmark_duration=0.02, warmup_duration=0.001, num_threads=1)
        return float(result.duration_per_example) * len(rows)

    yield Contender(
        "YDF", lambda rows: model.predict({"x": rows}, num_threads=1), same_model=False, own_timer=own_timer
    )


def _tl2cgen(case: Case) -> Iterator[Contender]:
    for quantize in (1, 0) if case.nodes <= BOTH_TL2CGEN_BUILDS_UP_TO else (1,):
        yield _tl2cgen_build(case, quantize)


def _tl2cgen_build(case: Case, quantize: int) -> Contender:
    model = _treelite_model(case)
    row_type = np.dtype(model.input_type).type

    def build(folder: Path) -> None:
        tl2cgen.annotate_branch(
            model, tl2cgen.DMatrix(case.training[0].astype(row_type)), folder / "visits", nthread=1
        )
        settings = {
            "quantize": quantize,
            "annotate_in": str(folder / "visits"),
            "parallel_comp": case.nodes // 4000,
        }
        started = cpu_seconds()
        tl2cgen.export_lib(model, "gcc", folder / "model.so", settings, nthread=1, options=["-march=native"])
        (folder / "seconds").write_text(str(cpu_seconds() - started))

    folder = case.built(f"tl2cgen-{quantize}", build)
    predictor = tl2cgen.Predictor(folder / "model.so", nthread=1)
    return Contender(
        "TL2cgen",
        lambda rows: predictor.predict(tl2cgen.DMatrix(rows)),
        row_type,
        from_c=(f"tl2cgen_{model.input_type}", address(ctypes.CDLL(str(folder / "model.so")).predict)),
        build_seconds=float((folder / "seconds").read_text()),
    )


def cpu_seconds() -> float:
    """Of this process and its compilers, so that the number of cores does not matter."""
    return time.process_time() + os.times().children_user + os.times().children_system


def _lleaves(case: Case) -> Iterator[Contender]:
    if not isinstance(case.model, LGBMClassifier):
        return

    def compiled(folder: Path, doubles: bool) -> Any:
        model = lleaves.Model(str(folder / "model.txt"))
        model.compile(cache=str(folder / f"{doubles}.o"), use_fp64=doubles)
        return model

    def build(folder: Path) -> None:
        case.model.booster_.save_model(folder / "model.txt")
        for doubles in (False, True):
            compiled(folder, doubles)

    for row_type in (np.float32, np.float64):
        model = compiled(case.built("lleaves", build), row_type is np.float64)
        from_c = f"lleaves_{row_type.__name__}", address(model._c_entry_func)
        yield Contender(
            "lleaves", lambda rows, model=model: model.predict(rows, n_jobs=1), row_type, from_c=from_c
        )


def _onnx(case: Case) -> Iterator[Contender]:
    def convert(folder: Path) -> None:
        inputs = [("x", FloatTensorType([None, case.rows.shape[1]]))]
        if not case.boosted:
            graph = skl2onnx.to_onnx(case.model, case.rows[:1], options={"zipmap": False})
        elif isinstance(case.model, LGBMClassifier):
            graph = onnxmltools.convert_lightgbm(case.model, initial_types=inputs, zipmap=False)
        else:
            graph = onnxmltools.convert_xgboost(case.model, initial_types=inputs)
        (folder / "model.onnx").write_bytes(graph.SerializeToString())

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = 3
    session = onnxruntime.InferenceSession(case.built("onnx", convert) / "model.onnx", settings)
    name = session.get_inputs()[0].name
    yield Contender("ONNX Runtime", lambda rows: session.run(["probabilities"], {name: rows})[0])


def _trainer(case: Case) -> Iterator[Contender]:
    if not case.boosted:
        yield Contender("scikit-learn", case.model.predict_proba)
    elif isinstance(case.model, LGBMClassifier):
        yield Contender("LightGBM", lambda rows: case.model.booster_.predict(rows, num_threads=1))
    else:
        yield Contender("XGBoost", case.model.get_booster().inplace_predict)


def _xgboost(case: Case) -> Iterator[Contender]:
    """It imports no other trainer's model, so beside LightGBM it gets its own of the same shape."""
    if isinstance(case.model, LGBMClassifier):
        shape = {"n_estimators": case.trees, "max_depth": case.depth, "max_leaves": case.most_leaves}
        model = XGBClassifier(**shape, learning_rate=0.1, n_jobs=1)
        yield Contender("XGBoost", model.fit(*case.training).get_booster().inplace_predict, same_model=False)
