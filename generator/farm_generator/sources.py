"""A kernel's files in the making."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from numpy.typing import NDArray

from farm_generator.kernel import Kernel
from farm_generator.listing import Listing
from farm_generator.target import Target

# The C that is the same for every forest.
RUNTIME = {path.name: path.read_bytes() for path in (files("farm_generator") / "runtime").iterdir()}

_INCLUDED = re.compile(rb'(?:#include|\.incbin) "([^"]+)"')

Tables = Mapping[str, NDArray[Any]]


class Sources:
    def __init__(self, target: Target) -> None:
        self.target = target
        self._files: dict[str, bytes] = {}
        self._units: list[str] = []

    def add(self, name: str, text: str | None = None) -> None:
        """Add a generated file, or else the runtime's file of that name. What it includes comes along."""
        self._files[name] = RUNTIME[name] if text is None else text.encode()
        if not name.endswith(".h"):
            self._units.append(name)

    def add_tables(self, group: str, tables: Tables) -> None:
        """Each table becomes the symbol `forest_NAME`. As binary files they cost the assembler nothing."""
        listing = Listing(self.target, f"Tables: {group}.")
        for name, table in tables.items():
            self._files[f"{name}.bin"] = table.tobytes()
            listing.define(f"forest_{name}", code=False)
            listing.emit(f'.incbin "{name}.bin"' if table.size else ".byte 0")
        listing.emit(".zero 64")  # vector loads may run past a table's last entry
        self.add(f"{group}_tables.S", listing.text())

    def add_variants(self, engine: str, isas: tuple[str, ...], constants: Mapping[str, object]) -> None:
        """Compile the driver and an engine once for each instruction set."""
        self.add("engine.h", defines(constants) + f'#include "{engine}"\n')
        self.add("variants.h", defines({f"HAS_{isa.upper()}": 1 for isa in isas}))
        self.add("predict.c")
        for isa in isas:
            headers = (f"{isa}.h", "engine.h", "driver.h")
            included = "".join(f'#include "{header}"\n' for header in headers)
            self.add(f"{isa}.c", defines({"VARIANT": f"forest_{isa}"}) + included + "END_OF_VARIANT\n")

    def kernel(self, registers: int | None = None) -> Kernel:
        available = RUNTIME | self._files
        units = {unit: _read_by(unit, available) for unit in self._units}
        used = sorted({name for reads in units.values() for name in reads})
        return Kernel({name: available[name] for name in used}, units, registers)


def defines(constants: Mapping[str, object]) -> str:
    return "".join(
        f"#define {name} {int(value) if isinstance(value, bool) else value}\n"
        for name, value in constants.items()
    )


def _read_by(unit: str, available: Mapping[str, bytes]) -> tuple[str, ...]:
    reads = [unit]
    for name in reads:
        if not name.endswith(".bin"):
            included = dict.fromkeys(match.decode() for match in _INCLUDED.findall(available[name]))
            reads += [other for other in included if other not in reads]
    return tuple(reads)
