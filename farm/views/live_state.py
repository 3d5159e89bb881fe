"""What is known of each host so far, kept up to date from its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from farm import events
from farm.views.labels import BASELINES, kernel_label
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
    rematch: bool = False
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
                self.workload = f"{record.dataset}, {record.trees} trees, depth {record.depth}{batch}"
                self.item, self.kernels, self.summaries = (event.number, event.total), (), {}
            case events.Opened():
                self.kernels = [kernel_label(kernel) for kernel in event.kernels]
                self.rematch, self.right, self.summaries = event.rematch, {}, {}
            case events.Verified():
                self.right = event.right
            case events.Timed():
                self.stage, self.detail = "rematch" if self.rematch else "time", ""
                self.summaries, self.progress = event.summaries, event.progress
            case events.Retrying():
                self.stage, self.progress, self.detail = "retry", None, f"{event.stage}: {event.message}"
            case events.Failed():
                self.failure = f"{event.stage}: {event.message}"
            case events.Ended():
                self.ended, self.progress, self.detail = True, None, ""
                self.stage = "failed" if self.failure else "done"

    @property
    def emulated(self) -> bool:
        return self.machine is not None and self.machine.emulated

    @property
    def rounds(self) -> int:
        return max((summary.rounds for summary in self.summaries.values()), default=0)

    @property
    def contenders(self) -> list[int]:
        """The kernels that are not baselines, the fastest first."""
        times = {position: summary.ns_per_row.value for position, summary in self.summaries.items()}
        return sorted(range(len(BASELINES), len(self.kernels)), key=lambda at: times.get(at, float("inf")))

    @property
    def leader(self) -> int | None:
        """The kernel that stands for the host where there is room for one."""
        timed = (at for at in (*self.contenders, *reversed(range(len(BASELINES)))) if at in self.summaries)
        return next(timed, None)
