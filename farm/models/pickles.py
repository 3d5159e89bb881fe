"""Pickle and joblib files, without running what they name.

A pickle is a program. Here it may build the data of a tree model and nothing else: names come from an
allow-list, only a few harmless ones can be called, and what prediction does not need is never imported.
"""

import io
import math
import pickle
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from farm.models.allowed import SKLEARN_CLASSES, SKLEARN_TREE, not_allowed, require_recent
from farm.models.extras import import_trainer
from farm_generator.forest import UnsupportedModel
from farm_generator.importers import lightgbm, ubjson, xgboost

_BOOSTER_CLASSES = {
    *(
        f"xgboost.sklearn.XGB{kind}"
        for kind in ("Classifier", "Regressor", "Ranker", "RFClassifier", "RFRegressor")
    ),
    *(f"lightgbm.sklearn.LGBM{kind}" for kind in ("Classifier", "Regressor", "Ranker")),
    "xgboost.core.Booster",
    "lightgbm.basic.Booster",
}
_CALLABLES = {
    *(f"builtins.{name}" for name in ("bytearray", "bytes", "frozenset", "range", "set", "slice")),
    *(
        f"numpy._core.{name}"
        for name in ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
    ),
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
    SKLEARN_TREE,
}
_TYPES = {"numpy.ndarray", "numpy.float64", "builtins.list", "builtins.dict"}  # named, but never made
_TRAINING_ONLY = (
    "_loss.",
    "lightgbm.callback.",
    "numpy.random.",
    "pandas.",
    "pyarrow.",
    "sklearn._loss._loss.",
    "sklearn.metrics.",
    "sklearn.utils.",
    "xgboost.callback.",
    "builtins.getattr",  # of a scorer's or a callback's methods
)
_OLD_MODULES = {
    "__builtin__": "builtins",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
}


class LeftOut:
    """Stands in for what only training needs: random generators, scorers, callbacks."""

    def __new__(cls, *_: object) -> "LeftOut":
        return super().__new__(cls)

    def __setstate__(self, _: object) -> None:
        pass


class _AsFloats(LeftOut):
    """Stands in for the `partial(check_array)` that HistGradientBoosting keeps for its numeric columns."""

    def __call__(self, rows: Any) -> Any:
        return np.asarray(rows, np.float64)


class _JoblibArray:
    """In a joblib file, this says that an array's content comes next."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    order: str
    numpy_array_alignment_bytes: int | None = None

    def read(self, file: io.BytesIO) -> Any:
        if self.dtype.hasobject:
            return _Unpickler(file).load()  # a pickle of its own, under the same rules
        if self.numpy_array_alignment_bytes is not None:
            file.read(file.read(1)[0])
        content = bytearray(file.read(math.prod(self.shape) * self.dtype.itemsize))
        return np.frombuffer(content, self.dtype).reshape(self.shape, order="F" if self.order == "F" else "C")


def _latin1(text: str, _encoding: str) -> bytes:
    return text.encode("latin-1")


_OPERATIONS: dict[int, Any] = pickle._Unpickler.dispatch
_STAND_INS: dict[str, Any] = {
    "_codecs.encode": _latin1,  # how protocol 2 spells bytes
    "functools.partial": _AsFloats,
    "joblib.numpy_pickle.NumpyArrayWrapper": _JoblibArray,
}


class _Unpickler(pickle._Unpickler):
    """The Python version of the unpickler, since only its operations can be replaced."""

    stack: list[Any]

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.file = file
        self.callables: list[Any] = [LeftOut, _AsFloats, _latin1]
        self.classes: list[Any] = [LeftOut, _JoblibArray]

    def find_class(self, module: str, name: str) -> Any:
        module = _OLD_MODULES.get(module, module)
        full_name = f"{module}.{name}"
        if full_name in _STAND_INS:
            return _STAND_INS[full_name]
        if full_name.startswith(_TRAINING_ONLY):
            return LeftOut
        if full_name in _BOOSTER_CLASSES:
            import_trainer(module.partition(".")[0])
        elif not any(full_name in names for names in (SKLEARN_CLASSES, _CALLABLES, _TYPES)):
            raise not_allowed(full_name)
        found = getattr(import_module(module), name)
        if full_name not in _TYPES:
            (self.callables if full_name in _CALLABLES else self.classes).append(found)
        return found

    def call(self) -> None:
        arguments, function = self.stack.pop(), self.stack[-1]
        if type(function) is not LeftOut:
            self.stack[-1] = _among(function, self.callables)(*arguments)

    def make_empty(self) -> None:
        self.stack.pop()
        kind = _among(self.stack[-1], self.classes)
        self.stack[-1] = kind.__new__(kind)

    def set_state(self) -> None:
        target, state = self.stack[-2:]
        if (
            not isinstance(target, (np.ndarray, np.dtype, LeftOut, *self.classes))
            and _name(target) != SKLEARN_TREE
        ):
            raise not_allowed(f"a change to {target!r}")
        _check_state(target, state)
        _OPERATIONS[pickle.BUILD[0]](self)
        if isinstance(target, np.dtype) and _holds_objects(target) != target.hasobject:
            raise not_allowed("a dtype that hides objects")
        if isinstance(target, _JoblibArray):
            self.stack[-1] = target.read(self.file)

    def refuse(self) -> None:
        raise not_allowed("a constructor")

    dispatch: ClassVar[dict[int, Any]] = {
        **_OPERATIONS,
        pickle.REDUCE[0]: call,
        pickle.NEWOBJ[0]: make_empty,
        pickle.BUILD[0]: set_state,
        **dict.fromkeys(pickle.INST + pickle.OBJ + pickle.NEWOBJ_EX, refuse),
    }


def _name(instance: object) -> str:
    return f"{type(instance).__module__}.{type(instance).__name__}"


def _among(thing: Any, allowed: list[Any]) -> Any:
    if not any(thing is one for one in allowed):
        raise not_allowed(f"a call of {getattr(thing, '__name__', _name(thing))}")
    return thing


def _holds_objects(dtype: np.dtype[Any]) -> bool:
    return dtype.base.kind == "O" or any(
        _holds_objects(field[0]) for field in (dtype.base.fields or {}).values()
    )


def _check_state(target: object, state: Any) -> None:
    """A booster hands its state to native code at once, so its trees are checked first."""
    if _name(target) == "xgboost.core.Booster":
        xgboost.from_document(ubjson.decode(state["handle"])["Model"], "booster")
    elif _name(target) == "lightgbm.basic.Booster":
        state["_handle"] = lightgbm.unindexed(state.pop("handle", None) or state["_handle"])
        lightgbm.from_text(state["_handle"])
    elif isinstance(state, dict) and "_sklearn_version" in state:
        require_recent(state["_sklearn_version"])


def load(content: bytes) -> Any:
    if not content.endswith(pickle.STOP):
        raise UnsupportedModel("The pickle is truncated.")
    model = _Unpickler(io.BytesIO(content)).load()
    if isinstance(model, LeftOut):
        raise UnsupportedModel("The file holds something other than a tree model, such as a DataFrame.")
    return model
