"""From tonight's result of one series, and what was measured about it, to the series' new standing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from farm.analysis.changes import same_build
from farm.stats import SAME_WITHIN, Estimate
from farm.tracking import screen
from farm_db import Alert, Interval, Kind, Point, Result, Standing, State, Store, Watch

SIGNIFICANCE = 0.001
MUST_RULE_OUT = 0.05  # a changed build passes only if its interval excludes a slowdown this large


@dataclass(frozen=True)
class Case:
    tonight: Result
    standing: Standing
    good: Result
    pinned: Result
    points: Sequence[Point]  # of the present segment, ending with tonight's

    @cached_property
    def references(self) -> list[Result]:
        """The builds to time tonight's against. A changed build needs no history to be a suspect."""
        if self.tonight.machine.emulated:
            return []
        changed = [] if same_build(self.good, self.tonight) else [self.good]
        if same_build(self.pinned, self.tonight) or same_build(self.pinned, self.good):
            return changed
        assert self.pinned.summary
        return (
            [*changed, self.pinned] if changed or screen.is_suspect(self.points, self.pinned.summary) else []
        )

    @cached_property
    def level_left(self) -> screen.Level | None:
        return None if self.tonight.machine.emulated else screen.level_left(self.points)

    @property
    def is_suspect(self) -> bool:
        return bool(self.references or self.level_left)


@dataclass(frozen=True)
class Evidence:
    """From fresh rounds. A reference is missing from `ratios` if its build is gone."""

    time: Estimate | None = None  # of tonight's build
    ratios: Mapping[int, Estimate] = field(default_factory=dict)  # tonight's time over each reference's


def open_cases(store: Store, seen: Mapping[int, Standing], tonight: Mapping[int, Result]) -> list[Case]:
    """One for each of tonight's series that is not new."""
    watches = [seen[series].watch for series in tonight if series in seen]
    earlier = store.results_by_id([result for watch in watches for result in (watch.good, watch.pinned)])
    points = store.points([watch.series for watch in watches], screen.POINTS)
    cases = []
    for watch in watches:
        result = tonight[watch.series]
        segment = [point for point in points[watch.series] if watch.since <= point.result <= result.id]
        cases.append(Case(result, seen[watch.series], earlier[watch.good], earlier[watch.pinned], segment))
    return cases


def is_inconclusive(case: Case, evidence: Evidence) -> bool:
    ratio = evidence.ratios.get(case.good.id)
    if ratio is None or confirms_slower(ratio):
        return False
    return ratio.value > 1 + SAME_WITHIN or ratio.high > 1 + MUST_RULE_OUT


def judge(case: Case, evidence: Evidence, reproduce: str) -> Standing:
    """The watch, and the alerts that are new or changed. The case's stale alert is not its business."""
    watch, tonight = case.standing.watch, case.tonight
    pending = [alert for alert in case.standing.alerts if alert.kind != Kind.STALE]
    timed = [(each, evidence.ratios[each.id]) for each in case.references if each.id in evidence.ratios]

    def alert(kind: Kind, state: State, before: Result, change: Interval) -> Alert:
        return Alert(watch.series, kind, state, before.id, tonight.id, tonight.run, None, change, reproduce)

    for reference, ratio in timed:
        if confirms_slower(ratio):
            found = alert(Kind.REGRESSION, State.OPEN, reference, _interval(ratio))
            for known in pending:  # the same alert, with tonight's figures
                announced = known.announced and known.kind == found.kind
                found = replace(found, id=known.id, opened=known.opened, announced=announced)
            return Standing(replace(watch, good=reference.id), (found,))

    against_good = evidence.ratios.get(case.good.id)
    gone = case.good in case.references and against_good is None
    if pending and (gone or (against_good and against_good.high > 1 + SAME_WITHIN)):
        return Standing(watch)  # closing it takes evidence too
    if is_inconclusive(case, evidence):
        return Standing(watch)
    mended = tuple(closed(each, State.MENDED, tonight.run) for each in pending)
    new_segment = segment_from(watch, tonight.id)
    if gone:
        assert tonight.summary and case.good.summary
        usual = median([each.ns_per_row for each in case.points[:-1]] or [case.good.summary.ns_per_row.value])
        change = Interval(tonight.summary.ns_per_row.value / usual, None, None)
        if change.value > 1 + SAME_WITHIN:
            return Standing(watch, (alert(Kind.UNCONFIRMED, State.OPEN, case.good, change),))
        return Standing(new_segment)

    for reference, ratio in timed:
        if ratio.p_value < SIGNIFICANCE and ratio.value < 1 / (1 + SAME_WITHIN):
            return Standing(
                new_segment, (*mended, alert(Kind.IMPROVEMENT, State.NOTED, reference, _interval(ratio)))
            )

    watch = replace(watch, good=tonight.id)
    if len(timed) < len(case.references):  # the pinned build is gone
        watch = replace(watch, pinned=tonight.id)
    if mended:
        return Standing(replace(watch, since=tonight.id), mended)
    if shift := _host_shift(case, evidence):
        return Standing(replace(watch, since=tonight.id), (alert(Kind.HOST, State.NOTED, case.good, shift),))
    return Standing(watch)


def closed(alert: Alert, state: State, run: int, note: str = "") -> Alert:
    """Whoever accepts an alert knows of it. That one was mended is news."""
    return replace(alert, state=state, closed=run, note=note, announced=state == State.ACCEPTED)


def segment_from(watch: Watch, result: int) -> Watch:
    return replace(watch, good=result, pinned=result, since=result)


def confirms_slower(ratio: Estimate) -> bool:
    return ratio.p_value < SIGNIFICANCE and ratio.value > 1 + SAME_WITHIN


def _host_shift(case: Case, evidence: Evidence) -> Interval | None:
    """The change of time, if the fresh rounds too lie wholly beyond the old level, on the same side."""
    level, time = case.level_left, evidence.time
    if not level or not time:
        return None
    if not level.side(time.low) == level.side(time.high) == level.side(case.points[-1].ns_per_row):
        return None
    return Interval(*(each / level.ns_per_row for each in (time.value, time.low, time.high)))


def _interval(ratio: Estimate) -> Interval:
    return Interval(ratio.value, ratio.low, ratio.high)
