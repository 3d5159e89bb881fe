"""Reading runs back."""

import gc
import os
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from farm_db.connection import Database
from farm_db.records import (
    Interval,
    KernelRecord,
    Log,
    MachineRecord,
    Point,
    Result,
    Round,
    RunRecord,
    Summary,
    WorkloadRecord,
)
from farm_db.schema import (
    SPEEDUP_COLUMNS,
    TIME_COLUMNS,
    comparisons,
    logs,
    machines,
    results,
    rounds,
    runs,
    series,
    workloads,
)
from farm_db.values import record_from, unpack


class Reader(Database):
    def runs(self, limit: int | None = None) -> list[RunRecord]:
        """The latest first."""
        return self._runs(sa.select(runs).order_by(runs.c.id.desc()).limit(limit))

    def run(self, run: int | None = None) -> RunRecord | None:
        """That run, or the latest."""
        found = self.runs(1) if run is None else self._runs(sa.select(runs).filter_by(id=run))
        return found[0] if found else None

    def results(self, run: int) -> list[Result]:
        return self._results(comparisons.c.run == run, ~comparisons.c.superseded)

    def results_by_id(self, ids: Collection[int]) -> dict[int, Result]:
        return {result.id: result for result in self._results(results.c.id.in_(_listed(ids)))}

    def latest_results(self) -> list[Result]:
        """The last point of every series."""
        point = results.alias()
        last = sa.select(sa.func.max(point.c.id)).filter_by(series=series.c.id, tracked=True)
        return self._results(
            results.c.id.in_(sa.select(last.scalar_subquery()).select_from(series).correlate())
        )

    def points(self, series_ids: Collection[int], last: int) -> dict[int, list[Point]]:
        """Up to `last` points of each series, the oldest first."""
        earlier = results.alias()
        oldest = sa.select(earlier.c.id).filter_by(series=series.c.id, tracked=True)
        oldest = oldest.order_by(earlier.c.id.desc()).offset(last - 1).limit(1)
        figures = results.c[*TIME_COLUMNS, *SPEEDUP_COLUMNS["native"]]
        query = (
            sa.select(comparisons.c.run, *figures, results.c.id, comparisons.c.machine)
            .add_columns(results.c.source, series.c.id)
            .select_from(series.join(results).join(comparisons))
            .where(series.c.id.in_(_listed(series_ids)), results.c.tracked == sa.true())
            .where(results.c.id >= sa.func.coalesce(oldest.correlate(series).scalar_subquery(), 0))
            .order_by(series.c.id, results.c.id)
        )
        found: dict[int, list[Point]] = {each: [] for each in series_ids}
        # A fleet's year takes seconds longer through SQLAlchemy's rows, or under the collector's eye.
        with self.reading() as connection, connection.execute(query) as rows, _no_garbage_collection():
            for each, own in groupby(rows.cursor, key=itemgetter(-1)):  # type: ignore[call-overload]
                found[each] = list(map(Point._make, own))
        return found

    def machines(self) -> dict[int, MachineRecord]:
        with self.reading() as connection:
            return _records(
                connection, machines, MachineRecord, set(connection.scalars(sa.select(machines.c.id)))
            )

    def rematches(self, run_ids: Collection[int]) -> list[Result]:
        return self._results(
            comparisons.c.run.in_(run_ids),
            comparisons.c.rematch,
            comparisons.c.finished,
            ~comparisons.c.superseded,
        )

    def finished_slots(self, run: int, rematch: bool = False) -> set[str]:
        done = {"run": run, "rematch": rematch, "finished": True, "superseded": False}
        with self.reading() as connection:
            return set(connection.scalars(sa.select(comparisons.c.slot).filter_by(**done)))

    def rounds(self, comparison: int) -> list[Round]:
        query = sa.select(rounds).filter_by(comparison=comparison).order_by(rounds.c.number)
        with self.reading() as connection:
            return [
                Round(
                    row.number,
                    {int(at): ns for at, ns in unpack(row.samples).items()},
                    row.conditions,
                    row.at,
                )
                for row in connection.execute(query)
            ]

    def logs(self, run: int) -> list[Log]:
        query = sa.select(logs).filter_by(run=run).order_by(logs.c.id)
        with self.reading() as connection:
            return [record_from(Log, row) for row in connection.execute(query).mappings()]

    def failures(self, run: int) -> list[Log]:
        return [log for log in self.logs(run) if log.failure]

    def hosts_of(self, run_ids: Collection[int]) -> dict[int, list[str]]:
        """The hosts that each run reached."""
        query = sa.select(comparisons.c.run, machines.c.host).join(machines).distinct()
        hosts: dict[int, list[str]] = {run: [] for run in run_ids}
        with self.reading() as connection:
            for run, host in sorted(connection.execute(query.where(comparisons.c.run.in_(run_ids)))):
                hosts[run].append(host)
        return hosts

    def _runs(self, query: sa.Select[Any]) -> list[RunRecord]:
        with self.reading() as connection:
            rows = connection.execute(query).mappings().all()
        return [
            replace(record_from(RunRecord, row), status="interrupted" if _was_killed(row) else row["status"])
            for row in rows
        ]

    def _results(self, *conditions: sa.ColumnElement[bool]) -> list[Result]:
        query = (
            sa.select(
                results,
                *comparisons.c["run", "at", "slot", "machine", "workload", "finished", "rematch"],
                *series.c["method", "requested_registers", "pack", "isa", "batch"],
            )
            .select_from(results.join(comparisons).join(series))
            .where(*conditions)
        )
        with self.reading() as connection:
            found = connection.execute(query)
            names = tuple(found.keys())
            rows = [dict(zip(names, row, strict=True)) for row in found]
            machine = _records(connection, machines, MachineRecord, {row["machine"] for row in rows})
            workload = _records(connection, workloads, WorkloadRecord, {row["workload"] for row in rows})
        for row in rows:
            row.update(machine=machine[row["machine"]], workload=workload[row["workload"]])
            row.update(kernel=record_from(KernelRecord, row), summary=_summary(row))
        return sorted((record_from(Result, row) for row in rows), key=lambda result: result.id)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _listed(ids: Collection[int]) -> sa.BindParameter[Any]:
    """For IN. The numbers are written into the statement, since there may be more than a driver can bind."""
    return sa.bindparam(None, sorted(set(ids)), sa.Integer, expanding=True, literal_execute=True)


def _records(connection: sa.Connection, table: sa.Table, kind: type, ids: set[int]) -> dict[int, Any]:
    rows = connection.execute(sa.select(table).where(table.c.id.in_(_listed(ids)))).mappings()
    return {row["id"]: record_from(kind, row) for row in rows}


def _summary(row: dict[str, Any]) -> Summary | None:
    if not row["rounds"]:
        return None
    speedups = {
        baseline: Interval(row[value], row[low], row[high])
        for baseline, (value, low, high) in SPEEDUP_COLUMNS.items()
        if row[value] is not None
    }
    return Summary(row["rounds"], Interval(*(row[name] for name in TIME_COLUMNS)), speedups)


def _was_killed(run: sa.RowMapping) -> bool:
    """Whether a run that never finished has lost its controller. Only that machine can tell."""
    if run["status"] != "running" or run["controller"] != socket.gethostname():
        return False
    try:
        os.kill(run["pid"], 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
