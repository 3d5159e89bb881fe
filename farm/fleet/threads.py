"""Runs the hosts side by side, and hands their events to the main thread until all end or Ctrl-C comes."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from threading import Thread

from farm import events
from farm.transport import Cancel

WIND_DOWN_SECONDS = 3.0  # a host cleans up by itself once its connection ends, so this need not be long
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Threads:
    def __init__(self) -> None:
        self.cancel = Cancel()
        self._queue: SimpleQueue[events.Event | None] = SimpleQueue()  # None stands for Ctrl-C
        self.send = self._queue.put

    def run(self, visits: Sequence[Callable[[], None]], consume: Callable[[events.Event], object]) -> None:
        """Raises KeyboardInterrupt only once every round that had ended has been consumed."""
        threads = [Thread(target=visit, daemon=True) for visit in visits]
        running = len(threads)
        with self._signals_as_events():
            try:
                for thread in threads:
                    thread.start()
                while running and (event := self._queue.get()):
                    consume(event)
                    if isinstance(event, events.Ended):
                        running -= 1
                        if event.bug:
                            raise event.bug
            finally:
                self.cancel.set()
                deadline = time.monotonic() + WIND_DOWN_SECONDS
                for thread in filter(Thread.is_alive, threads):
                    thread.join(max(0.0, deadline - time.monotonic()))
            if running:
                for event in self._leftovers():
                    consume(event)
                raise KeyboardInterrupt

    def _leftovers(self) -> Iterator[events.Event]:
        try:
            while True:
                if (event := self._queue.get_nowait()) and not isinstance(event, events.Ended):
                    yield event
        except Empty:
            return

    @contextmanager
    def _signals_as_events(self) -> Iterator[None]:
        """So that Ctrl-C cannot land inside a transaction. A second one is not delayed."""

        def stop(number: int, _: object) -> None:
            signal.signal(number, previous[number])
            self._queue.put(None)

        previous = {int(number): signal.getsignal(number) for number in _STOP_SIGNALS}
        for number in previous:
            signal.signal(number, stop)
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
