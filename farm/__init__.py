"""A benchmarking farm for decision-tree inference. `farm.compile(model)` gives its kernels to Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from farm.predictor import compile
    from farm_generator import UnsupportedModel

__all__ = ["UnsupportedModel", "compile"]

# Imported on first use, so that the command line starts without NumPy.
_HOMES = {"compile": "farm.predictor", "UnsupportedModel": "farm_generator"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'farm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
