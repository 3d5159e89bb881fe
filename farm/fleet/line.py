"""How a host's thread talks to the main thread."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

from farm import events
from farm.transport import Cancel, Cancelled

_POLL_SECONDS = 0.05

Answer = TypeVar("Answer")


@dataclass
class Line:
    host: str
    send: Callable[[events.Event], object]
    cancel: Cancel
    ask: Callable[[str], str]  # for a key's passphrase
    rounds: int = 0  # sent so far

    def report(self, stage: str, progress: float | None = None, detail: str = "") -> None:
        if self.cancel.is_set():
            raise Cancelled
        self.send(events.Working(self.host, stage, progress, detail))

    def pause(self) -> None:
        self.report("wait", detail="for other work on the controller")
        self.cancel.wait(_POLL_SECONDS)

    def wait_for(self, answer: Future[Answer]) -> Answer:
        while wait([answer], _POLL_SECONDS).not_done:
            if self.cancel.is_set():
                raise Cancelled
        return answer.result()
