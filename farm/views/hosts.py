"""The registered hosts, and what a check found."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from farm.hosts import Host
from farm.views.tables import Cell, Table, print_output

if TYPE_CHECKING:
    from farm.checkup import Checkup


def print_hosts(hosts: Sequence[Host], path: Path | None, output_format: str) -> None:
    rows = [
        (host.name, host.address, f"{host.cc} {host.cflags}", host.emulator, host.cpu, ", ".join(host.tags))
        for host in hosts
    ]
    source = f"From {path}." if path else "There is no hosts.toml here or in a parent folder."
    notes = [source] if hosts else [f"No host is registered in {path}."]
    table = Table(("host", "address", "compiler", "emulator", "cpu", "tags"), rows, notes=notes)
    print_output(output_format, [table], [host.model_dump() for host in hosts])


def print_checkups(checkups: "Sequence[Checkup]", output_format: str) -> None:
    rows, details = [], []
    for checkup in checkups:
        name, machine, floor = checkup.host.name, checkup.machine, checkup.noise_floor
        status = Cell("failed", "red") if checkup.failure else Cell("ok", "green")
        facts = (machine.cpu, machine.target, machine.isas[-1], machine.cores) if machine else (None,) * 4
        rows.append((name, status, *facts, floor and f"±{floor.half_width:.1%}"))
        lines = [f"{machine.system}; {machine.compiler}"] if machine else []
        lines += [f"Failed at {checkup.failure}"] if checkup.failure else []
        details.append(Table((), (), title=name, notes=[*lines, *checkup.advice]))
    columns = ("host", "status", "CPU", "target", "ISA", "cores", "noise")
    measured = any(checkup.noise_floor for checkup in checkups)
    notes = ["Noise is half the 95% interval of a baseline timed against itself."] if measured else []
    summary = Table(columns, rows, notes=notes, right=columns[-2:])
    print_output(output_format, [summary, *details], [_record(checkup) for checkup in checkups])


def _record(checkup: "Checkup") -> dict[str, Any]:
    machine, floor, failure = checkup.machine, checkup.noise_floor, checkup.failure
    return {
        "host": checkup.host.name,
        "ok": failure is None,
        "target": machine and str(machine.target),
        **{
            name: machine and getattr(machine, name)
            for name in ("cpu", "isas", "cores", "system", "compiler")
        },
        "emulated": machine and machine.emulated,
        "noise_floor": floor and floor.half_width,
        "self_ratio": floor and floor.value,
        "advice": checkup.advice,
        "stage": failure and failure.stage,
        "message": failure and failure.message,
    }
