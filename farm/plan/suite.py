"""From a suite file and the command line, which overrides it, to a plan."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from farm.errors import InputError, unknown_name
from farm.plan.effort import Effort
from farm.plan.plan import Plan
from farm.plan.sweep import Settings, Sweep
from farm.toml_file import read_toml, validate
from farm.workloads import check

BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
TRAINING_KEYS = ("trees", "depth", "task")


class _SuiteFile(Settings):
    sweep: tuple[dict[str, Any], ...] = ()


def make_plan(options: Mapping[str, Any], suite: str | None = None) -> Plan:
    """`options` holds those that were given, named as in a suite file."""
    typed = validate(Settings, options, "Bad option").located(Path.cwd()).given()
    common, parts = _read_suite(suite) if suite is not None else ({}, [])
    sweeps = [Sweep.model_validate(_override({**common, **part}, typed)) for part in parts or [{}]]
    settings = Settings.model_validate(common | typed)
    plan = Plan(settings.hosts, tuple(dict.fromkeys(sweeps)), _effort(settings), secrets.randbits(32))
    for spec in dict.fromkeys(item.workload for item in plan.items):
        check(spec)
    return plan


def _read_suite(suite: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The file's top level, and each of its [[sweep]] tables."""
    path = BUILT_IN.get(suite, Path(suite))
    if not path.suffix and not path.exists():
        raise unknown_name("suite", suite, [*BUILT_IN, *map(str, path.parent.glob("*.toml"))])
    if not (document := read_toml(path)):
        raise InputError(f"{path} sets no option. Is it the right file?")
    if isinstance(document.get("sweep"), dict):
        raise InputError(f"{path}: a sweep starts with [[sweep]], in double brackets.")
    common = validate(_SuiteFile, document, str(path)).located(path.parent).given()
    parts = []
    for number, part in enumerate(common.pop("sweep", ()), start=1):
        where = f"{path}, sweep {number}"
        if misplaced := sorted(part.keys() & (Settings.model_fields.keys() - Sweep.model_fields.keys())):
            raise InputError(f"{where}: `{misplaced[0]}` holds for the whole run. Put it above [[sweep]].")
        parts.append(validate(Sweep, part, where).located(path.parent).given())
    return common, parts


def _override(suite: Mapping[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's values. A model on the command line replaces the forests that the suite would train."""
    kept = {key: value for key, value in suite.items() if not ("model" in typed and key in TRAINING_KEYS)}
    return {key: value for key, value in {**kept, **typed}.items() if key in Sweep.model_fields}


def _effort(settings: Settings) -> Effort:
    """A number of rounds is exact, unless a precision or a budget asks for more."""
    exact = settings.rounds is not None and settings.precision is None
    return Effort(
        least=settings.rounds or Effort.least,
        precision=settings.precision / 100 if settings.precision else Effort.precision,
        budget=settings.budget if settings.budget is not None else 0 if exact else Effort.budget,
    )
