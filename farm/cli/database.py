"""Finding and opening the results database for a command."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import typer
from platformdirs import user_data_path

from farm.errors import ExitStatus, InputError
from farm.hosts import find_hosts_file
from farm.views.tables import printable
from farm_db import NotAStoreError, Result, RunRecord, Store, StoreError, is_url


def database_location(database: str | None, hosts_file: Path | None) -> str:
    if database:
        return database
    found = find_hosts_file(hosts_file)
    return str((found.parent / "db" if found else user_data_path("forest-farm")) / "results.sqlite")


@contextmanager
def open_store(database: str | None, hosts_file: Path | None, create: bool = True) -> Iterator[Store]:
    """The store, for the length of a command. A fault of the database ends the command as incomplete.

    Commands that only read pass `create=False`, so that a mistyped path leaves no file behind.
    """
    location = database_location(database, hosts_file)
    if not create and not is_url(location) and not Path(location).expanduser().exists():
        if database:
            raise InputError(f"There is no database at {location}. `farm run` makes one.")
        location = "sqlite://"  # nothing has run yet: an empty one, in memory
    try:
        with closing(Store(location)) as store:
            yield store
    except NotAStoreError as error:
        raise InputError(printable(error)) from None
    except StoreError as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        print("Rounds that were stored are kept, and `farm resume` finishes a run.", file=sys.stderr)
        raise typer.Exit(ExitStatus.INCOMPLETE) from None


def find_run(store: Store, run: int | None) -> RunRecord:
    """That run, or the latest."""
    latest = store.run()
    if latest is None:
        raise InputError("There are no runs yet. Start one with `farm run`.")
    if run is None:
        return latest
    if 0 < run <= latest.id and (found := store.run(run)):
        return found
    raise InputError(f"There is no run {run}. The latest is {latest.id}; `farm runs` lists them.")


def timed(results: Iterable[Result]) -> list[Result]:
    """The finished results, of which there must be one."""
    if found := [result for result in results if result.finished and result.summary]:
        return found
    raise InputError("There are no finished results to show. Make some with `farm run`.")
