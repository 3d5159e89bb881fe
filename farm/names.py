"""Checks the names by which users ask for one kernel."""

from farm.errors import InputError, unknown_name
from farm_generator import ISAS, METHODS, PACKS, Options, Target


def kernel_options(
    method: str, target: Target, registers: int | None, pack: str | None, isa: str | None
) -> Options:
    for kind, name, valid in (("method", method, METHODS), ("pack", pack, PACKS), ("isa", isa, ISAS)):
        if name is not None and name not in valid:
            raise unknown_name(kind, name, valid)
    if isa is not None and isa not in target.isas_up_to(None):
        raise InputError(f"{target} has no {isa}. Choose from: {', '.join(target.isas_up_to(None))}.")
    if registers is not None and registers < 0:
        raise InputError(f"The number of registers cannot be negative: {registers}.")
    return METHODS[method].options(target, registers, pack, isa)
