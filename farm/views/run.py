"""One run's results, as `run`, `resume`, `nightly` and `show` print them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from farm import labels
from farm.stats import verdict
from farm.views.tables import Cell, Table, print_output
from farm_db import Interval, Log, Result, Store, Summary

_FIGURES = ("ns/row", *(f"vs {baseline}" for baseline in labels.BASELINES), "rounds")


def print_run(
    store: Store,
    run: int,
    output_format: str,
    *,
    only: Sequence[Result] | None = None,
    more_tables: Sequence[Table] = (),
    more_keys: Mapping[str, Any] | None = None,
) -> None:
    record = store.run(run)
    assert record is not None
    results = sorted(only or store.results(run), key=lambda result: (result.machine.host, result.rematch))
    failures = store.failures(run)
    document = {
        "run": run,
        "status": record.status,
        "started_at": record.started_at.isoformat(),
        "finished_at": record.finished_at and record.finished_at.isoformat(),
        "command": record.command,
        "results": [result_document(result) for result in results if not result.rematch],
        "rematches": [result_document(result) for result in results if result.rematch],
        "failures": list(map(failure_document, failures)),
        **(more_keys or {}),
    }
    tables = [Table((), (), f"Run {run}: {record.status}, {labels.moment_text(record.started_at)}")]
    tables += _host_tables(results)
    tables += failure_tables(failures)
    print_output(output_format, [*tables, *more_tables], list(map(result_record, results)), document)


def failure_tables(failures: Sequence[Log]) -> list[Table]:
    rows = [(log.host, log.stage, Cell(log.message, "red")) for log in failures]
    return [Table(("host", "stage", "message"), rows, "Failures")] if rows else []


def failure_document(failure: Log) -> dict[str, str]:
    return {"host": failure.host, "stage": failure.stage, "message": failure.message}


def result_document(result: Result) -> dict[str, Any]:
    """A result as it stands in JSON."""
    machine, workload, kernel = result.machine, result.workload, result.kernel
    return {
        "run": result.run,
        "host": machine.host,
        "arch": machine.arch,
        "emulated": machine.emulated,
        "dataset": workload.dataset,
        "features": workload.features,
        "trees": workload.trees,
        "depth": workload.depth,
        "nodes": workload.nodes,
        "batch": result.batch,
        "method": kernel.method,
        "registers": kernel.registers,
        "requested_registers": kernel.requested_registers,
        "pack": kernel.pack,
        "isa": kernel.isa,
        "verified": bool(result.verified),
        **summary_document(result.summary),
        "rematch": result.rematch,
        "series": result.series,
        "at": result.at.isoformat(),
        "cpu": machine.cpu,
        "system": machine.system,
        "compiler": machine.compiler,
        "cflags": machine.cflags,
        "source": kernel.source,
        "workload": workload.digest,
        "rows": workload.rows,
        "notes": workload.notes,
    }


def summary_document(summary: Summary | None) -> dict[str, Any]:
    time = summary.ns_per_row if summary else (None, None, None)
    speedups = summary.speedups if summary else {}
    return {
        "rounds": summary.rounds if summary else 0,
        **dict(zip(("ns_per_row", "ns_per_row_low", "ns_per_row_high"), time, strict=True)),
        "speedups": {baseline: _speedup_document(speedup) for baseline, speedup in speedups.items()},
    }


def result_record(result: Result) -> dict[str, Any]:
    """A result as one flat row of CSV."""
    record: dict[str, Any] = {}
    for key, value in result_document(result).items():
        if key != "speedups":
            record[key] = value
            continue
        for baseline in labels.BASELINES:
            for part in ("ratio", "low", "high"):
                record[f"vs_{baseline.replace('-', '_')}_{part}"] = value.get(baseline, {}).get(part)
    return record


def _speedup_document(speedup: Interval) -> dict[str, Any]:
    ratio, low, high = speedup
    return {"ratio": ratio, "low": low, "high": high, "verdict": verdict(low or 0, high or float("inf"))}


def _host_tables(results: Sequence[Result]) -> list[Table]:
    comparisons: dict[int, list[Result]] = defaultdict(list)
    for result in results:
        comparisons[result.comparison].append(result)
    tables, named = [], set()
    for group in comparisons.values():
        first = group[0]
        title = f"{labels.host_label(first.machine)}: {labels.workload_label(first)}"
        title += ", the winner on fresh rounds" if first.rematch else f" ({first.workload.nodes:,} nodes)"
        notes = [first.workload.notes] if first.workload.notes and not first.rematch else []
        if first.machine not in named:
            named.add(first.machine)
            notes += [labels.setup_label(first.machine), *[labels.EMULATED_NOTE] * first.machine.emulated]
        tables.append(Table(("kernel", *_FIGURES), list(map(_row, group)), title, notes, _FIGURES))
    return tables


def _row(result: Result) -> list[object]:
    name, summary = labels.kernel_label(result.kernel), result.summary
    if summary is None:
        reason = (
            Cell("wrong predictions", "bold red") if result.verified is False else Cell("not timed", "dim")
        )
        return [name, reason, *[""] * len(labels.BASELINES), 0]
    speedups = [
        speedup_cell(summary.speedups.get(baseline), result.machine.emulated)
        if baseline != result.kernel.method
        else ""
        for baseline in labels.BASELINES
    ]
    return [name, labels.time_text(summary.ns_per_row.value), *speedups, summary.rounds]


def speedup_cell(speedup: Interval | None, emulated: bool) -> Cell:
    if speedup is None:
        return Cell("")
    faster, slower = (speedup.low or 0) > 1, (speedup.high or 1) < 1
    return Cell(
        labels.speedup_text(speedup), "dim" if emulated else "green" if faster else "red" if slower else ""
    )
