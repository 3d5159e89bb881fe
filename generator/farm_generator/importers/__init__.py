"""From a trainer's model to a Forest. Whatever would not be exact is refused by name."""

from typing import Any

from farm_generator.forest import Forest, UnsupportedModel
from farm_generator.importers import lightgbm, xgboost


def trainer_of(model: object) -> str:
    """The package of the model's own class. Base classes do not count: a subclass may predict anything."""
    return type(model).__module__.partition(".")[0]


def import_forest(model: Any) -> Forest:
    trainer = trainer_of(model)
    if trainer not in ("sklearn", "xgboost", "lightgbm"):
        raise UnsupportedModel(
            f"{type(model).__qualname__} is not a tree model of scikit-learn, XGBoost or LightGBM."
        )
    if trainer == "xgboost":
        return xgboost.from_model(model)
    if trainer == "lightgbm":
        return lightgbm.from_model(model)
    from farm_generator.importers import sklearn  # scikit-learn is slow to import, and is loaded by now

    return sklearn.from_model(model)
