"""`farm.compile`: a trained model as native code, behind scikit-learn's prediction methods."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm.errors import InputError
from farm.local_build import FFI, load_library, local_target
from farm.names import kernel_options
from farm_generator import Forest, Options

# The flags and results of `forest_call`: see call.h.
DOUBLE_ROWS, DOUBLE_SCORES, REFUSE_AS_TRAINER = 1, 2, 4
REFUSALS = {2: "NaN", 3: "infinity or a value too large for float32"}

DECISIONS_PER_THREAD = 2_000_000  # less work than this does not pay for starting a thread

_LABEL = np.dtype(np.int32)
_READ_IN_PLACE = {np.dtype(np.float32), np.dtype(np.float64)}


class Predictor:
    """Predicts as the model does. It can be shared between threads, forked and pickled."""

    def __init__(self, forest: Forest, options: Options, threads: int) -> None:
        self._forest, self._options, self._threads = forest, options, threads
        self._call = load_library(forest, options).forest_call
        self._score_type = np.dtype(forest.sum_type)
        self._flags = REFUSE_AS_TRAINER | (DOUBLE_SCORES if forest.sum_type == "float64" else 0)
        self._rows_for_a_thread = int(DECISIONS_PER_THREAD / (forest.decisions + 1)) + 1
        self.n_features_in_ = forest.features
        if forest.feature_names is not None:
            self.feature_names_in_ = np.array(forest.feature_names, object)

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code does not travel: the other side builds its own, or finds it in its cache.
        return type(self), (self._forest, self._options, self._threads)

    def __repr__(self) -> str:
        return f"<farm.{type(self).__name__}: {len(self._forest.trees)} trees, {self._options.method}>"

    def _rows(self, table: Any) -> NDArray[np.floating]:
        if type(table) is not np.ndarray:
            table = self._as_array(table)
        if table.ndim != 2 or table.shape[1] != self.n_features_in_:
            raise InputError(f"Expected rows of {self.n_features_in_} features, not shape {table.shape}.")
        if table.dtype not in _READ_IN_PLACE:
            if table.dtype.kind == "c":
                raise InputError("Complex values are not supported.")
            table = table.astype(self._forest.integer_type, order="C")
        flags = table.flags
        rows: NDArray[np.floating] = table if flags.c_contiguous and flags.aligned else table.copy()
        return rows

    def _as_array(self, table: Any) -> NDArray[Any]:
        if hasattr(table, "columns"):
            from farm.models.frames import frame_rows

            return frame_rows(self._forest, table)
        if hasattr(table, "toarray"):
            raise InputError(
                "Sparse rows are not supported, as trainers read them differently: use .toarray()."
            )
        return np.asarray(table)

    def _run(self, rows: NDArray[Any], scores: NDArray[Any] | None, labels: NDArray[Any] | None) -> None:
        if self._threads == 1 or len(rows) < 2 * self._rows_for_a_thread:
            self._run_slice(rows, scores, labels)
        else:
            self._run_in_threads(rows, scores, labels)

    def _run_in_threads(self, rows: Any, scores: Any, labels: Any) -> None:
        count = min(self._threads, len(rows) // self._rows_for_a_thread)
        slices = [
            [None if array is None else array[start:end] for array in (rows, scores, labels)]
            for start, end in pairwise(np.linspace(0, len(rows), count + 1, dtype=int))
        ]
        # A pool for each call: one that lived longer would be dead after a fork.
        with ThreadPoolExecutor(count) as pool:
            others = [pool.submit(self._run_slice, *arrays) for arrays in slices[1:]]
            self._run_slice(*slices[0])
            for other in others:
                other.result()

    def _run_slice(self, rows: Any, scores: Any, labels: Any) -> None:
        status = self._call(
            FFI.from_buffer(rows),
            len(rows),
            FFI.NULL if scores is None else FFI.from_buffer(scores),
            FFI.NULL if labels is None else FFI.from_buffer(labels),
            self._flags | (rows.itemsize == 8 and DOUBLE_ROWS),
        )
        if status in REFUSALS:
            raise InputError(f"The rows contain {REFUSALS[status]}, which the model's trainer refuses too.")
        if status:
            raise MemoryError


class Regressor(Predictor):
    def predict(self, X: Any) -> NDArray[np.floating]:  # noqa: N803 - scikit-learn's name
        rows = self._rows(X)
        values = np.empty(len(rows), self._score_type)
        self._run(rows, values, None)
        return values


class Classifier(Predictor):
    @cached_property
    def classes_(self) -> NDArray[Any]:
        return np.array(self._forest.classes)

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        rows = self._rows(X)
        labels = np.empty(len(rows), _LABEL)
        self._run(rows, None, labels)
        return self.classes_.take(labels)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:  # noqa: N803
        rows = self._rows(X)
        scores = np.empty((len(rows), len(self.classes_)), self._score_type)
        self._run(rows, scores, None)
        return scores


def compile(
    model: Any,
    method: str = "auto",
    *,
    isa: str | None = None,
    threads: int = 1,
    registers: int | None = None,
    pack: str | None = None,
) -> Classifier | Regressor:
    """Compile an estimator, a booster or a model file for this machine. The build is cached.

    `isa` caps the vector instructions. Large batches are split between up to `threads` threads.
    Raises `UnsupportedModel` if the predictions could not be exact.
    """
    options = kernel_options(method, local_target(), registers, pack, isa)
    if not isinstance(threads, int) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
    forest = _forest_of(model)
    return (Regressor if forest.classes is None else Classifier)(forest, options, threads)


def _forest_of(model: Any) -> Forest:
    if isinstance(model, Forest):
        return model
    if isinstance(model, str | os.PathLike):
        from farm.models import load_forest

        return load_forest(Path(model))
    from farm_generator.importers import import_forest

    return import_forest(model)
