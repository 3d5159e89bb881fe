"""What every command has in common."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command

from farm.cli import app

ROOT = get_command(app)
COMMANDS = [
    (),
    *((name,) for name in ROOT.commands),
    *(("hosts", name) for name in ROOT.commands["hosts"].commands),
]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_help_has_an_example(farm, command):
    outcome = farm(*command, "--help")
    assert outcome.status == 0
    assert " ".join(["farm", *command]) in outcome.stdout.partition("Example")[2]


def test_help_imports_nothing_heavy():
    script = "import atexit, sys, farm.cli; atexit.register(lambda: print(*sys.modules)); farm.cli.main()"
    loaded = subprocess.run(
        [sys.executable, "-c", script, "--help"], capture_output=True, text=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "pydantic", "rich", "sqlalchemy", "paramiko", "sklearn"} & set(loaded)


def test_tables_print_in_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", "from farm.cli import main; main()", "methods"]
    assert "──" in subprocess.check_output(command, env=environment).decode()


def test_version(farm):
    assert farm("--version").stdout == f"farm {version('forest-farm')}\n"


def test_a_mistyped_command_gets_the_nearest(farm):
    outcome = farm("resme")
    assert (outcome.status, "Did you mean 'resume'" in outcome.stderr) == (2, True)


@pytest.mark.parametrize(("words", "completed"), [("farm resu", "resume"), ("farm run --meth", "--method")])
def test_shell_completion(farm, monkeypatch, words, completed):
    monkeypatch.setenv("_FARM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
    assert farm().stdout.split() == [completed]
