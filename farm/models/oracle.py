"""The trainer's own answers, which every kernel is held to."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm_generator.forest import Forest, LabelRule
from farm_generator.importers import trainer_of

Answers = tuple[NDArray[np.float32], NDArray[np.int32] | None]


def answers(trainer: Any, forest: Forest, rows: NDArray[np.floating]) -> Answers:
    """Scores and class positions for rows as a kernel takes them. Only the shapes come from `forest`."""
    # The trainers warn of rows without feature names, and of sums of the largest floats.
    with warnings.catch_warnings(action="ignore", category=UserWarning), np.errstate(all="ignore"):
        if hasattr(trainer, "get_params"):
            scores, labels = _of_estimator(trainer, forest, rows)
        else:
            scores, labels = _of_booster(trainer, forest, rows)
        scores = scores.astype(np.float32).reshape(len(rows), forest.outputs)
    return scores, None if labels is None else labels.astype(np.int32)


def _of_estimator(estimator: Any, forest: Forest, rows: NDArray[Any]) -> tuple[Any, Any]:
    if trainer_of(estimator) == "sklearn" and forest.categories:
        rows = _with_labels(forest, rows)
    options = {"validate_features": False} if trainer_of(estimator) == "xgboost" else {}
    predicted = estimator.predict(rows, **options)
    if forest.classes is None:
        return predicted, None
    if predicted.ndim == 2:  # XGBoost's answer for two classes under multi:softprob
        predicted = predicted.argmax(axis=1)
    return estimator.predict_proba(rows, **options), np.searchsorted(forest.classes, predicted)


def _of_booster(booster: Any, forest: Forest, rows: NDArray[Any]) -> tuple[Any, Any]:
    if trainer_of(booster) == "lightgbm":
        scores = booster.predict(rows)
    else:
        scores = booster.inplace_predict(rows, validate_features=False)
    if forest.classes is None:
        return scores, None
    if forest.label_rule is LabelRule.TOP_SUM:  # multi:softmax gives the labels themselves
        from scipy.special import softmax

        margins = booster.inplace_predict(rows, predict_type="margin", validate_features=False)
        return softmax(margins, axis=1), scores
    if scores.ndim == 1:
        scores = np.column_stack([1 - scores, scores])
    return scores, scores.argmax(axis=1)


def _with_labels(forest: Forest, rows: NDArray[Any]) -> NDArray[Any]:
    """HistGradientBoosting takes text categories as text, never as codes."""
    labelled = rows.astype(object)
    for feature, labels in forest.categories.items():
        by_code = dict(enumerate(labels))
        labelled[:, feature] = [by_code.get(code, np.nan) for code in rows[:, feature].tolist()]
    return labelled
