"""A workload made ready for hosts: its rows as one file, and its kernels generated once for each target."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from farm.bench import quiet
from farm.bench.sources import Sources, keep_file
from farm.cache import cache_root, cached_folder
from farm.errors import InputError
from farm.workloads import WorkloadSpec, prepare
from farm.workloads.workload import Workload
from farm_db import WorkloadRecord
from farm_generator import Forest, Options, Target, generate, version_digest

_SOURCES = TypeAdapter(Sources)
_one_at_a_time = threading.Lock()  # more threads would not generate faster, and each would hold a forest


@dataclass(frozen=True)
class Trial:
    """Small enough that a run can hold thousands."""

    spec: WorkloadSpec
    record: WorkloadRecord
    summary: str
    forest: str  # its digest
    rows_file: str  # its digest
    decisions: float  # in one pass over every row
    holds_nan: bool  # among the timing rows


def prepare_trial(
    spec: WorkloadSpec,
    batch: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
    row_factor: int = 1,
) -> Trial:
    """Trains the forest if need be. The caller keeps that away from timing, with `quiet.preparing`."""
    workload = prepare(spec, row_factor=row_factor, progress=progress)
    if batch and batch > len(workload.rows):
        workload = prepare(spec, row_factor=-(-batch * row_factor // len(workload.rows)), progress=progress)
        if batch > len(workload.rows):
            raise InputError(
                f"--batch {batch} is more than the {len(workload.rows):,} rows that can be timed."
            )
    shape = (workload.features, workload.trees, workload.depth, workload.nodes, len(workload.rows))
    return Trial(
        spec=spec,
        record=WorkloadRecord(workload.digest, workload.dataset, *shape, " ".join(workload.notes)),
        summary=workload.summary,
        forest=workload.forest.digest,
        rows_file=keep_file(_rows_file(workload)),
        decisions=workload.forest.decisions * len(workload.check_rows),
        holds_nan=bool(np.isnan(workload.rows).any()),
    )


def _rows_file(workload: Workload) -> bytes:
    """What map_workload in harness/main.c reads."""
    counts = (len(workload.rows), len(workload.check_rows), workload.features, workload.forest.outputs)
    parts = [np.array([*counts, workload.labels is not None, 0, 0, 0], "<u8").tobytes()]
    parts += [
        np.asarray(a, "<f4").tobytes() for a in (workload.check_rows, workload.scores, workload.tolerance)
    ]
    if workload.labels is not None:
        parts.append(np.asarray(workload.labels, "<i4").tobytes())
    return b"".join(parts)


def generate_kernels(
    trial: Trial,
    target: Target,
    kernels: Sequence[Options],
    pause: quiet.Pause,
    progress: Callable[[float], object] = lambda _: None,
) -> list[Sources]:
    keys = [
        hashlib.sha256(repr((trial.forest, target, options, version_digest())).encode()).hexdigest()
        for options in kernels
    ]
    manifests = [cache_root() / "kernels" / key / "manifest.json" for key in keys]

    def fill(options: Options, draft: Path) -> None:
        sources = Sources.keep(generate(_forest(trial), target, options))
        (draft / "manifest.json").write_text(json.dumps(asdict(sources)))

    if not all(manifest.exists() for manifest in manifests):
        with _one_at_a_time, quiet.preparing(pause):
            for done, (key, options) in enumerate(zip(keys, kernels, strict=True)):
                progress(done / len(keys))
                cached_folder("kernels", key, partial(fill, options))
    return [_SOURCES.validate_json(manifest.read_bytes()) for manifest in manifests]


@lru_cache(maxsize=1)
def _forest(trial: Trial) -> Forest:
    forest = prepare(trial.spec).forest
    if forest.digest != trial.forest:
        raise InputError(f"The data or the model of {trial.record.dataset} changed during the run.")
    return forest
