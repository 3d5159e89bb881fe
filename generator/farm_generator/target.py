"""What code is generated for: an instruction set and an operating system."""

from dataclasses import dataclass

# The vector instructions of each architecture, from the least to the most.
VECTOR_ISAS = {"x86_64": ("scalar", "avx2", "avx512"), "aarch64": ("scalar", "neon")}
ISAS = tuple(dict.fromkeys(isa for isas in VECTOR_ISAS.values() for isa in isas))


@dataclass(frozen=True)
class Target:
    arch: str
    system: str

    def __str__(self) -> str:
        return f"{self.arch}-{self.system}"

    def isas_up_to(self, cap: str | None) -> tuple[str, ...]:
        """The vector instruction sets that a cap allows. Another architecture's cap restricts nothing."""
        isas = VECTOR_ISAS[self.arch]
        return isas[: isas.index(cap) + 1] if cap in isas else isas


TARGETS = {
    str(target): target
    for target in (Target(arch, system) for system in ("linux", "macos") for arch in VECTOR_ISAS)
}
