"""XGBoost and LightGBM are optional."""

from importlib import import_module
from types import ModuleType

from farm.errors import InputError


def import_trainer(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"This model needs {name}. Install farm with its [{name}] extra.") from None
