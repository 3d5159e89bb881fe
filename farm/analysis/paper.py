"""Table 1 and the figures of "Register Your Forests", from our results.

A figure is a kernel's time divided by its baseline's, as a geometric mean.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from farm.analysis.side_by_side import Entry
from farm_db import KernelRecord

SIZES = ("all", "small", "large")
LARGEST_SMALL_DEPTH = 10
LEAST_REGISTERS = 5
CONTROLS = ("registers 0", "pack none")
MACHINES = ("EPYC 7742", "i7-8550U", "ThunderX2", "M1")

Figures = tuple[float | None, ...]  # by SIZES

# As published, but with the small and large columns paired up with their machines, and 0.99 for its 9.99.
_TABLE_ONE = {
    ("native-node", "native"): "0.86/0.86/0.86  0.87/0.85/0.88  1.29/1.32/1.27  1.00/1.01/0.99",
    ("static-feature", "native"): "1.04/0.99/1.07  1.19/1.03/1.30  1.22/1.07/1.32  0.88/0.82/0.92",
    ("hybrid-node", "native"): "0.71/0.66/0.75  0.71/0.62/0.77  0.74/0.63/0.81  0.62/0.54/0.66",
    ("hybrid-layer", "native"): "0.74/0.68/0.78  0.74/0.66/0.79  0.82/0.72/0.88  0.66/0.57/0.72",
    ("if-else-node", "if-else"): "0.95/0.94/0.95  0.96/0.96/0.95  1.06/1.06/1.06  0.99/0.93/1.03",
    ("dynamic-feature", "if-else"): "0.91/0.92/0.90  0.92/0.94/0.91  1.04/1.07/1.02  0.88/0.81/0.92",
    ("hybrid-node", "if-else"): "1.77/1.47/1.97  2.00/1.65/2.23  1.66/1.43/1.81  1.75/1.36/2.03",
    ("hybrid-layer", "if-else"): "1.84/1.52/2.06  2.08/1.75/2.29  1.84/1.63/1.97  1.87/1.41/2.20",
}
PUBLISHED: dict[tuple[str, str], list[Figures]] = {
    key: [tuple(map(float, machine.split("/"))) for machine in row.split()] for key, row in _TABLE_ONE.items()
}


@dataclass(frozen=True)
class Row:
    method: str
    baseline: str
    control: str | None
    figures: Figures
    kernels: int
    with_registers: Figures | None = None  # for a control: the real method on the same workloads


def control_of(kernel: KernelRecord) -> str | None:
    return CONTROLS[0] if kernel.requested_registers == 0 else CONTROLS[1] if kernel.pack == "none" else None


def relative_time(entry: Entry, baseline: str) -> float:
    return 1 / entry.summary.speedups[baseline].value


def of_method(entries: Iterable[Entry], method: str, baseline: str) -> list[Entry]:
    """The paper timed whole batches only."""
    return [
        entry
        for entry in entries
        if entry.result.kernel.method == method
        and baseline in entry.summary.speedups
        and not entry.result.batch
    ]


def table_one(entries: Sequence[Entry]) -> list[Row]:
    """One host's rows, each followed by those of its controls."""
    rows = []
    for method, baseline in PUBLISHED:
        timed = of_method(entries, method, baseline)
        real = _counted(timed, None)
        rows.append(Row(method, baseline, None, _figures(real, baseline), len(real)))
        for control in CONTROLS:
            if controls := _counted(timed, control):
                both = {entry.workload for entry in controls} & {entry.workload for entry in real}
                controls = [entry for entry in controls if entry.workload in both] or controls
                matched = _figures([entry for entry in real if entry.workload in both], baseline)
                rows.append(
                    Row(method, baseline, control, _figures(controls, baseline), len(controls), matched)
                )
    return rows


def _counted(entries: Iterable[Entry], control: str | None) -> list[Entry]:
    return [
        entry
        for entry in entries
        if control_of(entry.result.kernel) == control
        and entry.result.kernel.requested_registers not in range(1, LEAST_REGISTERS)
    ]


def _figures(entries: Sequence[Entry], baseline: str) -> Figures:
    times: dict[str, list[float]] = {size: [] for size in SIZES}
    for entry in entries:
        small = 0 < entry.result.workload.depth <= LARGEST_SMALL_DEPTH  # 0 is unlimited
        for size in ("all", "small" if small else "large"):
            times[size].append(relative_time(entry, baseline))
    return tuple(geometric_mean(each) if each else None for each in times.values())
