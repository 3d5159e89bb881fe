import uuid
from contextlib import closing
from pathlib import Path

import pytest

from farm.bench import trial
from farm.fleet import visit
from farm_db import Store
from farm_generator import generate
from tests.servers.entries import local_entry, write_hosts
from tests.servers.sshd import Sshd

SMALL = ("--dataset", "diabetes", "--trees", "12", "--depth", "3")


@pytest.fixture(scope="session")
def workdir(tmp_path_factory):
    """Shared, so that most tests do not wait for a compiler."""
    return str(tmp_path_factory.mktemp("work dir "))


@pytest.fixture
def local(tmp_path, workdir):
    """Registers one host, and returns its entry."""
    entry = local_entry(tmp_path, workdir=workdir)
    write_hosts(tmp_path / "hosts.toml", {"local": entry})
    return entry


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path) as server:
        yield server


@pytest.fixture
def store(tmp_path):
    with closing(Store(str(Path(tmp_path, "db", "results.sqlite")))) as opened:
        yield opened


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(visit, "RETRY_SECONDS", (0.05, 0.05))


@pytest.fixture
def sabotage(monkeypatch):
    """Puts `make(forest, target, options)` in the generator's place for one method. Returns the cure."""

    def install(method, make):
        def either(forest, target, options):
            return (make if options.method == method else generate)(forest, target, options)

        version = uuid.uuid4().hex  # keeps these kernels out of other tests' cache entries
        patches.setattr(trial, "generate", either)
        patches.setattr(trial, "version_digest", lambda: version)
        return patches.undo

    with monkeypatch.context() as patches:
        yield install
