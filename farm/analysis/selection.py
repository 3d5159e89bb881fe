"""Narrowing results down to what the user named."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from farm.errors import InputError, unknown_name
from farm_db import MachineRecord, Result

_FIELDS: dict[str, Callable[[Result], object]] = {
    "host": lambda result: result.machine.host,
    "method": lambda result: result.kernel.method,
    "dataset": lambda result: result.workload.dataset,
    "trees": lambda result: result.workload.trees,
    "depth": lambda result: result.workload.depth,
}


def select(results: Sequence[Result], wanted: Mapping[str, Sequence[Sequence[str]]]) -> list[Result]:
    """The results that match in each field. Each word stands for some names, of which one must occur."""
    chosen = list(results)
    for field, words in wanted.items():
        if words and results:
            known = {str(_FIELDS[field](result)) for result in results}
            for names in words:
                if known.isdisjoint(names):
                    raise InputError(f"No result matches. {unknown_name(field, names[0], sorted(known))}")
            allowed = {name for names in words for name in names}
            chosen = [result for result in chosen if str(_FIELDS[field](result)) in allowed]
    if results and not chosen:
        raise InputError("No result matches all of these options at once.")
    return chosen


def setup_of(machine: MachineRecord) -> tuple[str, ...]:
    """Results may share a column only if these agree."""
    return machine.host, machine.hardware, machine.cc, machine.compiler, machine.cflags


def on_latest_setups(results: Iterable[Result]) -> list[Result]:
    """Leaves out what a host measured with other hardware, compiler or flags than it last had."""
    ordered = sorted(results, key=lambda result: result.id)
    latest = {result.machine.host: setup_of(result.machine) for result in ordered}
    return [result for result in ordered if setup_of(result.machine) == latest[result.machine.host]]
