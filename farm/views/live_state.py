"""What is known of each host so far, kept up to date from its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from farm import events
from farm.labels import BASELINES, kernel_label, shape_label
from farm_db import MachineRecord, Summary


@dataclass
class HostState:
    name: str
    machine: MachineRecord | None = None
    stage: str = "connect"
    progress: float | None = None
    detail: str = ""
    workload: str = ""
    item: tuple[int, int] = (1, 1)  # which of how many
    kernels: Sequence[str] = ()
    right: Mapping[int, bool] = field(default_factory=dict)
    summaries: Mapping[int, Summary] = field(default_factory=dict)
    rounds: int = 0
    winner: int | None = None  # of a sweep, once it is being timed again
    failure: str = ""  # the latest
    ended: bool = False

    def update(self, event: events.Event) -> None:
        match event:
            case events.Working():
                self.stage, self.progress, self.detail = event.stage, event.progress, event.detail
            case events.Probed():
                self.machine = event.machine
            case events.Started():
                record, batch = event.workload, f", batch {event.batch}" if event.batch else ""
                self.workload = f"{record.dataset}, {shape_label(record)}{batch}"
                self.item, self.kernels = (event.number, event.total), ()
                self.right, self.summaries, self.rounds, self.winner = {}, {}, 0, None
            case events.Opened(rematch=True):
                self.winner = self.kernels.index(kernel_label(event.kernels[-1]))
            case events.Opened():
                self.kernels = [kernel_label(kernel) for kernel in event.kernels]
            case events.Verified() if self.winner is None:
                self.right = event.right
            case events.Timed():
                self.rounds, self.progress, self.detail = event.round.number + 1, event.progress, ""
                if self.winner is None:
                    self.stage, self.summaries = "time", event.summaries
                elif fresh := event.summaries.get(len(BASELINES)):
                    self.stage, self.summaries = "rematch", {**self.summaries, self.winner: fresh}
            case events.Retrying():
                self.stage, self.progress = "retry", None
                self.detail = f"after {event.stage}: {event.message}"
            case events.Failed():
                self.failure = f"{event.stage}: {event.message}"
            case events.Ended():
                self.ended, self.progress, self.detail = True, None, ""
                self.stage = "failed" if self.failure else "done"

    @property
    def message(self) -> str:
        """What it waits for, else what went wrong."""
        return f"{self.stage} {self.detail}" if self.detail else self.failure and f"failed to {self.failure}"

    @property
    def counter(self) -> str:
        return "{}/{}".format(*self.item) if self.item[1] > 1 else ""

    @property
    def emulated(self) -> bool:
        return self.machine is not None and self.machine.emulated

    @property
    def contenders(self) -> list[int]:
        """The kernels that are not baselines, the fastest first."""
        times = {position: summary.ns_per_row.value for position, summary in self.summaries.items()}
        positions = range(len(BASELINES), len(self.kernels))
        return sorted(positions, key=lambda at: (at != self.winner, times.get(at, float("inf"))))

    @property
    def leader(self) -> int | None:
        """The kernel that stands for the host where there is room for one."""
        timed = (at for at in (*self.contenders, *reversed(range(len(BASELINES)))) if at in self.summaries)
        return next(timed, None)
