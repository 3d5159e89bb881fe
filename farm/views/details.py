"""The list of runs, and what lies behind one run's results: logs, raw samples and sources."""

from collections.abc import Sequence
from pathlib import Path

from farm import labels
from farm.errors import InputError
from farm.views.tables import Cell, Table, print_output, print_table, printable
from farm_db import Result, Source, Store


def print_runs(store: Store, limit: int, output_format: str) -> None:
    runs = store.runs(limit)
    hosts = store.hosts_of([run.id for run in runs])
    rows, records = [], []
    for run in runs:
        seconds = round((run.finished_at - run.started_at).total_seconds()) if run.finished_at else None
        status = Cell(run.status, {"complete": "green", "running": "cyan"}.get(run.status, "red"))
        took = "" if seconds is None else f"{seconds // 60}:{seconds % 60:02}"
        rows.append(
            [run.id, labels.moment_text(run.started_at), took, status, ", ".join(hosts[run.id]), run.command]
        )
        records.append(
            {
                "run": run.id,
                "status": run.status,
                "started_at": run.started_at.isoformat(),
                "seconds": seconds,
            }
            | {"hosts": hosts[run.id], "command": run.command, "nightly": run.nightly}
        )
    notes = [] if runs else ["There are no runs yet. Start one with `farm run`."]
    table = Table(
        ("run", "started", "took", "status", "hosts", "command"), rows, "", notes, ("run", "started", "took")
    )
    print_output(output_format, [table], records)


def print_logs(store: Store, run: int, hosts: Sequence[str], output_format: str) -> None:
    rows = [
        (
            log.at.isoformat(timespec="seconds"),
            log.host,
            log.stage,
            Cell(log.message, "red" if log.failure else ""),
        )
        for log in store.logs(run)
        if log.host in hosts or not hosts
    ]
    notes = [] if rows else [f"Run {run} logged nothing."]
    print_table(Table(("at", "host", "stage", "message"), rows, notes=notes), output_format)


def print_samples(store: Store, results: Sequence[Result], output_format: str) -> None:
    rounds = {
        comparison: store.rounds(comparison) for comparison in {result.comparison for result in results}
    }
    rows = [
        (result.machine.host, labels.series_label(result), result.rematch, each.number, each.at, sample)
        for result in results
        for each in rounds[result.comparison]
        for sample in each.samples.get(result.position, ())
    ]
    print_table(Table(("host", "series", "rematch", "round", "at", "ns_per_row"), rows), output_format)


def print_sources(store: Store, results: Sequence[Result], output_format: str) -> None:
    kept = [(result, _source(store, result)) for result in _distinct(results)]
    records = [
        {"host": result.machine.host, "series": labels.series_label(result), "source": source.digest}
        | {"file": name, "text": content.decode()}
        for result, source in kept
        for name, content in source.files.items()
    ]
    if output_format in ("json", "csv"):
        print_output(output_format, [], records)
        return
    for record in records:
        heading = f"==> {record['host']}: {record['series']}: {record['file']} <=="
        text = printable(f"{heading}\n{record['text']}")
        print("\n".join(f"    {line}" for line in text.split("\n")) if output_format == "md" else text)


def save_sources(store: Store, results: Sequence[Result], folder: Path, output_format: str) -> None:
    rows = []
    for result in _distinct(results):
        source = _source(store, result)
        own = folder / f"{result.kernel.method}-{source.digest[:12]}"
        for name, content in source.files.items():
            if not (own / name).resolve().is_relative_to(folder.resolve()):  # others write a shared database
                raise InputError(f"The stored file {name!r} would land outside {folder}.")
            (own / name).parent.mkdir(parents=True, exist_ok=True)
            (own / name).write_bytes(content)
        rows.append((result.machine.host, labels.series_label(result), str(own)))
    print_table(Table(("host", "series", "folder"), rows), output_format)


def _distinct(results: Sequence[Result]) -> list[Result]:
    return list({result.kernel.source: result for result in results}.values())


def _source(store: Store, result: Result) -> Source:
    if source := store.source(result.kernel.source):
        return source
    raise InputError(
        f"The source of {labels.series_label(result)} is not in the database, which keeps sources within a "
        "budget. Narrow with --hosts, --method or --dataset, or run that kernel alone."
    )
