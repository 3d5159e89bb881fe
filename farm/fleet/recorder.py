"""Writes events to the store as they arrive."""

from collections import defaultdict

from farm import events
from farm_db import Store


class Recorder:
    def __init__(self, store: Store, run: int) -> None:
        self._store, self._run = store, run
        self._open: dict[str, list[int]] = defaultdict(list)  # by host: a sweep, then perhaps its rematch
        self._kept: set[str] = set()

    def record(self, event: events.Event) -> None:
        store, opened = self._store, self._open[event.host]
        match event:
            case events.Started():
                opened.clear()
            case events.Opened():
                for source in event.sources:
                    if source.digest not in self._kept:
                        store.keep_source(self._run, source)
                        self._kept.add(source.digest)
                what = (event.machine, event.workload, event.batch, event.kernels)
                opened.append(store.open_comparison(self._run, event.slot, *what, event.rematch))
                event.earlier.set_result(store.rounds(opened[-1]))
            case events.Verified():
                store.set_verified(opened[-1], event.right)
            case events.Timed():
                store.add_round(opened[-1], event.round, event.summaries)
            case events.Closed():
                for comparison in reversed(opened):  # a sweep is never finished before its rematch
                    store.finish_comparison(comparison)
            case events.Logged():
                store.add_log(
                    self._run, event.host, event.stage, event.message, isinstance(event, events.Failed)
                )
