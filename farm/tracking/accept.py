"""Closing alerts by hand."""

from collections.abc import Collection
from dataclasses import replace

from farm.tracking.judge import closed, segment_from
from farm_db import Kind, Standing, State, Store


def accept_alerts(store: Store, ids: Collection[int | None], note: str, latest_run: int) -> None:
    """A slower build becomes the reference of a new segment. A stale series is no longer expected."""
    seen, decided = store.standings(), []
    for standing in seen.values():
        watch = standing.watch
        accepted = [alert for alert in standing.alerts if alert.id in ids]
        for alert in accepted:
            watch = (
                replace(watch, nightly=None) if alert.kind == Kind.STALE else segment_from(watch, alert.after)
            )
        if accepted:
            decided.append(
                Standing(watch, tuple(closed(each, State.ACCEPTED, latest_run, note) for each in accepted))
            )
    store.settle(seen, decided)
