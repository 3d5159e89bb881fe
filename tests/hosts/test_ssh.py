"""If `ssh host` works, so does a session."""

import getpass
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from farm.transport import HostFailure, open_session
from tests.servers.processes import free_port, marked, wait_until
from tests.servers.sshd import Sshd, make_key


@pytest.fixture
def visit(warm_workdir):
    def visit(server, script="echo hello", ask=lambda _: "", **overrides):
        with open_session(server.host(**{"workdir": warm_workdir, **overrides}), ask=ask) as session:
            return session.run(script, stage="time", timeout=30).check().decode().strip()

    return visit


@pytest.fixture
def refusal(visit):
    def refusal(server, **overrides):
        with pytest.raises(HostFailure) as failure:
            visit(server, **overrides)
        assert failure.value.stage == "connect"
        return failure.value

    return refusal


@pytest.fixture
def agent(monkeypatch):
    """Adds keys to a running ssh-agent."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL) as process:
            wait_until(path.exists)
            monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
            yield lambda *keys: subprocess.run(["ssh-add", "-q", *keys], check=True)
            process.kill()


def configure(server, *settings):
    server.config.write_text(server.client_config(*settings))


def sign(authority, key, *options):
    subprocess.run(["ssh-keygen", "-q", "-s", authority, "-I", "test", *options, f"{key}.pub"], check=True)


def test_an_alias_in_an_included_file(sshd, visit, tmp_path):
    (tmp_path / "included").write_text(sshd.client_config("ProxyJump none"))
    sshd.config.write_text(f"Include {tmp_path}/incl*\n")
    assert visit(sshd) == "hello"


def test_the_entry_overrides_the_config(sshd, visit):
    configure(sshd, "Port 1", "User nobody", "IdentityFile /missing")
    destination = f"{getpass.getuser()}@{sshd.alias}"
    assert visit(sshd, ssh=destination, port=sshd.port, identity_file=str(sshd.identity)) == "hello"


def test_tokens_and_spaces_in_an_identity_file(sshd, visit, home):
    sshd.identity.rename(home / "key for 127.0.0.1")
    configure(sshd, "IdentityFile /missing", 'IdentityFile "~/key for %h"')
    assert visit(sshd) == "hello"


def test_proxy_jumps_check_the_key_of_every_hop(sshd, visit, refusal, tmp_path):
    with Sshd(tmp_path, alias="outer") as outer, Sshd(tmp_path, alias="inner") as inner:
        jumps = outer.client_config("StrictHostKeyChecking no") + inner.client_config()
        sshd.config.write_text(sshd.client_config("ProxyJump outer,inner") + jumps)
        assert visit(sshd) == "hello"
        assert all("Accepted publickey" in hop.log.read_text() for hop in (outer, inner))
        for hop in (inner, outer):
            hop.known_hosts.write_text("")
            assert f"jump host 127.0.0.1 port {hop.port}" in refusal(sshd).message


def test_a_loop_of_jumps_is_refused(sshd, refusal):
    sshd.config.write_text(sshd.client_config("ProxyJump other") + "Host other\n  ProxyJump bench\n")
    assert "loop" in refusal(sshd).message


def test_a_proxy_command_is_used_and_ended(sshd, visit, tmp_path):
    with Sshd(tmp_path, alias="gate") as gate:
        configure(sshd, f"ProxyCommand env PROXY={sshd.port} ssh -F {gate.config} -W %h:%p gate")
        assert visit(sshd) == "hello"
        assert "Accepted publickey" in gate.log.read_text()
        wait_until(lambda: not marked(f"PROXY={sshd.port}"), seconds=5)


def test_a_failed_proxy_command_is_quoted_without_its_arguments(sshd, refusal):
    configure(sshd, "ProxyCommand env TOKEN=s3cret sh -c 'echo no tunnel >&2'")
    message = refusal(sshd).message
    assert "no tunnel" in message
    assert "s3cret" not in message


@pytest.mark.parametrize("named", [True, False])
def test_the_right_key_is_eighth_in_the_agent(sshd, visit, agent, tmp_path, named):
    decoys = [tmp_path / f"decoy{number}" for number in range(7)]
    for decoy in decoys:
        make_key(decoy)
    agent(*decoys, sshd.identity)
    sshd.identity.unlink()
    identity = f"{sshd.identity}.pub" if named else "none"
    configure(sshd, "IdentityAgent SSH_AUTH_SOCK", f"IdentityFile {identity}", "ForwardAgent yes")
    assert visit(sshd, 'echo "agent=$SSH_AUTH_SOCK"') == "agent="
    assert ("Too many authentication failures" not in sshd.log.read_text()) == named


def test_identities_only_keeps_the_agent_out(sshd, visit, refusal, agent):
    agent(sshd.identity)
    settings = (f"IdentityAgent {os.environ.pop('SSH_AUTH_SOCK')}", "IdentityFile none")
    configure(sshd, *settings)
    assert visit(sshd) == "hello"
    configure(sshd, *settings, "IdentitiesOnly yes")
    assert "accepted no key" in refusal(sshd).message


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_an_encrypted_key_is_asked_for_once(sshd, visit, tmp_path, kind):
    sshd.authorized_keys.write_text(make_key(tmp_path / "locked", kind, "open sesame"))
    answers = iter(["a typo", "open sesame"])
    for _ in range(2):
        assert visit(sshd, identity_file=str(tmp_path / "locked"), ask=lambda _: next(answers)) == "hello"


def test_an_encrypted_key_that_no_one_unlocks(sshd, refusal, tmp_path):
    sshd.authorized_keys.write_text(make_key(tmp_path / "locked", passphrase="open sesame"))
    failure = refusal(sshd, identity_file=str(tmp_path / "locked"), ask=lambda _: "wrong words")
    assert "ssh-add" in failure.message
    assert "wrong words" not in failure.message
    assert not failure.passing


def test_no_passphrase_is_asked_for_while_another_key_works(sshd, visit, tmp_path):
    make_key(tmp_path / "locked", passphrase="open sesame")
    assert visit(sshd, identity_file=str(tmp_path / "locked"), ask=pytest.fail) == "hello"


@pytest.mark.parametrize("in_agent", [False, True])
def test_a_user_certificate(sshd, visit, agent, tmp_path, in_agent):
    sshd.authorized_keys.write_text(f"cert-authority {make_key(tmp_path / 'authority')}")
    sign(tmp_path / "authority", sshd.identity, "-n", getpass.getuser())
    if in_agent:
        agent(sshd.identity)
        configure(sshd, "IdentityAgent SSH_AUTH_SOCK", "IdentityFile none")
    assert visit(sshd) == "hello"


def test_hashed_known_hosts(sshd, visit):
    subprocess.run(["ssh-keygen", "-H", "-f", sshd.known_hosts], check=True, capture_output=True)
    assert "127.0.0.1" not in sshd.known_hosts.read_text()
    assert visit(sshd) == "hello"


def test_a_wildcard_among_marked_lines(sshd, visit, tmp_path):
    other = make_key(tmp_path / "other")
    sshd.known_hosts.write_text(
        f"@cert-authority * {other}\n@revoked * {other}\n[127.0.*]:* {sshd.host_key}\n"
    )
    assert visit(sshd) == "hello"


@pytest.mark.parametrize("kind", ["ecdsa", "rsa"])
def test_the_known_one_of_several_host_keys_is_asked_for(visit, tmp_path, kind):
    second = make_key(tmp_path / "second", kind)
    with Sshd(tmp_path, f"HostKey {tmp_path}/second") as server:
        server.known_hosts.write_text(f"* {second}\n")
        assert visit(server) == "hello"


@pytest.mark.parametrize(
    ("options", "trusted", "accepted"),
    [
        (["-h", "-n", "127.0.0.1"], "authority", True),
        (["-h", "-n", "127.0.0.1"], "stranger", False),
        (["-h", "-n", "elsewhere"], "authority", False),
        (["-h", "-V", "-2d:-1d"], "authority", False),
    ],
)
def test_a_host_certificate(visit, refusal, tmp_path, options, trusted, accepted):
    keys = {name: make_key(tmp_path / name) for name in ("authority", "stranger")}
    server = Sshd(tmp_path)
    sign(tmp_path / "authority", server.folder / "host_key", *options)
    server.settings.append(f"HostCertificate {server.folder}/host_key-cert.pub")
    server.known_hosts.write_text(f"@cert-authority * {keys[trusted]}\n")
    with server:
        assert visit(server) == "hello" if accepted else "unknown" in refusal(server).message


@pytest.mark.parametrize("state", ["unknown", "changed", "revoked"])
def test_a_doubtful_host_key_is_refused_before_any_login(sshd, refusal, tmp_path, state):
    lines = {
        "unknown": "",
        "changed": f"* {make_key(tmp_path / 'other')}\n",
        "revoked": f"* {sshd.host_key}\n@revoked * {sshd.host_key}\n",
    }
    sshd.known_hosts.write_text(lines[state])
    configure(sshd, "StrictHostKeyChecking no")
    failure = refusal(sshd)
    assert state in failure.message
    assert not failure.passing
    assert "Accepted" not in sshd.log.read_text()


def test_a_pinned_key_outranks_known_hosts(sshd, visit, refusal, tmp_path):
    assert "changed" in refusal(sshd, host_key=make_key(tmp_path / "other")).message
    sshd.known_hosts.unlink()
    assert visit(sshd, host_key=f"{sshd.host_key} a comment") == "hello"


@pytest.mark.parametrize("shell", ["bash", "tcsh", "fish"])
def test_a_noisy_login_shell_without_sftp(visit, tmp_path, shell):
    noise = r"printf 'Welcome \033[1m\377 no newline'; echo warning >&2; sleep 600 & true"
    with Sshd(
        tmp_path, f'ForceCommand {noise}; exec {shutil.which(shell)} -c "$SSH_ORIGINAL_COMMAND"'
    ) as server:
        assert "Subsystem" not in (server.folder / "sshd_config").read_text()
        assert visit(server, "printf '%s' 'it'\\''s ! $HOME é'") == "it's ! $HOME é"


def test_many_hosts_behind_one_sshd(sshd, visit):
    with ThreadPoolExecutor(24) as pool:
        assert list(pool.map(lambda _: visit(sshd), range(24))) == ["hello"] * 24


def test_a_closed_port_is_a_passing_failure(sshd, refusal):
    failure = refusal(sshd, port=free_port())
    assert "connection refused" in failure.message
    assert failure.passing


def test_a_mute_port_times_out_without_a_traceback(sshd, relay, refusal, capfd):
    relay.is_mute = True
    failure = refusal(sshd, timeout=1)
    assert "no answer within 1 s" in failure.message
    assert failure.passing
    assert not capfd.readouterr().err


def test_a_missing_identity_file_is_named(sshd, refusal):
    assert "/missing/key does not exist" in refusal(sshd, identity_file="/missing/key").message
