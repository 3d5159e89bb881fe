"""The plain values that go into the store and come out of it. Times are aware and in UTC."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple


@dataclass(frozen=True)
class RunRecord:
    id: int
    status: str  # running, interrupted, or the word that the run was finished with
    started_at: datetime
    finished_at: datetime | None
    command: str
    plan: Mapping[str, Any]
    nightly: str | None  # the name of the nightly job, if one made the run


@dataclass(frozen=True)
class MachineRecord:
    """A host as a run found it."""

    host: str
    hardware: str  # a digest: other hardware under the same name starts new series
    arch: str
    system: str  # with its release
    cpu: str
    emulated: bool
    cc: str  # the command line
    compiler: str  # its version
    cflags: str


@dataclass(frozen=True)
class WorkloadRecord:
    digest: str
    dataset: str
    features: int
    trees: int
    depth: int
    nodes: int
    rows: int
    notes: str = ""


@dataclass(frozen=True)
class KernelRecord:
    method: str
    requested_registers: int | None
    pack: str | None
    isa: str | None
    registers: int | None  # the request, clamped to what the target leaves free
    source: str  # the digest of its sources


@dataclass(frozen=True)
class Source:
    """A kernel's files, and the files that each of its units reads."""

    digest: str
    files: Mapping[str, bytes]
    units: Mapping[str, tuple[str, ...]]


class Interval(NamedTuple):
    """A value with its 95% interval. One round gives no interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Summary:
    """What a kernel's rounds come to."""

    rounds: int
    ns_per_row: Interval
    speedups: Mapping[str, Interval] = field(default_factory=dict)  # by baseline


@dataclass(frozen=True)
class Round:
    number: int
    samples: Mapping[int, list[float]]  # raw ns per row, by the kernel's position in its comparison
    conditions: Mapping[str, Any] = field(default_factory=dict)  # such as load and frequency
    at: datetime | None = None  # set by the store


@dataclass(frozen=True)
class Result:
    """One kernel on one host in one run."""

    id: int
    run: int
    comparison: int
    position: int
    series: int
    at: datetime
    slot: str
    machine: MachineRecord
    workload: WorkloadRecord
    batch: int | None
    kernel: KernelRecord
    verified: bool | None  # None until its predictions are checked
    summary: Summary | None  # None until it is timed
    finished: bool
    rematch: bool  # the winner of a sweep, or one of its baselines, on fresh rounds


@dataclass(frozen=True)
class Log:
    host: str
    stage: str
    message: str
    at: datetime
    failure: bool


class Point(NamedTuple):
    """One result of a series, cut down to what history needs."""

    run: int
    ns_per_row: float
    low: float | None
    high: float | None
    speedup: float | None  # over `native`
    speedup_low: float | None
    speedup_high: float | None
    result: int
    machine: int
    source: str
    series: int


@dataclass(frozen=True)
class Watch:
    """What tonight's result of a series is held against. All but the first two are results."""

    series: int
    nightly: str | None  # the job that must measure it, if any still does
    good: int  # the last build that passed
    pinned: int  # the build that began the segment: small steps cannot creep away from it
    since: int  # where the history that describes today's host begins


class Kind(StrEnum):
    REGRESSION = "regression"
    UNCONFIRMED = "unconfirmed"  # slower than its history, and the last good build is gone
    STALE = "stale"
    IMPROVEMENT = "improvement"
    HOST = "host changed"  # the same binary takes another time
    RESTART = "new series"  # other hardware or another workload under the old name


class State(StrEnum):
    OPEN = "open"
    MENDED = "mended"
    ACCEPTED = "accepted"
    NOTED = "noted"  # news that asks for nothing


@dataclass(frozen=True)
class Alert:
    series: int
    kind: Kind
    state: State
    before: int  # results
    after: int
    opened: int  # runs
    closed: int | None = None
    change: Interval | None = None  # time after, over time before
    reproduce: str = ""
    note: str = ""
    announced: bool = False
    id: int | None = None  # set by the store


@dataclass(frozen=True)
class Standing:
    """A series' watch and its alerts: the open ones when read, the new or changed ones when written."""

    watch: Watch
    alerts: tuple[Alert, ...] = ()
