"""Timing tonight's builds against earlier ones, on their hosts, in fresh pairs."""

import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import truediv

from farm.bench.duel import Contender, Toolchain, duel
from farm.fleet.visit import RETRY_SECONDS
from farm.hosts import Host
from farm.labels import series_label
from farm.plan import Effort
from farm.stats import SAME_WITHIN, Estimate, Verdict, estimate, verdict
from farm.tracking.judge import Evidence
from farm.transport import Cancel, HostFailure, Session, open_session
from farm.views.tables import printable
from farm.workloads import WorkloadSpec
from farm_db import Result, Store
from farm_generator import Kernel

PAIRS = Effort(least=20, budget=0)  # between two looks at the result
BUDGET_SECONDS = 25
# At this width, no change and a 5% slowdown each lie four standard errors from the 2.5% that raises an alert.
PRECISION = 0.0125
BEYOND_DOUBT = 1e-6  # a thousandth of an alert's p, so that stopping early adds next to no false alarms


@dataclass(frozen=True)
class Suspect:
    result: Result
    references: Sequence[Result]
    workload: WorkloadSpec


Outcomes = dict[int, Evidence | HostFailure]  # by series


def confirm(store: Store, suspects: Mapping[Host, Sequence[Suspect]]) -> Outcomes:
    """Hosts work side by side, and one that fails stops no other."""
    cancel = Cancel()
    with ThreadPoolExecutor(len(suspects) or 1) as pool:
        try:
            visits = [pool.submit(_visit, store, host, each, cancel) for host, each in suspects.items()]
            return {series: outcome for visit in visits for series, outcome in visit.result().items()}
        finally:
            cancel.set()


def _visit(store: Store, host: Host, suspects: Sequence[Suspect], cancel: Cancel) -> Outcomes:
    def say(text: str) -> None:
        sys.stderr.write(printable(f"{host.name}: {text}\n"))

    outcomes: Outcomes = {}
    waits = iter(RETRY_SECONDS)
    while len(outcomes) < len(suspects):
        try:
            with open_session(host, cancel, say) as session:
                session.lock(f"confirming run {suspects[0].result.run}")
                for suspect in suspects[len(outcomes) :]:
                    say(f"confirming {len(outcomes) + 1}/{len(suspects)}: {series_label(suspect.result)}")
                    outcomes[suspect.result.series] = _outcome(store, session, suspect)
        except HostFailure as failure:
            if not failure.passing or (seconds := next(waits, None)) is None or cancel.wait(seconds):
                return dict.fromkeys((suspect.result.series for suspect in suspects), failure) | outcomes
    return outcomes


def _outcome(store: Store, session: Session, suspect: Suspect) -> Evidence | HostFailure:
    """One series that cannot be timed leaves the host's others their turn."""
    if session.machine.hardware != suspect.result.machine.hardware:
        return HostFailure("confirm", f"the hardware is not what run {suspect.result.run} measured")
    try:
        return _evidence(store, session, suspect)
    except HostFailure as failure:
        if failure.passing:
            raise
        return failure


def _evidence(store: Store, session: Session, suspect: Suspect) -> Evidence:
    tonight = _contender(store, suspect.result)
    if tonight is None:
        raise HostFailure("confirm", "the source is no longer in the database")
    kept = {each.id: build for each in suspect.references if (build := _contender(store, each))}
    while True:
        try:
            return _measure(session, suspect, tonight, kept)
        except HostFailure as failure:
            former = [result for result, build in kept.items() if _has_other_compiler(build, session)]
            if failure.passing or failure.stage != "build" or not former:
                raise
            del kept[former[-1]]  # its compiler is gone, and so are its objects


def _measure(
    session: Session, suspect: Suspect, tonight: Contender, kept: Mapping[int, Contender]
) -> Evidence:
    times: list[list[float]] = [[] for _ in range(1 + len(kept))]
    deadline = time.monotonic() + BUDGET_SECONDS
    while True:
        fresh = duel(session, suspect.workload, suspect.result.batch, [tonight, *kept.values()], PAIRS)
        for known, by_round in zip(times, fresh, strict=True):
            known += by_round.values()
        own, *others = times
        ratios = [estimate(map(truediv, own, other)) for other in others]
        if all(map(_is_settled, ratios)) or time.monotonic() > deadline:
            return Evidence(estimate(own), dict(zip(kept, ratios, strict=True)))


def _is_settled(ratio: Estimate) -> bool:
    large = ratio.low > 1 + SAME_WITHIN or ratio.high < 1 / (1 + SAME_WITHIN)
    return (
        ratio.half_width <= PRECISION
        or verdict(ratio.low, ratio.high) == Verdict.SAME
        or (large and ratio.p_value < BEYOND_DOUBT)
    )


def _has_other_compiler(build: Contender, session: Session) -> bool:
    return (build.toolchain.cc, build.toolchain.compiler) != (session.host.cc, session.machine.compiler)


def _contender(store: Store, result: Result) -> Contender | None:
    source, machine = store.source(result.kernel.source), result.machine
    toolchain = Toolchain(machine.cc, machine.cflags, machine.compiler)
    return Contender(Kernel(source.files, source.units), toolchain) if source else None
