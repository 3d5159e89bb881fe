"""What a user asks for. Light to import, and quick to check."""

import os
from dataclasses import dataclass
from pathlib import Path

from farm.errors import InputError, unknown_name
from farm.files import existing_file
from farm.workloads.catalogue import DATASETS, DEFAULT_DATASET

DEFAULT_TREES = 25
DEFAULT_DEPTH = 5
MAX_TREES = 100_000
TASKS = ("classification", "regression")


@dataclass(frozen=True)
class WorkloadSpec:
    dataset: str = DEFAULT_DATASET  # a known name or a file
    label: str | None = None  # a column's name or 1-based position; default the last
    trees: int | None = None
    depth: int | None = None  # 0 is unlimited
    model: str | None = None  # a file with a trained model, in place of training
    task: str | None = None  # default: told from the labels


def data_folder() -> Path | None:
    folder = os.environ.get("FARM_DATA")
    return Path(folder).expanduser() if folder else None


def local_file(dataset: str) -> Path | None:
    """The file that a data set's name stands for; None for a known data set that has no file here."""
    folder = data_folder()
    if folder and (copy := folder / f"{dataset}.csv.gz").is_file():
        return copy
    if dataset in DATASETS:
        if folder and not folder.is_dir() and DATASETS[dataset] is not None:
            raise InputError(f"FARM_DATA (--data) is {str(folder)!r}, which is not a folder.")
        return None
    path = Path(dataset)
    if path.suffix or len(path.parts) > 1 or path.exists():
        return existing_file(path, "data file")
    copies = [file.name.removesuffix(".csv.gz") for file in folder.glob("*.csv.gz")] if folder else []
    raise unknown_name("data set", dataset, dict.fromkeys([*DATASETS, *copies]))


def check(spec: WorkloadSpec) -> None:
    """Refuse the mistakes that show without reading a file."""
    local_file(spec.dataset)
    if spec.task is not None and spec.task not in TASKS:
        raise unknown_name("task", spec.task, TASKS)
    if spec.trees is not None and not 1 <= spec.trees <= MAX_TREES:
        raise InputError(f"--trees must be from 1 to {MAX_TREES:,}, not {spec.trees}.")
    if spec.depth is not None and not 0 <= spec.depth < 2**31:
        raise InputError(f"--depth must be a number of levels, or 0 for no limit, not {spec.depth}.")
    if spec.model is not None:
        existing_file(Path(spec.model), "model file")
        if (spec.trees, spec.depth, spec.task) != (None, None, None):
            raise InputError("--trees, --depth and --task describe a forest to train; --model is trained.")
