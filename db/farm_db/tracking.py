"""What nightly tracking remembers: each series' references, and the alerts."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict

import sqlalchemy as sa

from farm_db.connection import Database
from farm_db.records import Alert, Interval, Kind, Standing, State, Watch
from farm_db.schema import alerts, watches
from farm_db.values import record_from


class Tracking(Database):
    def standings(self) -> dict[int, Standing]:
        """By series."""
        with self.reading() as connection:
            return _standings(connection)

    def alerts(self) -> list[Alert]:
        with self.reading() as connection:
            return _alerts(connection)

    def settle(self, seen: Mapping[int, Standing], decided: Collection[Standing]) -> None:
        """Store decisions that were made from `seen`, all or none.

        A series that someone has changed meanwhile, say by accepting its alert, keeps their change.
        """
        with self.writing() as connection:
            current = _standings(connection)
            for standing in decided:
                series = standing.watch.series
                if current.get(series) != seen.get(series) or current.get(series) == standing:
                    continue
                write = watches.update().filter_by(series=series) if series in current else watches.insert()
                connection.execute(write, asdict(standing.watch))
                for alert in standing.alerts:
                    row = asdict(alert)
                    row["ratio"], row["low"], row["high"] = row.pop("change") or (None, None, None)
                    write = alerts.update().filter_by(id=alert.id) if row.pop("id") else alerts.insert()
                    connection.execute(write, row)

    def mark_announced(self, announced: Collection[Alert]) -> None:
        with self.writing() as connection:
            for alert in announced:
                unchanged = alerts.update().filter_by(id=alert.id, state=alert.state)
                connection.execute(unchanged.values(announced=True))


def _standings(connection: sa.Connection) -> dict[int, Standing]:
    open_alerts = defaultdict(list)
    for alert in _alerts(connection, alerts.c.state == State.OPEN):
        open_alerts[alert.series].append(alert)
    rows = connection.execute(sa.select(watches))
    return {row.series: Standing(Watch(*row), tuple(open_alerts[row.series])) for row in rows}


def _alerts(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Alert]:
    found = []
    for row in connection.execute(sa.select(alerts).where(*conditions).order_by(alerts.c.id)).mappings():
        change = row["ratio"] and Interval(row["ratio"], row["low"], row["high"])
        typed = {"kind": Kind(row["kind"]), "state": State(row["state"]), "change": change}
        found.append(record_from(Alert, {**row, **typed}))
    return found
