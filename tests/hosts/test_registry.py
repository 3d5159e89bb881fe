"""Reading hosts.toml, and choosing among its hosts."""

import re
from pathlib import Path

import pytest

from farm.errors import InputError
from farm.hosts import Host, find_hosts_file, load_hosts, select_hosts

COMMITTED = Path(__file__).parents[2] / "hosts.toml"
FLEET = """# café
[hosts.a]
local = true
tags = ["x86", "desk"]

[hosts.b]
ssh = "ann@b.invalid"
identity_file = "keys/b"
tags = "x86"
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "hosts.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_hosts(tmp_path / "hosts.toml")

    return load


def test_the_committed_file_has_local_and_valid_examples(load):
    assert load_hosts(COMMITTED) == load_hosts(None) == [Host(name="local", local=True)]
    uncommented = re.sub(r"(?m)^# (?=\[|\w+ = )", "", COMMITTED.read_text())
    assert {"epyc", "i7", "thunderx2", "m1", "graviton"} < {host.name for host in load(uncommented)}


def test_the_file_is_found_by_option_then_environment_then_folder(tmp_path, monkeypatch):
    (tmp_path / "deep/er").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "deep/er")
    assert find_hosts_file() is None
    (tmp_path / "hosts.toml").touch()
    assert find_hosts_file() == tmp_path / "hosts.toml"
    monkeypatch.setenv("FARM_HOSTS", "/fleet.toml")
    assert (find_hosts_file(), find_hosts_file(Path("/mine.toml"))) == (
        Path("/fleet.toml"),
        Path("/mine.toml"),
    )


def test_files_are_relative_to_the_hosts_file(load, tmp_path):
    assert load(FLEET)[1].identity_file == str(tmp_path / "keys/b")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_it_may_be_saved_by_any_editor(load, encoding, newline):
    assert load(FLEET.replace("\n", newline).encode(encoding)) == load(FLEET)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[hosts.a]\nlocal = true\ncflag = '-O3'", "host 'a': Unknown key 'cflag'. Did you mean 'cflags'?"),
        ("[host.a]\nlocal = true", "Did you mean 'hosts'?"),
        ("[[hosts]]\nlocal = true", "starts with [hosts.NAME]"),
        ("[hosts.a.example]\nlocal = true", '[hosts."a.example"]'),
        ("[hosts.a]\ncc = 'gcc'", "exactly one of"),
        ("[hosts.a]\nlocal = true\nssh = 'b'", "exactly one of"),
        ("[hosts.a]\nlocal = true\nport = 22", "`port` needs `ssh`"),
        ("[hosts.a]\nssh = 'b:22'", "a port goes in `port`"),
        ("[hosts.a]\nssh = '-oProxyCommand=true'", "should be HOST"),
        ("[hosts.a]\nssh = '$(true)@b'", "should be HOST"),
        ("[hosts.a]\nssh = 'b'\nport = 70000", "port: should be less than"),
        ("[hosts.a]\nlocal = true\ncpu = true", "cpu: should be a number"),
        ("[hosts.a]\nlocal = true\ncc = 'gcc \"'", "cc: No closing quotation"),
        ("[hosts.a]\nlocal = true\ncc = ''", "cc: '' should be filled in"),
        ("[hosts.a]\nlocal = true\nlock = 'here'", "an absolute path"),
        ("[hosts.all]\nlocal = true", "stands for every host"),
        ("[hosts.'a,b']\nlocal = true", "letters, digits"),
        ("[hosts.a]\nlocal = True", "line 2"),
        ("[hosts.a]\nlocal = true\n[hosts.a]\nlocal = true", "already exists"),
        (FLEET.encode("cp1252"), "line 1, is not UTF-8"),
        pytest.param("#" * (2 << 20), "over 1 MB", id="huge"),
    ],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content)


@pytest.mark.parametrize(
    ("selectors", "names"),
    [(["all"], "ab"), (["b", "all"], "ba"), (["tag:desk"], "a"), (["tag:x86", "a"], "ab")],
)
def test_selection(load, selectors, names):
    assert "".join(host.name for host in select_hosts(load(FLEET), selectors)) == names


def test_a_mistyped_selection_gets_the_nearest(load):
    with pytest.raises(InputError, match="Did you mean 'tag:desk'"):
        select_hosts(load(FLEET), ["tag:dsk"])
    with pytest.raises(InputError, match="No host is registered"):
        select_hosts(load("# nothing yet"), ["all"])
