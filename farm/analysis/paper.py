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
# fmt: off
PUBLISHED: dict[tuple[str, str], tuple[Figures, ...]] = {
    ("native-node", "native"):      ((.86, .86, .86), (.87, .85, .88), (1.29, 1.32, 1.27), (1.00, 1.01, .99)),
    ("static-feature", "native"):   ((1.04, .99, 1.07), (1.19, 1.03, 1.3), (1.22, 1.07, 1.32), (.88, .82, .92)),
    ("hybrid-node", "native"):      ((.71, .66, .75), (.71, .62, .77), (.74, .63, .81), (.62, .54, .66)),
    ("hybrid-layer", "native"):     ((.74, .68, .78), (.74, .66, .79), (.82, .72, .88), (.66, .57, .72)),
    ("if-else-node", "if-else"):    ((.95, .94, .95), (.96, .96, .95), (1.06, 1.06, 1.06), (.99, .93, 1.03)),
    ("dynamic-feature", "if-else"): ((.91, .92, .90), (.92, .94, .91), (1.04, 1.07, 1.02), (.88, .81, .92)),
    ("hybrid-node", "if-else"):  ((1.77, 1.47, 1.97), (2, 1.65, 2.23), (1.66, 1.43, 1.81), (1.75, 1.36, 2.03)),
    ("hybrid-layer", "if-else"): ((1.84, 1.52, 2.06), (2.08, 1.75, 2.29), (1.84, 1.63, 1.97), (1.87, 1.41, 2.2)),
}
# fmt: on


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
