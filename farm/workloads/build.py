"""Puts a workload together."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from farm.errors import InputError
from farm.models import load_model
from farm.models.oracle import answers
from farm.workloads.edge_rows import edge_rows
from farm.workloads.matching import examples_for
from farm.workloads.sources import load_table
from farm.workloads.spec import DEFAULT_DEPTH, WorkloadSpec
from farm.workloads.timing_rows import timing_rows
from farm.workloads.tolerance import tolerances
from farm.workloads.training import train
from farm.workloads.workload import Workload
from farm_generator.forest import UnsupportedModel
from farm_generator.importers import import_forest


def build(spec: WorkloadSpec, row_factor: int, progress: Callable[[str], object]) -> Workload:
    try:
        return _build(spec, row_factor, progress)
    except UnsupportedModel as error:
        raise InputError(str(error)) from None


def _build(spec: WorkloadSpec, row_factor: int, progress: Callable[[str], object]) -> Workload:
    model = None if spec.model is None else load_model(spec.model)  # a bad one is refused before a download
    trainer = model and model.trainer()
    table = load_table(spec.dataset, progress)
    try:
        if model:
            forest = model.forest
            examples = examples_for(forest, table, spec.label)
            depth = forest.depth
        else:
            trainer, examples = train(table, spec, progress)
            forest = import_forest(trainer)
            depth = DEFAULT_DEPTH if spec.depth is None else spec.depth or forest.depth
    except InputError as error:
        raise InputError(f"{spec.dataset}: {error}") from None
    progress("Asking the trainer for the right answers")
    rows, notes = timing_rows(forest, examples.rows, row_factor)
    check_rows = np.concatenate([rows, edge_rows(forest, examples.rows)])
    scores, labels = answers(trainer, forest, check_rows)
    return Workload(
        dataset=Path(spec.dataset).name,
        forest=forest,
        trees=len(forest.trees),
        depth=depth,
        check_rows=check_rows,
        timing_rows=len(rows),
        scores=scores,
        labels=labels,
        tolerance=tolerances(forest, check_rows, scores),
        summary=examples.summary,
        notes=(*examples.notes, *notes),
    )
