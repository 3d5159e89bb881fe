"""A `Machine` for each instruction set."""

from farm_generator.isa.aarch64 import AArch64
from farm_generator.isa.x86_64 import X86
from farm_generator.machine import Machine

MACHINES: dict[str, type[Machine]] = {"x86_64": X86, "aarch64": AArch64}
