"""Times contenders against each other: the best of several passes, taken in turn."""

import ctypes
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Contender

PASSES = 7
HOPELESS = 3  # times the fastest peer's: after two passes such a peer is not timed again
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Entry:
    contender: Contender
    seconds_for_a_row: Callable[[], float]


def race(entries: Sequence[Entry], passes: int = PASSES) -> list[tuple[Contender, float]]:
    """Nanoseconds for a row."""
    best = np.full(len(entries), np.inf)
    peers = np.array([not entry.contender.engine.startswith("farm") for entry in entries])
    for number in range(passes):
        for position, entry in enumerate(entries):
            if number < 2 or not peers[position] or best[position] < HOPELESS * best[peers].min():
                best[position] = min(best[position], entry.seconds_for_a_row())
    return [(entry.contender, 1e9 * seconds) for entry, seconds in zip(entries, best, strict=True)]


def _warm_seconds(work: Callable[[], object]) -> float:
    """The contender before has emptied the caches, so a short pass is repeated."""
    spent, best = 0.0, np.inf
    while spent < 0.03:
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
        spent, best = spent + seconds, min(best, seconds)
    return best


def from_python(contender: Contender, rows: NDArray[np.float32], batch: int) -> Entry:
    typed = rows.astype(contender.row_type)
    if contender.own_timer and batch == len(rows):
        return Entry(contender, lambda: contender.own_timer(typed) / len(rows))
    batches = [typed[start : start + batch] for start in range(0, len(rows) - batch + 1, batch)]
    # A slow call's time is its overhead, whatever the rows; only such an engine gets fewer of them.
    contender.predict(batches[0])
    if batch < len(rows) and _warm_seconds(lambda: contender.predict(batches[0])) > 2e-4:
        batches = batches[:40]

    def predict_all() -> None:
        predict = contender.predict
        for some in batches:
            predict(some)

    return Entry(contender, lambda: _warm_seconds(predict_all) / (batch * len(batches)))


@cache
def _loops() -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        source = Path(__file__).with_name("one_row.c")
        subprocess.run(
            ["gcc", "-std=gnu11", "-O3", "-march=native", "-shared", "-fPIC", source], cwd=folder, check=True
        )
        return ctypes.CDLL(f"{folder}/a.out")


def from_c(contender: Contender, case: Case) -> Entry:
    loop, function = contender.from_c
    rows = case.rows.astype(contender.row_type)
    scores = np.zeros((len(rows), contender.predict(rows[:1]).size), contender.row_type)
    arguments = (function, rows.ctypes.data, *rows.shape, scores.shape[1], scores.ctypes.data)

    def predict_all(keep_alive: object = (rows, scores)) -> None:
        getattr(_loops(), loop)(*map(ctypes.c_size_t, arguments))

    predict_all()
    np.testing.assert_allclose(scores, contender.predict(rows).reshape(scores.shape), atol=TOLERANCE)
    return Entry(contender, lambda: _warm_seconds(predict_all) / len(rows))


def worst_error(scores: Any, expected: NDArray[np.floating]) -> float:
    """Some engines give only the second of two classes."""
    scores = np.reshape(scores, (len(expected), -1))
    return float(np.abs(scores - expected[:, -scores.shape[1] :]).max())
