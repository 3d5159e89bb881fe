"""Keeps the controller's own work away from timing, for when the controller is a host too.

Any number of threads and processes may prepare, and any number may time, but never both at once.
"""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO

from farm.cache import cached_folder

Pause = Callable[[], object]  # called again and again while the other side works; it should sleep a little


def preparing(pause: Pause) -> AbstractContextManager[None]:
    """Around training and generating."""
    return _side("preparing", "timing", pause)


def timing(pause: Pause) -> AbstractContextManager[None]:
    """Around a round on the controller's own machine."""
    return _side("timing", "preparing", pause)


@contextmanager
def _side(mine: str, theirs: str, pause: Pause) -> Iterator[None]:
    folder = cached_folder("locks", "quiet", lambda _: None)
    with (folder / mine).open("a") as presence:
        # Whoever waits holds the turnstile, so the other side drains and cannot starve it.
        with (folder / "turnstile").open("a") as turnstile, (folder / theirs).open("a") as others:
            _take(turnstile, pause)
            _take(others, pause)
            fcntl.flock(presence, fcntl.LOCK_SH)
        yield


def _take(lock: IO[str], pause: Pause) -> None:
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pause()
