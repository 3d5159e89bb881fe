"""scikit-learn's trees, forests and gradient boosting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import dummy, ensemble, tree
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from farm_generator.forest import Forest, InCategories, LabelRule, Link, Tree, UnsupportedModel
from farm_generator.importers.nodes import MAX_CATEGORY, Columns, Nodes, require_fitted, set_bits

TREES = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
)
FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BOOSTERS = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM_BOOSTERS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)

# The inverse of each of scikit-learn's links, and the factor that goes before it.
_LINKS = {
    "IdentityLink": (Link.IDENTITY, 1.0),
    "LogLink": (Link.EXP, 1.0),
    "LogitLink": (Link.SIGMOID, 1.0),
    "HalfLogitLink": (Link.SIGMOID, 2.0),
    "MultinomialLogit": (Link.SOFTMAX, 1.0),
}


def from_model(model: Any) -> Forest:
    kind = type(model)
    if kind not in (*TREES, *FORESTS, *BOOSTERS, *HISTOGRAM_BOOSTERS):
        raise UnsupportedModel(
            f"{kind.__name__} is not supported. From scikit-learn, pass a DecisionTree, RandomForest, "
            "ExtraTrees, GradientBoosting or HistGradientBoosting by itself."
        )
    require_fitted(model)
    if getattr(model, "n_outputs_", 1) != 1:
        raise UnsupportedModel(f"The model predicts several targets ({model.n_outputs_}); one is supported.")
    if kind in HISTOGRAM_BOOSTERS:
        return _histogram_booster(model)
    if kind in BOOSTERS:
        return _booster(model)
    members = [model] if kind in TREES else model.estimators_
    columns = Columns(model.n_features_in_)
    return _forest(
        model,
        trees=tuple(_tree(member, columns) for member in members),
        base=np.zeros(len(model.classes_) if is_classifier(model) else 1),
        divisor=float(len(members)),
        accepts_nan=all(get_tags(member).input_tags.allow_nan for member in members[:1]),
        accepts_infinity=False,
    )


def _forest(model: Any, **particulars: Any) -> Forest:
    names = getattr(model, "feature_names_in_", None)
    return Forest(
        features=int(model.n_features_in_),
        feature_names=None if names is None else tuple(map(str, names)),
        classes=np.array(model.classes_) if is_classifier(model) else None,
        **particulars,
    )


def _tree(member: Any, columns: Columns, rate: float = 1.0, column: int = 0) -> Tree:
    arrays = member.tree_
    if not 0 < arrays.node_count <= arrays.capacity:  # its properties would read past their memory
        raise UnsupportedModel("A tree is empty or truncated.")
    nodes = Nodes(
        columns,
        inner=arrays.children_left != -1,
        feature=arrays.feature,
        threshold=arrays.threshold,
        left=arrays.children_left,
        right=arrays.children_right,
        nan_left=arrays.missing_go_to_left,
        weight=arrays.weighted_n_node_samples,
    )
    return nodes.tree(rate * arrays.value[:, 0, :], column)


def _link(model: Any) -> dict[str, Any]:
    name = type(model._loss.link).__name__
    if name not in _LINKS:
        raise UnsupportedModel(f"The link {name} is not supported.")
    return dict(zip(("link", "scale"), _LINKS[name], strict=True))


def _booster(model: Any) -> Forest:
    start = model.init_
    constant = type(start) in (str, dummy.DummyClassifier, dummy.DummyRegressor)
    if not constant or getattr(start, "strategy", None) == "stratified":  # that one draws at random
        raise UnsupportedModel(f"The init estimator {type(start).__name__} is not a constant.")
    columns = Columns(model.n_features_in_)
    return _forest(
        model,
        trees=tuple(
            _tree(member, columns, model.learning_rate, column)
            for stage in model.estimators_
            for column, member in enumerate(stage)
        ),
        base=model._raw_predict_init(_blank_row(model))[0],
        label_rule=LabelRule.TOP_SUM_OR_ZERO,
        accepts_nan=False,
        accepts_infinity=False,
        **_link(model),
    )


def _blank_row(model: Any) -> NDArray[np.float32]:
    return np.zeros((1, model.n_features_in_), np.float32)


def _histogram_booster(model: Any) -> Forest:
    columns = Columns(model.n_features_in_)
    known = _known_categories(model)
    named = {feature: tuple(labels) for feature, labels in known.items() if not _are_codes(feature, labels)}
    codes = {feature: np.array(labels) for feature, labels in known.items()}
    codes |= {feature: np.arange(len(labels)) for feature, labels in named.items()}
    # The model's preprocessor moves the categorical features to the front.
    order = np.array([*known, *(feature for feature in range(columns.features) if feature not in known)])
    trees = tuple(
        _histogram_tree(predictor, columns, order, codes, column)
        for iteration in model._predictors
        for column, predictor in enumerate(iteration)
    )
    return _forest(
        model,
        trees=trees,
        base=np.ravel(model._baseline_prediction).astype(np.float64),
        label_rule=LabelRule.TOP_SUM,
        row_type="float64",
        integer_type="float64",
        derived=columns.derived,
        categories=named,
        **_link(model),
    )


def _known_categories(model: Any) -> dict[int, list[Any]]:
    if model.is_categorical_ is None:
        return {}
    seen = model._preprocessor.named_transformers_["encoder"].categories_
    return {
        int(feature): [label for label in labels.tolist() if label == label]  # NaN is listed too
        for feature, labels in zip(np.flatnonzero(model.is_categorical_), seen, strict=True)
    }


def _are_codes(feature: int, labels: list[Any]) -> bool:
    """Whether rows hold the categories themselves. Text is replaced by its position among the labels."""
    if any(isinstance(label, str) for label in labels):
        return False
    if all(
        isinstance(label, int | float) and 0 <= label < MAX_CATEGORY and label % 1 == 0 for label in labels
    ):
        return True
    raise UnsupportedModel(
        f"Categorical feature {feature} has categories that are neither text nor whole numbers "
        f"from 0 to {MAX_CATEGORY - 1:,}."
    )


def _histogram_tree(
    predictor: Any, columns: Columns, order: NDArray[Any], codes: dict[int, NDArray[Any]], column: int
) -> Tree:
    records = predictor.nodes
    inner = records["is_leaf"] == 0
    nodes = Nodes(
        columns,
        inner=inner,
        feature=records["feature_idx"],
        threshold=records["num_threshold"],
        left=records["left"],
        right=records["right"],
        nan_left=records["missing_go_to_left"],
        weight=records["count"],
    )
    nodes.feature[inner] = order[nodes.feature[inner]]
    for node in np.flatnonzero(inner & (records["is_categorical"] != 0)).tolist():
        feature = int(nodes.feature[node])
        left = set_bits(predictor.raw_left_cat_bitsets[records["bitset_idx"][node]])
        # Unseen values go with NaN, so the set holds the categories that go the other way.
        parted = np.isin(np.arange(len(codes[feature])), left) != nodes.nan_left[node]
        if not nodes.nan_left[node]:
            nodes.swap_sides(node)
        members = tuple(map(int, codes[feature][parted]))
        nodes.send_right(node, InCategories(feature, members, whole_only=True))
    return nodes.tree(records["value"], column)
