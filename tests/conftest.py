"""Every test runs in a folder and a home of its own. The cache alone is shared, to keep the suite quick."""

import json
import os
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from farm.cli import main


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Hides the user's settings from fixtures of every scope, and gives all workers one cache."""
    root = tmp_path_factory.getbasetemp()
    shared = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    hidden = ("FARM_", "XDG_", "SSH_", "FORCE_COLOR", "NO_COLOR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    environment |= {
        "HOME": str(tmp_path_factory.mktemp("home")),
        "FARM_CACHE": str(shared / "cache"),
        "FARM_DATA_URL": "http://127.0.0.1:1",  # a closed port, so that no test can download
        "XDG_CACHE_HOME": str(shared / "user-cache"),
        "COLUMNS": "160",
    }
    with patch.dict(os.environ, environment, clear=True):
        yield shared / "cache"


@pytest.fixture(autouse=True)
def home(shared_cache, tmp_path, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ, HOME=str(folder)):
        yield folder


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def farm(capsys):
    """Runs the command line in this process: `farm("runs", "--format", "json").json`."""

    def invoke(*arguments):
        capsys.readouterr()
        with patch.dict(os.environ), pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Outcome(exit_.value.code or 0, *capsys.readouterr())

    return invoke
