"""The tables. A change here needs a migration, and `REVISION` must name it."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

REVISION = "0001"
VERSION_TABLE = "farm_version"

# Each baseline's speedup, low and high. Columns, not JSON: history reads hundreds of thousands of them.
SPEEDUP_COLUMNS = {
    "native": ("over_native", "over_native_low", "over_native_high"),
    "if-else": ("over_if_else", "over_if_else_low", "over_if_else_high"),
}
TIME_COLUMNS = ("ns_per_row", "ns_per_row_low", "ns_per_row_high")


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite drops time zones, so times are stored as naive UTC and made aware again when read."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _link(name: str, table: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), **{"nullable": False, **options})


def _shared(name: str, *columns: sa.Column[Any]) -> sa.Table:
    """A table whose rows many runs point to. `key` is a digest of the row, since NULLs defeat UNIQUE."""
    return sa.Table(name, metadata, _id(), sa.Column("key", sa.Text, nullable=False, unique=True), *columns)


runs = sa.Table(
    "runs",
    metadata,
    _id(),
    *_required(sa.Text, "status", "command", "controller"),
    *_required(sa.Integer, "pid"),
    *_required(sa.JSON, "plan"),
    *_optional(sa.Text, "nightly"),
    *_required(UtcTime, "started_at"),
    *_optional(UtcTime, "finished_at"),
)

machines = _shared(
    "machines",
    *_required(sa.Text, "host", "hardware", "arch", "system", "cpu", "cc", "compiler", "cflags"),
    *_required(sa.Boolean, "emulated"),
)

workloads = _shared(
    "workloads",
    *_required(sa.Text, "digest", "dataset", "notes"),
    *_required(sa.Integer, "features", "trees", "depth", "nodes", "rows"),
)

series = _shared(
    "series",
    *_required(sa.Text, "host", "hardware", "workload", "method"),
    *_optional(sa.Text, "pack", "isa"),
    *_optional(sa.Integer, "requested_registers", "batch"),
)

# The kernels that share rounds: one workload and batch size on one host in one run.
comparisons = sa.Table(
    "comparisons",
    metadata,
    _id(),
    _link("run", "runs", index=True),
    _link("machine", "machines"),
    _link("workload", "workloads"),
    *_required(sa.Text, "slot", "key"),
    *_required(sa.Boolean, "rematch", "finished", "superseded"),
    *_required(UtcTime, "at"),
)

# Summaries only. Nothing but `resume` and `show --samples` reads the far larger table of rounds.
results = sa.Table(
    "results",
    metadata,
    _id(),
    _link("comparison", "comparisons", index=True),
    _link("series", "series"),
    *_required(sa.Integer, "position", "rounds"),
    *_optional(sa.Integer, "registers"),
    *_required(sa.Text, "source"),
    *_optional(sa.Boolean, "verified"),
    *_required(sa.Boolean, "tracked"),  # a point of its series: timed to the end, and no rematch
    *_optional(sa.Double, *TIME_COLUMNS, *(name for names in SPEEDUP_COLUMNS.values() for name in names)),
    sa.Index("ix_results_series", "series", "tracked", "id"),
)

rounds = sa.Table(
    "rounds",
    metadata,
    _link("comparison", "comparisons", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    *_required(UtcTime, "at"),
    *_required(sa.JSON, "conditions"),
    *_required(sa.LargeBinary, "samples"),  # compressed JSON
)

logs = sa.Table(
    "logs",
    metadata,
    _id(),
    _link("run", "runs", index=True),
    *_required(sa.Text, "host", "stage", "message"),
    *_required(sa.Boolean, "failure"),
    *_required(UtcTime, "at"),
)

sources = sa.Table(
    "sources",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    *_required(UtcTime, "used_at"),
    *_required(sa.LargeBinary, "manifest"),  # compressed JSON: the units, and each file's digest
)

files = sa.Table(
    "files",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    *_required(sa.Integer, "size"),
    *_required(sa.LargeBinary, "content"),  # compressed
)

# The series that nightly jobs track, with the builds that tonight's is held against.
watches = sa.Table(
    "watches",
    metadata,
    _link("series", "series", primary_key=True),
    *_optional(sa.Text, "nightly"),
    _link("good", "results"),
    _link("pinned", "results"),
    _link("since", "results"),
)

alerts = sa.Table(
    "alerts",
    metadata,
    _id(),
    _link("series", "series"),
    _link("before", "results"),
    _link("after", "results"),
    _link("opened", "runs"),
    _link("closed", "runs", nullable=True),
    *_required(sa.Text, "kind", "state", "reproduce", "note"),
    *_optional(sa.Double, "ratio", "low", "high"),
    *_required(sa.Boolean, "announced"),
)
