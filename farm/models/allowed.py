"""What a model file may name."""

import re

from farm_generator.forest import UnsupportedModel

_BY_MODULE = {
    "sklearn.tree._classes": (
        "DecisionTreeClassifier",
        "DecisionTreeRegressor",
        "ExtraTreeClassifier",
        "ExtraTreeRegressor",
    ),
    "sklearn.ensemble._forest": (
        "RandomForestClassifier",
        "RandomForestRegressor",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
    ),
    "sklearn.ensemble._gb": ("GradientBoostingClassifier", "GradientBoostingRegressor"),
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting": (
        "HistGradientBoostingClassifier",
        "HistGradientBoostingRegressor",
    ),
    "sklearn.ensemble._hist_gradient_boosting.binning": ("_BinMapper",),
    "sklearn.ensemble._hist_gradient_boosting.predictor": ("TreePredictor",),
    "sklearn._loss.link": (
        "HalfLogitLink",
        "IdentityLink",
        "Interval",
        "LogLink",
        "LogitLink",
        "MultinomialLogit",
    ),
    "sklearn._loss.loss": (
        "AbsoluteError",
        "ExponentialLoss",
        "HalfBinomialLoss",
        "HalfGammaLoss",
        "HalfMultinomialLoss",
        "HalfPoissonLoss",
        "HalfSquaredError",
        "HuberLoss",
        "PinballLoss",
    ),
    "sklearn.compose._column_transformer": ("ColumnTransformer", "_RemainderColsList"),
    "sklearn.dummy": ("DummyClassifier", "DummyRegressor"),
    "sklearn.preprocessing._encoders": ("OrdinalEncoder",),
    "sklearn.preprocessing._function_transformer": ("FunctionTransformer",),
    "sklearn.preprocessing._label": ("LabelEncoder",),
}

# These are made empty and given their saved attributes. None of their constructors is called.
SKLEARN_CLASSES = frozenset(f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names)
SKLEARN_TREE = "sklearn.tree._tree.Tree"

_OLDEST_SKLEARN = (1, 4)  # before it, leaves held counts where today's predict_proba expects fractions


def not_allowed(name: str) -> UnsupportedModel:
    return UnsupportedModel(
        f"The file names {name[:200]!r}, which is no part of a supported tree model, so it was not loaded. "
        "Save the fitted tree model by itself, without a pipeline, a search or functions of your own."
    )


def require_recent(version: str) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_SKLEARN:
        raise UnsupportedModel(
            f"It was saved by scikit-learn {version[:20]}; trees before 1.4 load wrongly. Train it again."
        )
