"""Users' model files. Loading one never runs its code, and no trainer sees trees that were not checked."""

import io
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from farm.errors import InputError
from farm.files import decompressed, existing_file, read_bounded
from farm.models.extras import import_trainer
from farm_generator.forest import Forest, UnsupportedModel
from farm_generator.importers import import_forest, lightgbm, ubjson, xgboost

_ZLIB = (b"x\x01", b"x^", b"x\x9c", b"x\xda")  # joblib's default compression
_XGBOOST_ROLES = {"booster": "Booster", "classifier": "XGBClassifier", "regressor": "XGBRegressor"}


@dataclass(frozen=True)
class Model:
    forest: Forest
    trainer: Callable[[], Any]  # the trainer's own model. Only this needs XGBoost or LightGBM installed


def load_forest(path: str | PathLike[str]) -> Forest:
    return load_model(path).forest


def load_model(path: str | PathLike[str]) -> Model:
    """Raises UnsupportedModel for a model that is unsound or cannot be exact, else InputError."""
    file = existing_file(Path(path), "model file")
    with _blamed_on(file):
        model = _parse(decompressed(file.read_bytes()))

    def trainer() -> Any:
        with _blamed_on(file):
            return model.trainer()

    return Model(model.forest, trainer)


@contextmanager
def _blamed_on(file: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # on other versions; the answers are checked all the same
            yield
    except (InputError, UnsupportedModel) as error:
        raise type(error)(f"{file}: {error}") from None
    except Exception as error:  # a damaged file can trip a parser in any way
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}".rstrip(": ")
        raise InputError(f"{file}: The model is truncated or damaged ({cause}).") from None


def _parse(content: bytes) -> Model:
    if content.startswith(_ZLIB):
        from joblib.compressor import BinaryZlibFile

        content = read_bounded(BinaryZlibFile(io.BytesIO(content)))
    if content.startswith((b"\x80", b"PK")):
        loader = import_module("farm.models.skops" if content.startswith(b"PK") else "farm.models.pickles")
        estimator = loader.load(content)
        forest = import_forest(estimator)
        return Model(forest, lambda: _single_threaded(estimator))
    if content.startswith((b"{L", b"{U", b"{i")):
        return _xgboost(ubjson.decode(content), content)
    text = content.decode(json.detect_encoding(content), errors="replace").replace("\r\n", "\n").lstrip()
    if text.startswith("{"):
        return _xgboost(json.loads(text), text.encode())
    if text.startswith("tree\n"):
        forest = lightgbm.from_text(text)
        return Model(forest, lambda: import_trainer("lightgbm").Booster(model_str=lightgbm.unindexed(text)))
    raise InputError(
        "This is not a model that farm reads: skops, joblib or pickle, XGBoost's JSON or UBJSON, "
        "or LightGBM's text. Save a booster with save_model()."
    )


def _single_threaded(estimator: Any) -> Any:
    """Threads would add a forest's leaves in any order, and so decide ties at random."""
    if hasattr(estimator, "estimators_") and hasattr(estimator, "n_jobs"):
        estimator.n_jobs = 1
    return estimator


def _xgboost(document: xgboost.Document, content: bytes) -> Model:
    if "learner" not in document:
        raise InputError("This JSON is not an XGBoost model. Save it with save_model(), not dump_model().")
    role = xgboost.saved_role(document)

    def trainer() -> Any:
        model = getattr(import_trainer("xgboost"), _XGBOOST_ROLES[role])()
        model.load_model(bytearray(content))
        return model

    return Model(xgboost.from_document(document, role), trainer)
