from contextlib import closing

import pytest

from farm_db import Store
from tests.results.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def location(request, tmp_path, monkeypatch):
    """The database that commands use. Parametrize it with "postgresql" to get one on a real server."""
    on_server = getattr(request, "param", None) == "postgresql"
    found = (
        request.getfixturevalue("postgres").new_database() if on_server else str(tmp_path / "results.sqlite")
    )
    monkeypatch.setenv("FARM_DB", found)
    return found


@pytest.fixture
def store(location):
    with closing(Store(location)) as opened:
        yield opened


on_both = pytest.mark.parametrize("location", ["sqlite", "postgresql"], indirect=True)
