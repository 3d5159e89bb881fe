"""LightGBM, read from its text format, which spells every number in full."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest, InCategories, Link, Tree, UnsupportedModel, ZeroAsMissing
from farm_generator.importers.nodes import Columns, Nodes, require_fitted, set_bits

_ZERO = float(np.float32(1e-35))  # LightGBM reads anything up to this size as 0
_CATEGORICAL, _DEFAULT_LEFT, _MISSING_TYPE = 1, 2, 12  # the bits of decision_type
_NOTHING_MISSING, _ZERO_MISSING = 0, 4
_NO_LINK = "A classifier with a custom objective has no link to probabilities."

_CLASSIFIERS = {"binary": Link.SIGMOID, "multiclass": Link.SOFTMAX, "multiclassova": Link.SIGMOID}
_LINKS = {
    **_CLASSIFIERS,
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), Link.IDENTITY),
    **dict.fromkeys(("lambdarank", "rank_xendcg", "custom"), Link.IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link.EXP),
    "cross_entropy": Link.SIGMOID,
    "cross_entropy_lambda": Link.SOFTPLUS,
}


def from_model(model: Any) -> Forest:
    kind = type(model).__name__
    if kind == "Booster":
        return from_text(model.model_to_string())  # like predict, it stops at the best iteration
    if kind not in ("LGBMClassifier", "LGBMRegressor", "LGBMRanker", "LGBMModel"):
        raise UnsupportedModel(f"LightGBM's {kind} is not supported. Pass one Booster or estimator.")
    require_fitted(model)
    if model.get_params().get("pred_early_stop"):
        raise UnsupportedModel("pred_early_stop skips trees row by row, which is not supported.")
    if kind == "LGBMClassifier" and callable(model.objective_):
        raise UnsupportedModel(_NO_LINK)
    forest = from_model(model.booster_)
    return replace(forest, classes=np.array(model.classes_) if kind == "LGBMClassifier" else None)


def from_text(text: str) -> Forest:
    body, end, footer = text.partition("\nend of trees\n")
    if not end:
        raise UnsupportedModel("The LightGBM model is truncated: its trees have no end.")
    header, *blocks = body.split("\nTree=")
    settings = _fields(header)
    objective, *modifiers = settings.get("objective", "custom").split()
    if objective not in _LINKS:
        raise UnsupportedModel(f"LightGBM's objective {objective!r} is not supported.")
    sums = int(settings["num_tree_per_iteration"])
    if objective == "custom" and sums > 1:
        raise UnsupportedModel(_NO_LINK)
    parameters = dict(word.split(":") for word in modifiers if ":" in word)
    class_counts = {int(settings["num_class"]), int(parameters.get("num_class", 1))}
    if not 0 < sums <= max(len(blocks), 1) or len(blocks) % sums or class_counts != {sums}:
        raise UnsupportedModel(f"The model's {len(blocks)} trees do not fit its {sums} classes.")
    columns = Columns(int(settings["max_feature_idx"]) + 1)
    trees = tuple(_tree(_fields(block), columns, number % sums) for number, block in enumerate(blocks))
    names = tuple(settings["feature_names"].split(" "))
    return Forest(
        trees=trees,
        features=columns.features,
        base=np.zeros(sums),
        classes=np.arange(max(sums, 2)) if objective in _CLASSIFIERS else None,
        divisor=len(trees) / sums if "average_output" in settings else 1.0,
        scale=float(parameters.get("sigmoid", 1)),
        link=Link.SIGNED_SQUARE if "sqrt" in modifiers else _LINKS[objective],
        row_type="float64",
        derived=columns.derived,
        feature_names=None if names[0] == "Column_0" else names,
        categories=_pandas_categories(footer),
    )


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _pandas_categories(footer: str) -> dict[int, tuple[Any, ...]]:
    """The file lists the labels of each pandas categorical, but not which feature it was."""
    _, end, tail = footer.partition("end of parameters")
    tail = tail.strip().removeprefix("pandas_categorical:")
    if ("parameters:" in footer and not end) or not (tail in ("", "null") or tail.endswith("]")):
        raise UnsupportedModel("The LightGBM model is truncated after its trees.")
    labels = json.loads(footer.partition("\npandas_categorical:")[2].strip() or "null")
    if not labels:
        return {}
    declared = footer.partition("[categorical_feature: ")[2].partition("]")[0]
    features = sorted(int(word) for word in declared.split(",") if word.isdigit())
    if len(features) != len(labels):
        raise UnsupportedModel(
            "The model does not record which features were pandas categoricals: some were ordered, or "
            "categorical_feature named other columns. Train it on the columns' codes."
        )
    return {feature: tuple(names) for feature, names in zip(features, labels, strict=True)}


def _tree(fields: dict[str, str], columns: Columns, column: int) -> Tree:
    if fields.get("is_linear", "0") != "0":
        raise UnsupportedModel("Linear leaves (linear_tree) are not supported.")

    def numbers(key: str, dtype: type = np.int64) -> NDArray[Any]:
        return np.array(fields.get(key, "").split(), dtype)

    values = numbers("leaf_value", np.float64)
    splits = len(values) - 1
    if int(fields["num_leaves"]) != len(values):
        raise UnsupportedModel("A tree is empty or truncated.")

    def per_node(of_splits: NDArray[Any]) -> NDArray[Any]:
        """The leaves follow the splits."""
        return np.concatenate([of_splits, np.zeros(len(values), of_splits.dtype)])

    def children(key: str) -> NDArray[Any]:
        child = numbers(key)
        return per_node(np.where(child < 0, splits + ~child, np.where(child < splits, child, -1)))

    kind, threshold = per_node(numbers("decision_type")), per_node(numbers("threshold", np.float64))
    counts = np.concatenate([numbers("internal_count"), numbers("leaf_count")])
    nodes = Nodes(
        columns,
        inner=per_node(np.ones(splits, np.bool_)),
        feature=per_node(numbers("split_feature")),
        threshold=_around_zero(threshold),
        left=children("left_child"),
        right=children("right_child"),
        nan_left=np.where(kind & _MISSING_TYPE == _NOTHING_MISSING, threshold >= 0, kind & _DEFAULT_LEFT),
        weight=counts if len(counts) == len(kind) else np.ones(len(kind)),
    )
    for node in np.flatnonzero(kind & (_MISSING_TYPE | _CATEGORICAL) == _ZERO_MISSING).tolist():
        nodes.feature[node] = columns.number(ZeroAsMissing(int(nodes.feature[node]), _ZERO))
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")
    for node in np.flatnonzero(kind & _CATEGORICAL).tolist():
        which = int(threshold[node])
        if not (0 <= which < len(bounds) - 1 and 0 <= bounds[which] <= bounds[which + 1] <= len(words)):
            raise UnsupportedModel("A tree points to a category set that it does not have.")
        members = tuple(set_bits(words[bounds[which] : bounds[which + 1]]).tolist())
        nodes.nan_left[node] = False
        nodes.swap_sides(node)  # LightGBM sends the members left
        nodes.send_right(node, InCategories(int(nodes.feature[node]), members))
    return nodes.tree(np.concatenate([np.zeros(splits), values]), column)


def _around_zero(threshold: NDArray[np.float64]) -> NDArray[np.float64]:
    """Move thresholds out of the band that counts as 0, so that all of the band goes where 0 goes."""
    edge = np.where(threshold >= 0, _ZERO, np.nextafter(-_ZERO, -np.inf))
    return np.where(np.abs(threshold) <= _ZERO, edge, threshold)


def unindexed(text: str) -> str:
    """Without its table of offsets, LightGBM reads the trees in order, as `from_text` checked them."""
    return re.sub(r"(?m)^tree_sizes.*\n", "", text)
