"""The docs agree with the command line."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from farm.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


COMMANDS = dict(commands(get_command(app)))


def assert_known(line):
    words = shlex.split(re.split(r" (?:&&|>|\|)", line)[0], comments=True)[1:]
    command = COMMANDS.get(tuple(words[:2])) or COMMANDS[words[0],]
    options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= options, line


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_help_has_an_example(path):
    examples = re.findall(r"^ +(farm .*)", COMMANDS[path].help.partition("Example")[2], re.MULTILINE)
    assert any(example.startswith(" ".join(("farm", *path))) for example in examples)
    for example in examples:
        assert_known(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links_exist(page):
    text = page.read_text()
    for line in re.findall(
        r"^farm .*", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.MULTILINE
    ):
        assert_known(line)
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists()
    for benchmark in re.findall(r"python -m (benchmarks\.\w+)", text):
        assert list(ROOT.glob(benchmark.replace(".", "/") + "*"))
