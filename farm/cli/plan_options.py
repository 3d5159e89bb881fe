"""The options that say what to measure. `run` and `nightly` both take them."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from farm.plan import Plan

Many = list[str] | None


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class PlanOptions:
    """As they were typed. farm.plan reads them, exactly as it reads a suite file's."""

    hosts: Annotated[Many, _option("hosts", "LIST", "all (the default), names, or tag:NAME.")] = None
    method: Annotated[
        Many, _option("method", "LIST", "Names from `farm methods`, paper or all. Default: hybrid-node.")
    ] = None
    dataset: Annotated[Many, _option("dataset", "LIST", "Known names or files. Default: digits.")] = None
    label: Annotated[
        str | None, _option("label", "COLUMN", "The label column, by name or from 1. Default: the last.")
    ] = None
    task: Annotated[
        str | None, _option("task", "TASK", "classification or regression. Default: told from the labels.")
    ] = None
    trees: Annotated[Many, _option("trees", "LIST", "Trees in the forest to train. Default: 25.")] = None
    depth: Annotated[Many, _option("depth", "LIST", "Their depth, or 0 for no limit. Default: 5.")] = None
    model: Annotated[
        str | None,
        _option("model", "FILE", "A trained model in place of training; --dataset gives its rows."),
    ] = None
    registers: Annotated[
        Many, _option("registers", "LIST", "Registers to hold values in; 0 is a control. Default: 20 or 10.")
    ] = None
    pack: Annotated[
        Many,
        _option("pack", "LIST", "What a register holds: split (the default), full, or none as a control."),
    ] = None
    isa: Annotated[
        Many, _option("isa", "LIST", "A cap: scalar, avx2, avx512 or neon. Default: the host's best.")
    ] = None
    batch: Annotated[Many, _option("batch", "LIST", "Rows a call; 1 measures latency. Default: all.")] = None
    suite: Annotated[
        str | None, _option("suite", "FILE", "A TOML file of these options, or paper. Options override it.")
    ] = None
    rounds: Annotated[
        int | None, _option("rounds", "N", "Exactly this many rounds; with the next two, at least this many.")
    ] = None
    precision: Annotated[
        float | None, _option("precision", "PERCENT", "Stop when every interval is this tight. Default: 1.")
    ] = None
    budget: Annotated[
        float | None, _option("budget", "SECONDS", "Or when a workload's rounds took this long. Default: 6.")
    ] = None

    def plan(self) -> "Plan":
        from farm.plan import make_plan

        return make_plan(
            {name: value for name, value in self._given().items() if name != "suite"}, self.suite
        )

    def arguments(self) -> list[str]:
        """The words that would give these options again."""
        lists = {name: value if isinstance(value, list) else [value] for name, value in self._given().items()}
        return [
            word for name, values in lists.items() for value in values for word in (f"--{name}", str(value))
        ]

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def with_plan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of PlanOptions in place of the command's first parameter."""
    fields = inspect.signature(PlanOptions).parameters
    _, *own = inspect.signature(command).parameters.values()
    parameters = [*fields.values(), *own]

    @wraps(command)
    def expanded(**values: Any) -> None:
        command(PlanOptions(**{name: values.pop(name) for name in fields}), **values)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
