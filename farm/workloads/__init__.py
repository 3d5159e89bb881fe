"""Workloads: from a data set, and perhaps a model, to a forest with rows and the trainer's answers."""

from farm.workloads.cached import prepare
from farm.workloads.catalogue import DATASETS, DEFAULT_DATASET, PAPER_DATASETS
from farm.workloads.spec import DEFAULT_DEPTH, DEFAULT_TREES, TASKS, WorkloadSpec, check

__all__ = [
    "DATASETS",
    "DEFAULT_DATASET",
    "DEFAULT_DEPTH",
    "DEFAULT_TREES",
    "PAPER_DATASETS",
    "TASKS",
    "WorkloadSpec",
    "check",
    "prepare",
]
