"""XGBoost, read from the document that its JSON and UBJSON formats share."""

import json
import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import (
    LEAF,
    Forest,
    InCategories,
    LabelRule,
    Link,
    Tree,
    UnsupportedModel,
    ZeroAsMissing,
)
from farm_generator.importers import ubjson
from farm_generator.importers.nodes import MAX_CATEGORY, Columns, Nodes, require_fitted

_DELETED = 2**31 - 1  # the feature of a node that pruning left behind
_BELOW_ZERO = -float(np.finfo(np.float64).smallest_subnormal)  # no negative value is a category

_LINKS = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), Link.IDENTITY),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "binary:logitraw"), Link.IDENTITY),
    **dict.fromkeys(("rank:pairwise", "rank:ndcg", "rank:map"), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), Link.EXP),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), Link.SIGMOID),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), Link.SOFTMAX),
    "binary:hinge": Link.STEP,
}
_CLASSIFYING = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")

Document = dict[str, Any]


def from_model(model: Any) -> Forest:
    kind = type(model).__name__
    if kind == "Booster":
        return from_document(ubjson.decode(model.save_raw("ubj")), role="booster")
    if not hasattr(model, "get_booster"):
        raise UnsupportedModel(f"XGBoost's {kind} is not a model.")
    require_fitted(model)
    document = ubjson.decode(model.get_booster().save_raw("ubj"))
    missing = math.nan if model.missing is None else float(np.float32(model.missing))
    return from_document(document, "classifier" if kind.endswith("Classifier") else "regressor", missing)


def saved_role(document: Document) -> str:
    """What saved the file: a "booster", or the scikit-learn wrapper of a "classifier" or "regressor"."""
    wrapper = document["learner"]["attributes"].get("scikit_learn")
    if wrapper is None:
        return "booster"
    return "classifier" if json.loads(wrapper).get("_estimator_type") == "classifier" else "regressor"


def from_document(document: Document, role: str, missing: float = math.nan) -> Forest:
    learner = document["learner"]
    shape, objective = learner["learner_model_param"], learner["objective"]["name"]
    if learner["gradient_booster"]["name"] == "gblinear":
        raise UnsupportedModel("The gblinear booster is a linear model, without trees.")
    if int(shape.get("num_target", 1)) != 1:
        raise UnsupportedModel(
            f"The model predicts several targets ({shape['num_target']}); one is supported."
        )
    if objective not in _LINKS:
        raise UnsupportedModel(f"XGBoost's objective {objective!r} is not supported.")
    sums = max(int(shape["num_class"]), 1)
    columns = Columns(int(shape["num_feature"]))
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]  # dart wraps a gbtree
    weights = booster.get("weight_drop", np.ones(len(model["trees"])))
    members = zip(model["trees"], weights, model["tree_info"], strict=True)
    trees = tuple(_tree(tree, columns, weight, int(column), missing) for tree, weight, column in members)
    classifies = objective in _CLASSIFYING if role == "booster" else role == "classifier"
    if sums > max(len(trees), 1):
        raise UnsupportedModel(f"The model's {len(trees)} trees do not fit its {sums} classes.")
    forest = Forest(
        trees=trees,
        features=columns.features,
        base=np.resize(_margins(shape["base_score"], _LINKS[objective]), sums),
        classes=np.arange(max(sums, 2)) if classifies else None,
        link=_LINKS[objective],
        label_rule=LabelRule.TOP_SUM if objective == "multi:softmax" else LabelRule.TOP_SCORE,
        sum_type="float32",
        derived=columns.derived,
        feature_names=tuple(learner.get("feature_names", ())) or None,
        categories=_pandas_categories(learner.get("feature_types", ()), model.get("cats", {}).get("enc")),
    )
    per_round = sums * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    if not _is_consistent(model, per_round):
        raise UnsupportedModel("The model contradicts itself: its trees do not match its indexes.")
    if role == "booster" or "best_iteration" not in learner["attributes"]:
        return forest
    used = per_round * (int(learner["attributes"]["best_iteration"]) + 1)
    if not 0 < used <= len(trees):
        raise UnsupportedModel("The model contradicts itself: it does not have its best iteration.")
    return replace(forest, trees=trees[:used])


def _is_consistent(model: Document, per_round: int) -> bool:
    """The format says some things twice. We read one copy, and XGBoost trusts the other."""
    rounds = range(0, len(model["trees"]) + 1, per_round)
    if not np.array_equal(model.get("iteration_indptr", rounds), rounds):
        return False
    for number, tree in enumerate(model["trees"]):
        left, right, parents = (
            np.asarray(tree[key]) for key in ("left_children", "right_children", "parents")
        )
        inner = np.flatnonzero(left != -1)
        categorical = np.flatnonzero(tree.get("split_type", ()))
        if not (
            tree["id"] == number
            and ((parents[1:] >= 0) & (parents[1:] < len(parents))).all()
            and (parents[left[inner]] == inner).all()
            and (parents[right[inner]] == inner).all()
            and np.array_equal(categorical, tree.get("categories_nodes", ()))
        ):
            return False
    return True


def _margins(base_score: str, link: Link) -> NDArray[np.float64]:
    """The base score taken back through the link, rounded at each step as XGBoost rounds it."""
    scores = np.array(base_score.strip("[]").split(","), np.float32)
    with np.errstate(all="ignore"):
        if link is Link.SIGMOID:
            scores = -np.log(1 / scores - 1, dtype=np.float64)
        elif link is Link.EXP:
            scores = np.log(scores, dtype=np.float64)
    if not np.isfinite(scores).all():
        raise UnsupportedModel(f"The base score {base_score} is outside the range of the objective's link.")
    return scores.astype(np.float32).astype(np.float64)


def _pandas_categories(types: list[str], encodings: list[Document] | None) -> dict[int, tuple[Any, ...]]:
    """XGBoost records the labels since 3.1. Without them a frame's own codes count, which () stands for."""
    categorical = [feature for feature, kind in enumerate(types) if kind == "c"]
    return {feature: _labels(encodings[feature]) if encodings else () for feature in categorical}


def _labels(encoding: Document) -> tuple[Any, ...]:
    values = np.asarray(encoding["values"])
    if "offsets" not in encoding:
        return tuple(values.tolist())
    text = values.astype(np.uint8).tobytes()
    if not text.isascii():  # it measures them in characters, and cuts them in bytes
        raise UnsupportedModel(
            "XGBoost garbles category labels that are not ASCII when it stores them. Train it on their codes."
        )
    return tuple(text[start:end].decode() for start, end in pairwise(encoding["offsets"]))


def _tree(tree: Document, columns: Columns, weight: float, column: int, missing: float) -> Tree:
    if int(tree["tree_param"]["size_leaf_vector"]) not in (0, 1):
        raise UnsupportedModel("Vector leaves (multi_strategy='multi_output_tree') are not supported.")
    feature, left = np.asarray(tree["split_indices"], np.int64), np.asarray(tree["left_children"], np.int64)
    conditions = np.asarray(tree["split_conditions"], np.float32)  # at a leaf, its value
    nodes = Nodes(
        columns,
        inner=left != -1,
        feature=feature,
        threshold=np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost tests with <
        left=left,
        right=np.asarray(tree["right_children"], np.int64),
        nan_left=np.asarray(tree["default_left"]),
        weight=np.asarray(tree["sum_hessian"]),  # XGBoost keeps no counts; this is the nearest thing
    )
    never_left = np.flatnonzero((left != -1) & np.isneginf(conditions))
    nodes.threshold[never_left] = np.inf
    nodes.swap_sides(never_left)
    if not math.isnan(missing):
        _mark_missing(nodes, missing, categorical=len(tree.get("categories_nodes", ())) > 0)
    sets = (tree.get(f"categories_{key}", ()) for key in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*sets, strict=True):
        if left[node] != -1:
            members = tuple(sorted(map(int, tree["categories"][start : start + size])))
            if start < 0 or len(members) != size or not size or members[0] < 0 or members[-1] >= MAX_CATEGORY:
                raise UnsupportedModel("A tree points to a category set that it does not have.")
            nodes.send_right(node, InCategories(int(feature[node]), members, _BELOW_ZERO))
    return _without(nodes.tree(conditions * np.float32(weight), column), feature == _DELETED)


def _mark_missing(nodes: Nodes, missing: float, categorical: bool) -> None:
    if categorical or math.isinf(missing):
        raise UnsupportedModel(f"missing={missing} must be finite, and cannot go with categorical splits.")
    inner = nodes.feature != LEAF
    tested, position = np.unique(nodes.feature[inner], return_inverse=True)
    marked = [nodes.columns.number(ZeroAsMissing(feature, 0.0, missing)) for feature in tested.tolist()]
    nodes.feature[inner] = np.array(marked, np.int32)[position]


def _without(tree: Tree, deleted: NDArray[np.bool_]) -> Tree:
    if not deleted.any():
        return tree
    number = np.where(deleted, LEAF, np.cumsum(~deleted) - 1).astype(np.int32)
    arrays = {name: getattr(tree, name) for name in ("feature", "threshold", "nan_left", "visits", "values")}
    arrays |= {side: np.where(tree.inner, number[getattr(tree, side)], LEAF) for side in ("left", "right")}
    return replace(tree, **{name: array[~deleted] for name, array in arrays.items()})
