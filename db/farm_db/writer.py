"""What a run writes. Each call is one transaction, so whatever has returned survives a crash."""

import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from farm_db.connection import Database
from farm_db.records import KernelRecord, MachineRecord, Round, Summary, WorkloadRecord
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
from farm_db.values import digest_of, now, pack

LOG_LIMIT = 64_000  # characters of one message


class Writer(Database):
    def start_run(self, plan: Mapping[str, Any], command: str, nightly: str | None = None) -> int:
        """`plan` is any JSON that `resume` needs."""
        row = {"plan": plan, "command": command, "nightly": nightly, "started_at": now(), **_running()}
        with self.writing() as connection:
            return _insert(connection, runs, row)

    def reopen_run(self, run: int) -> None:
        """Take a run up again. Its failures become plain logs."""
        with self.writing() as connection:
            connection.execute(runs.update().where(runs.c.id == run).values(_running()))
            connection.execute(logs.update().where(logs.c.run == run).values(failure=False))

    def finish_run(self, run: int, status: str) -> None:
        with self.writing() as connection:
            connection.execute(runs.update().where(runs.c.id == run).values(status=status, finished_at=now()))

    def open_comparison(
        self,
        run: int,
        slot: str,
        machine: MachineRecord,
        workload: WorkloadRecord,
        batch: int | None,
        kernels: Sequence[KernelRecord],
        rematch: bool = False,
    ) -> int:
        """The comparison that fills `slot`, the caller's name for one host's share of one item of the plan.

        An earlier one in that slot is continued only if machine, workload and sources are all the same.
        Otherwise it is superseded: its rounds are kept, but no longer shown.
        """
        key = digest_of([asdict(machine), workload.digest, batch, [asdict(kernel) for kernel in kernels]])
        place = {"run": run, "slot": slot, "rematch": rematch, "superseded": False}
        in_slot = sa.select(comparisons.c.id, comparisons.c.key).filter_by(**place)
        with self.writing() as connection:
            if earlier := connection.execute(in_slot).first():
                if earlier.key == key:
                    return int(earlier.id)
                outdated = comparisons.update().filter_by(
                    run=run, slot=slot
                )  # a sweep takes its rematch along
                connection.execute(outdated.where(comparisons.c.id >= earlier.id).values(superseded=True))
                connection.execute(results.update().filter_by(comparison=earlier.id).values(tracked=False))
            links = {
                "machine": _shared_row(connection, machines, asdict(machine)),
                "workload": _shared_row(connection, workloads, asdict(workload)),
            }
            row = {**place, **links, "key": key, "finished": False, "at": now()}
            comparison = _insert(connection, comparisons, row)
            where = {"host": machine.host, "hardware": machine.hardware, "workload": workload.digest}
            for position, kernel in enumerate(kernels):
                options = {**asdict(kernel), **where, "batch": batch}
                row = {name: options.pop(name) for name in ("registers", "source")}
                row |= {"comparison": comparison, "position": position, "rounds": 0, "tracked": False}
                _insert(connection, results, {**row, "series": _shared_row(connection, series, options)})
            return comparison

    def set_verified(self, comparison: int, verified: Mapping[int, bool]) -> None:
        """Whether the kernel at each position predicted every row rightly."""
        with self.writing() as connection:
            _update_results(connection, comparison, {at: {"verified": ok} for at, ok in verified.items()})

    def add_round(self, comparison: int, round_: Round, summaries: Mapping[int, Summary]) -> None:
        """Store a round, and by position what all the rounds so far come to. A repeated number is refused."""
        row = {"comparison": comparison, "number": round_.number, "conditions": round_.conditions}
        with self.writing() as connection:
            connection.execute(rounds.insert(), {**row, "at": now(), "samples": pack(dict(round_.samples))})
            _update_results(connection, comparison, {at: _columns(each) for at, each in summaries.items()})

    def finish_comparison(self, comparison: int) -> None:
        """It needs no more rounds, and its results join their series."""
        finish = comparisons.update().filter_by(id=comparison).values(finished=True)
        timed = results.update().filter_by(comparison=comparison).where(results.c.rounds > 0)
        with self.writing() as connection:
            if not connection.scalar(finish.returning(comparisons.c.rematch)):
                connection.execute(timed.values(tracked=True))

    def add_log(self, run: int, host: str, stage: str, message: str, failure: bool = False) -> None:
        text = message[:LOG_LIMIT].replace("\0", "\N{REPLACEMENT CHARACTER}")  # PostgreSQL refuses NUL
        row = {"run": run, "host": host, "stage": stage, "message": text, "failure": failure, "at": now()}
        with self.writing() as connection:
            connection.execute(logs.insert(), row)


def _running() -> dict[str, Any]:
    return {"status": "running", "finished_at": None, "controller": socket.gethostname(), "pid": os.getpid()}


def _insert(connection: sa.Connection, table: sa.Table, row: Mapping[str, Any]) -> int:
    return int(connection.execute(table.insert().returning(table.c.id), row).scalar_one())


def _shared_row(connection: sa.Connection, table: sa.Table, row: Mapping[str, Any]) -> int:
    key = digest_of(row)
    found: int | None = connection.scalar(sa.select(table.c.id).filter_by(key=key))
    return found or _insert(connection, table, {**row, "key": key})


def _update_results(connection: sa.Connection, comparison: int, rows: Mapping[int, dict[str, Any]]) -> None:
    if rows:
        update = results.update().filter_by(comparison=comparison, position=sa.bindparam("at"))
        connection.execute(update, [{"at": position, **row} for position, row in rows.items()])


def _columns(summary: Summary) -> dict[str, Any]:
    row = {"rounds": summary.rounds, **dict(zip(TIME_COLUMNS, summary.ns_per_row, strict=True))}
    for baseline, names in SPEEDUP_COLUMNS.items():
        row.update(zip(names, summary.speedups.get(baseline, (None, None, None)), strict=True))
    return row
