"""A run's plan. It is stored with the run, and is all that `resume` needs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

from farm.errors import InputError
from farm.plan.effort import Effort
from farm.plan.sweep import Sweep
from farm.workloads import DEFAULT_DEPTH, DEFAULT_TREES, WorkloadSpec
from farm_generator import BASELINES, METHODS, Options, Target

MAX_COMBINATIONS = 100_000


class Choice(NamedTuple):
    """A kernel as it was asked for, before any host is known."""

    method: str
    registers: int | None = None
    pack: str | None = None
    isa: str | None = None


@dataclass(frozen=True)
class Item:
    """Kernels to compare on one workload. Each host makes one comparison of it."""

    number: int
    workload: WorkloadSpec
    batch: int | None  # rows a call; None for all at once
    choices: tuple[Choice, ...]

    def slot(self, host: str) -> str:
        return f"{host}/{self.number}"

    def kernels(self, target: Target, isas: tuple[str, ...]) -> list[Options]:
        """The distinct kernels for a CPU that has `isas`, the baselines first."""
        options = []
        for method, registers, pack, cap in (*map(Choice, BASELINES), *self.choices):
            best = [isa for isa in target.isas_up_to(cap) if isa in isas][-1]
            options.append(METHODS[method].options(target, registers, pack, best))
        return list(dict.fromkeys(options))


@dataclass(frozen=True)
class Plan:
    hosts: tuple[str, ...]  # `all`, names and `tag:NAME`
    sweeps: tuple[Sweep, ...]
    effort: Effort
    seed: int  # of each round's order and placement

    @cached_property
    def items(self) -> list[Item]:
        """The union of the sweeps. Kernels on the same workload and batch share their rounds."""
        factors = [_factors(sweep) for sweep in self.sweeps]
        if (size := sum(prod(map(len, lists)) for lists in factors)) > MAX_COMBINATIONS:
            raise InputError(f"These options make {size:,} combinations; the limit is {MAX_COMBINATIONS:,}.")
        merged: dict[tuple[WorkloadSpec, int | None], list[Choice]] = {}
        for sweep, lists in zip(self.sweeps, factors, strict=True):
            for dataset, trees, depth, batch, *choice in product(*lists):
                spec = WorkloadSpec(dataset, sweep.label, trees, depth, sweep.model, sweep.task)
                merged.setdefault((spec, None if batch == "all" else batch), []).append(Choice(*choice))
        return [Item(number, *key, tuple(choices)) for number, (key, choices) in enumerate(merged.items())]

    def item_of(self, slot: str) -> Item:
        return self.items[int(slot.rpartition("/")[2])]

    def to_json(self) -> dict[str, Any]:
        # Groups are spelled out, since a later version may have more methods.
        sweeps = [{**sweep.given(), "method": sweep.methods} for sweep in self.sweeps]
        return {"hosts": self.hosts, "sweeps": sweeps, "effort": asdict(self.effort), "seed": self.seed}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        sweeps = tuple(map(Sweep.model_validate, stored["sweeps"]))
        return cls(tuple(stored["hosts"]), sweeps, Effort(**stored["effort"]), stored["seed"])


def _factors(sweep: Sweep) -> list[tuple[Any, ...]]:
    trees, depth = (None, None) if sweep.model else (DEFAULT_TREES, DEFAULT_DEPTH)
    optional = (sweep.batch, tuple(sweep.methods), sweep.registers, sweep.pack, sweep.isa)
    return [
        sweep.dataset,
        sweep.trees or (trees,),
        sweep.depth or (depth,),
        *(o or (None,) for o in optional),
    ]
