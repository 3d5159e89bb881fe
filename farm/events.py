"""What happens on hosts, as values. Hosts' threads send them; the main thread alone stores and shows them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

from farm_db import KernelRecord, MachineRecord, Round, Source, Summary, WorkloadRecord


@dataclass(frozen=True)
class Event:
    host: str


@dataclass(frozen=True)
class Working(Event):
    """What the host is busy with, or waits for."""

    stage: str
    progress: float | None = None  # from 0 to 1
    detail: str = ""


@dataclass(frozen=True)
class Probed(Event):
    machine: MachineRecord


@dataclass(frozen=True)
class Started(Event):
    """The host turns to the next item of the plan."""

    number: int  # from 1
    total: int
    workload: WorkloadRecord
    batch: int | None


@dataclass(frozen=True)
class Opened(Event):
    """A comparison begins. The events that follow know its kernels by position."""

    slot: str
    machine: MachineRecord
    workload: WorkloadRecord
    batch: int | None
    kernels: Sequence[KernelRecord]
    sources: Sequence[Source]
    rematch: bool
    earlier: Future[list[Round]] = field(default_factory=Future)  # the answer: rounds that it has already


@dataclass(frozen=True)
class Verified(Event):
    right: Mapping[int, bool]


@dataclass(frozen=True)
class Timed(Event):
    round: Round
    summaries: Mapping[int, Summary]
    progress: float


@dataclass(frozen=True)
class Closed(Event):
    """The item's comparison, and its rematch if it has one, have all their rounds."""


@dataclass(frozen=True)
class Logged(Event):
    stage: str
    message: str


@dataclass(frozen=True)
class Retrying(Logged):
    """A passing fault."""


@dataclass(frozen=True)
class Failed(Logged):
    """Something is missing from the run: some kernels, or the rest of the host's work."""


@dataclass(frozen=True)
class Ended(Event):
    bug: BaseException | None = None


class Observer(Protocol):
    """Whoever watches a run."""

    def preparing(self, step: str) -> None: ...

    def note(self, text: str) -> None: ...

    def begin(self, run: int, hosts: Sequence[str]) -> None: ...

    def show(self, event: Event) -> None: ...

    def ask(self, prompt: str) -> str: ...
