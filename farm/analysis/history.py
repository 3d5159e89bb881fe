"""Series over time, with what happened to each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from farm.analysis.changes import changes_of
from farm.labels import change_text
from farm_db import Alert, Kind, MachineRecord, Point, Result, State, Store

STALE_AFTER = timedelta(days=2)


class Event(NamedTuple):
    run: int
    kind: str  # a change's cause, or an alert's kind
    text: str


@dataclass(frozen=True)
class History:
    latest: Result
    points: list[Point]
    events: list[Event]
    troubles: list[Kind]  # what stands against it now


def troubles(store: Store, latest: Sequence[Result]) -> dict[int, list[Kind]]:
    """By series: its open alerts. It is also stale if its nightly job has stopped running altogether."""
    standings, found = store.standings(), {}
    for result in latest:
        if standing := standings.get(result.series):
            kinds = [alert.kind for alert in standing.alerts]
            overdue = standing.watch.nightly is not None and datetime.now(UTC) - result.at > STALE_AFTER
            found[result.series] = kinds + [Kind.STALE] * (overdue and Kind.STALE not in kinds)
    return {series: kinds for series, kinds in found.items() if kinds}


def histories(store: Store, latest: Sequence[Result], last: int) -> list[History]:
    points = store.points([result.series for result in latest], last)
    machines, trouble = store.machines(), troubles(store, latest)
    events: dict[int, list[Event]] = defaultdict(list)
    for alert in store.alerts():
        events[alert.series] += _alert_events(alert)
    found = []
    for result in latest:
        own = points[result.series]
        recent = [event for event in events[result.series] if event.run >= own[0].run]
        recent = sorted(_change_events(own, machines) + recent, key=lambda event: event.run)
        found.append(History(result, own, recent, trouble.get(result.series, [])))
    return found


def _change_events(points: Sequence[Point], machines: Mapping[int, MachineRecord]) -> list[Event]:
    return [
        Event(new.run, change.cause, str(change))
        for old, new in pairwise(points)
        if old.machine != new.machine or old.source != new.source
        for change in changes_of(machines[old.machine], old.source, machines[new.machine], new.source)
    ]


def _alert_events(alert: Alert) -> list[Event]:
    size = f" {change_text(alert.change)}" if alert.change else ""
    events = [Event(alert.opened, alert.kind, f"{alert.kind}{size}")]
    if alert.closed and alert.state in (State.MENDED, State.ACCEPTED):
        note = f": {alert.note}" if alert.note else ""
        events.append(Event(alert.closed, alert.state, f"{alert.kind} {alert.state}{note}"))
    return events
