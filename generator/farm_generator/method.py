"""What a method is: a name, its settings, and a function that adds its code to a forest's common files."""

from collections.abc import Callable
from dataclasses import dataclass

from farm_generator.kernel import PACKS, Options
from farm_generator.layout import Layout
from farm_generator.sources import Sources
from farm_generator.target import Target

# Returns the number of registers that it holds values in, if that is a setting of the method.
Build = Callable[[Layout, Options, Sources], int | None]


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    build: Build
    baselines: tuple[str, ...] = ()  # what the paper compares it with
    registers: int | None = None  # the default count; None if it has no such setting
    packs: bool = False
    vectors: bool = False

    @property
    def assembly(self) -> bool:
        return self.registers is not None

    def options(
        self, target: Target, registers: int | None = None, pack: str | None = None, isa: str | None = None
    ) -> Options:
        """Defaults filled in and idle settings dropped, so that equal options mean the same kernel."""
        if registers is None or not self.assembly:
            registers = self.registers
        return Options(
            self.name,
            registers,
            (pack or PACKS[0]) if self.packs and registers else None,
            target.isas_up_to(isa)[-1] if self.vectors else None,
        )
