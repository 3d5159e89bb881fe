"""Opening a database, its transactions, and its faults as one error that holds no password."""

import fcntl
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import sqlalchemy as sa

from farm_db import schema
from farm_db.values import digest_of

LOCK_WAIT_SECONDS = 30.0
_WRITER_LOCK = 0x6661726D  # any number that all controllers agree on
_PRAGMAS = "PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536"  # 64 MB: history visits a page per night


class StoreError(Exception):
    """The database cannot be used just now: it is locked, full, damaged or out of reach."""


class NotAStoreError(StoreError):
    """The path or URL does not name a database that this version can use."""


class Database:
    def __init__(self, location: str | Path) -> None:
        url = _parse(location)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # Built from safe parts, since a password may also stand in the query.
        self.name = str(url.database if self.is_sqlite else url.set(query={}).render_as_string())
        self._engine = _sqlite_engine(url) if self.is_sqlite else _postgresql_engine(url)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._transaction("read") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that other writers wait for, so it may look a row up and then insert it."""
        with self._transaction("write to") as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITER_LOCK)))
            yield connection

    @contextmanager
    def exclusive(self, name: str) -> Iterator[bool]:
        """Whether this process alone holds `name`, of all that share the database. The hold dies with it."""
        key = digest_of(name)[:15]
        if self.is_sqlite:
            with Path(f"{self.name}.{key}.lock").open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    held = True
                except BlockingIOError:
                    held = False
                yield held
            return
        with self.reading() as connection:
            held = connection.scalar(
                sa.select(sa.func.pg_try_advisory_lock(sa.cast(int(key, 16), sa.BigInteger)))
            )
            connection.commit()
            try:
                yield held
            finally:
                connection.invalidate()  # closing it frees the lock

    @contextmanager
    def _transaction(self, verb: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = " ".join(str(error.orig).split())
            kind = NotAStoreError if _sqlite_code(error) == sqlite3.SQLITE_NOTADB else StoreError
            raise kind(f"Cannot {verb} the database {self.name}: {cause}") from None

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            if self._revision(connection) == schema.REVISION:
                return
            if self.is_sqlite:
                _use_write_ahead_log(connection)
        migrations = import_module("farm_db.migrations")  # Alembic is slow to import
        with self.writing() as connection:
            migrations.upgrade(connection)

    def _revision(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if schema.VERSION_TABLE not in tables:
            if tables and (self.is_sqlite or set(tables) & set(schema.metadata.tables)):
                raise NotAStoreError(f"{self.name} holds another program's tables, such as {tables[0]!r}.")
            return None
        found = connection.scalar(
            sa.select(sa.column("version_num")).select_from(sa.table(schema.VERSION_TABLE))
        )
        if found and found > schema.REVISION:
            raise NotAStoreError(f"{self.name} was written by a newer farm. Upgrade this one.")
        return str(found)


def is_url(location: str) -> bool:
    """A mistyped URL counts too: taken for a path, its password would stand in messages and file names."""
    return bool(re.search(r"://|^postgres\S*:|password=", location))


def _parse(location: str | Path) -> sa.URL:
    if isinstance(location, Path) or not is_url(location):
        return sa.URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # No message repeats the text. After a bare @ in a password, the rest of it would pass for the server.
    if url is None or (url.get_backend_name() != "sqlite" and location.count("@") > 1):
        raise NotAStoreError(
            "The database URL is malformed. Write postgresql://USER:PASSWORD@SERVER:PORT/NAME, "
            "with %40 for an @ in the user or password."
        )
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise NotAStoreError(f"The database must be SQLite or PostgreSQL, not {url.get_backend_name()!r}.")
    return sa.URL.create("sqlite", database=url.database or ":memory:")


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    path = Path(url.database or "")
    if path.is_dir():
        raise NotAStoreError(f"{path} is a folder. Name a file in it, such as {path / 'results.sqlite'}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NotAStoreError(f"Cannot make a folder for the database {path}: {error.strerror}") from None
    engine = sa.create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None})
    sa.event.listen(engine, "connect", lambda connection, _: connection.executescript(_PRAGMAS))
    return engine


def _use_write_ahead_log(connection: sa.Connection) -> None:
    """So that readers never wait for a run. Of two processes that switch at once, SQLite turns one away."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except sa.exc.OperationalError as error:
            if _sqlite_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _sqlite_code(error: sa.exc.DBAPIError) -> int | None:
    return getattr(error.orig, "sqlite_errorcode", None)


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    wait_ms = round(LOCK_WAIT_SECONDS * 1000)
    limits = {
        "connect_timeout": "10",
        "tcp_user_timeout": str(wait_ms),
        "keepalives_idle": "10",
        # The second frees the writers' lock when its holder has vanished.
        "options": f"-c lock_timeout={wait_ms} -c idle_in_transaction_session_timeout={2 * wait_ms}",
    }
    try:
        return sa.create_engine(url.set(query={**limits, **url.query}), pool_pre_ping=True)
    except ImportError:
        raise NotAStoreError("PostgreSQL needs psycopg: install farm with its `postgres` extra.") from None
