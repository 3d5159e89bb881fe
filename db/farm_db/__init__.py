"""Where results are kept: SQLite by default, or a PostgreSQL server that several controllers share."""

from farm_db.connection import NotAStoreError, StoreError, is_url
from farm_db.reader import Reader
from farm_db.records import (
    Alert,
    Interval,
    KernelRecord,
    Kind,
    Log,
    MachineRecord,
    Point,
    Result,
    Round,
    RunRecord,
    Source,
    Standing,
    State,
    Summary,
    Watch,
    WorkloadRecord,
)
from farm_db.sources import Sources
from farm_db.tracking import Tracking
from farm_db.writer import Writer


class Store(Writer, Reader, Sources, Tracking):
    """`Store(path or URL)` makes or upgrades the database. Any method may raise `StoreError`."""

    def finish_run(self, run: int, status: str) -> None:
        super().finish_run(run, status)
        self.prune_sources()


__all__ = [
    "Alert",
    "Interval",
    "KernelRecord",
    "Kind",
    "Log",
    "MachineRecord",
    "NotAStoreError",
    "Point",
    "Result",
    "Round",
    "RunRecord",
    "Source",
    "Standing",
    "State",
    "Store",
    "StoreError",
    "Summary",
    "Watch",
    "WorkloadRecord",
    "is_url",
]
