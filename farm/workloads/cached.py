"""Workloads are built once, and found again by the content of all that they are made from."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from farm.workloads.spec import DEFAULT_DEPTH, DEFAULT_TREES, WorkloadSpec, check, local_file

if TYPE_CHECKING:
    from farm.workloads.workload import Workload


def prepare(
    spec: WorkloadSpec, row_factor: int = 1, progress: Callable[[str], object] = lambda _: None
) -> "Workload":
    """`row_factor` multiplies the usual number of timing rows. `progress` hears of each slow step."""
    from farm.cache import cached_folder

    def fill(folder: Path) -> None:
        progress(f"Reading {spec.dataset}")
        from farm.workloads.build import build  # scikit-learn and pandas take seconds to import

        with (folder / "workload.pickle").open("wb") as file:
            pickle.dump(build(spec, row_factor, progress), file, pickle.HIGHEST_PROTOCOL)

    check(spec)
    with (cached_folder("workloads", _key(spec, row_factor), fill) / "workload.pickle").open("rb") as file:
        workload: Workload = pickle.load(file)  # our own, from the user's private cache
    return workload


def _key(spec: WorkloadSpec, row_factor: int) -> str:
    from importlib.metadata import version

    import farm_generator

    ours, generator = Path(__file__).parents[1], Path(farm_generator.__file__).parent
    folders = (ours / "workloads", ours / "models", generator / "importers")
    code = [generator / "forest.py", *(file for folder in folders for file in sorted(folder.rglob("*.py")))]
    inputs = [local_file(spec.dataset), Path(spec.model).expanduser() if spec.model else None]
    shape = (spec.trees or DEFAULT_TREES, DEFAULT_DEPTH if spec.depth is None else spec.depth)
    settings = (Path(spec.dataset).name, spec.label, spec.task, shape, row_factor)
    key = hashlib.sha256(repr((settings, version("scikit-learn"), version("numpy"))).encode())
    for path in filter(None, [*code, *inputs]):
        with path.open("rb") as file:
            key.update(hashlib.file_digest(file, "sha256").digest())
    return key.hexdigest()
