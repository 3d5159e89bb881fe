"""What differs between two results of a series."""

from typing import NamedTuple

from farm_db import MachineRecord, Result

BUILD_CAUSES = ("generated source", "compiler", "flags")


class Change(NamedTuple):
    cause: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.cause} (from {self.before or 'none'} to {self.after or 'none'})"


def changes(before: Result, after: Result) -> list[Change]:
    if before.workload.digest != after.workload.digest:  # then the source differs as a matter of course
        workload = Change("workload", before.workload.digest[:12], after.workload.digest[:12])
        return [workload, *changes_of(before.machine, "", after.machine, "")]
    return changes_of(before.machine, before.kernel.source, after.machine, after.kernel.source)


def changes_of(old: MachineRecord, old_source: str, new: MachineRecord, new_source: str) -> list[Change]:
    candidates = (
        Change("generated source", old_source[:12], new_source[:12]),
        Change("compiler", f"{old.cc}: {old.compiler}", f"{new.cc}: {new.compiler}"),
        Change("flags", old.cflags, new.cflags),
        Change("system", old.system, new.system),
        Change("hardware", f"{old.cpu} {old.hardware[:8]}", f"{new.cpu} {new.hardware[:8]}"),
    )
    return [change for change in candidates if change.before != change.after]


def same_build(one: Result, other: Result) -> bool:
    return not any(change.cause in BUILD_CAUSES for change in changes(one, other))
