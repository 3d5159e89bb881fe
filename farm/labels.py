"""How kernels, workloads, machines and figures are written, wherever they are shown."""

from datetime import datetime

from farm_db import Interval, KernelRecord, MachineRecord, Result, WorkloadRecord

BASELINES = ("native", "if-else")
EMULATED_NOTE = "Emulated times check the code. They say nothing of that CPU, and are never ranked."


def kernel_label(kernel: KernelRecord) -> str:
    registers = None if kernel.requested_registers is None else f"r={kernel.requested_registers}"
    if registers and kernel.registers not in (None, kernel.requested_registers):
        registers += f"({kernel.registers})"
    return " ".join(filter(None, (kernel.method, registers, kernel.pack, kernel.isa)))


def shape_label(workload: WorkloadRecord) -> str:
    return f"{workload.trees} tree{'s' * (workload.trees != 1)}, depth {workload.depth or 'unlimited'}"


def workload_label(result: Result) -> str:
    batch = f", batch {result.batch}" if result.batch else ""
    return f"{result.workload.dataset}, {shape_label(result.workload)}{batch}"


def series_label(result: Result) -> str:
    return f"{kernel_label(result.kernel)} on {workload_label(result)}"


def host_label(machine: MachineRecord) -> str:
    return machine.host + (" (emulated)" if machine.emulated else "")


def setup_label(machine: MachineRecord) -> str:
    return f"{machine.cpu}, {machine.compiler}, {machine.cflags}"


def time_text(ns: float) -> str:
    return f"{ns:,.{0 if ns >= 1000 else 1 if ns >= 10 else 2}f}"


def speedup_text(speedup: Interval) -> str:
    bounds = "" if speedup.low is None else f" [{speedup.low:.2f}, {speedup.high:.2f}]"
    return f"{speedup.value:.2f}x{bounds}"


def change_text(ratio: Interval) -> str:
    """A ratio of times as a percentage: +5% is slower."""
    value, low, high = (None if each is None else f"{each - 1:+.1%}" for each in ratio)
    return f"{value} [{low}, {high}]" if low else f"{value}"


def moment_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
