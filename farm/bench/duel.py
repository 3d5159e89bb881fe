"""Times given kernels against each other in fresh rounds, outside any run. The session must be locked."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from farm.bench import quiet
from farm.bench.bench import Bench
from farm.bench.build import BuildGone, Toolchain
from farm.bench.sources import Sources
from farm.bench.tally import Tally
from farm.bench.trial import Trial, generate_kernels, prepare_trial
from farm.plan import Effort
from farm.stats import Estimate, speedup
from farm.transport import HostFailure, Session
from farm.workloads import WorkloadSpec
from farm_generator import BASELINES, Kernel, Options

__all__ = ["BuildGone", "Contender", "Toolchain", "duel", "noise_floor", "ready_bench", "time_in_rounds"]

NOISE_EFFORT = Effort(budget=3.0)
_pause = partial(time.sleep, 0.05)


@dataclass(frozen=True)
class Contender:
    kernel: Kernel
    toolchain: Toolchain


def duel(
    session: Session, spec: WorkloadSpec, batch: int | None, contenders: Sequence[Contender], effort: Effort
) -> list[dict[int, float]]:
    """Each contender's ns per row, by round. The precision is that of the ratios to the first."""
    with quiet.preparing(_pause):
        trial = prepare_trial(spec, batch)
    kernels = [(contender.toolchain, Sources.keep(contender.kernel)) for contender in contenders]
    return time_in_rounds(ready_bench(session, trial, batch, kernels), effort)


def noise_floor(session: Session, effort: Effort = NOISE_EFFORT) -> Estimate:
    """The speedup of a baseline over itself, which is 1 but for the host's noise."""
    with quiet.preparing(_pause):
        trial = prepare_trial(WorkloadSpec())
    (sources,) = generate_kernels(trial, session.machine.target, [Options(BASELINES[0])], _pause)
    bench = ready_bench(session, trial, None, [(Toolchain.of(session), sources)] * 2)
    ratio = speedup(*time_in_rounds(bench, effort))
    assert ratio is not None
    return ratio


def ready_bench(
    session: Session, trial: Trial, batch: int | None, kernels: Sequence[tuple[Toolchain, Sources]]
) -> Bench:
    bench = Bench(session, trial, batch, kernels)
    bench.build()
    bench.verify()
    _raise_fault(bench)
    return bench


def time_in_rounds(bench: Bench, effort: Effort) -> list[dict[int, float]]:
    tally, random = Tally({"first": 0}), Random()
    while tally.progress(effort, bench.sound) < 1:
        tally.add(bench.time_round(tally.next_round, bench.sound, random))
        _raise_fault(bench)
    return [tally.times[position] for position in bench.sound]


def _raise_fault(bench: Bench) -> None:
    for fault in bench.faults.values():
        raise HostFailure(fault.stage, fault.message)
