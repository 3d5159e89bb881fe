"""Each fault, through `farm run` and a real sshd: a message in bounded time, and nothing left on the host."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.soak import FAULTS, WORKLOAD, soak
from farm.bench import bench
from farm.fleet import visit
from farm.hosts import Host
from farm.transport import Cancel, HostFailure, open_session
from farm.transport.ssh.pipe import SshPipe
from farm_db import connection
from tests.servers.entries import write_hosts
from tests.servers.faulty import FaultyHost, on_small_disk
from tests.servers.processes import wait_until
from tests.servers.sshd import make_key

RUN = ("run", *WORKLOAD, "--rounds", "3", "--format", "json")
CONTROLLER = (sys.executable, "-c", "from farm.cli import main; main()")


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    with FaultyHost(tmp_path_factory.mktemp("far")) as host:
        yield host


@pytest.fixture(autouse=True)
def nothing_is_left(far, tmp_path, monkeypatch):
    monkeypatch.setattr(visit, "RETRY_SECONDS", ())
    write_hosts(tmp_path / "hosts.toml", {"far": far.entry(timeout=3)})
    yield
    wait_until(lambda: not far.sshd.processes(), seconds=10)
    with open_session(Host(name="next", **far.entry()), on_wait=pytest.fail) as session:
        session.lock("the next run")
        assert len(list(far.workdir.glob("farm-files/scratch/*"))) == 1
    wait_until(lambda: not far.sshd.processes(), seconds=10)


@pytest.fixture
def when():
    """Acts from another thread, once a condition holds."""
    with ThreadPoolExecutor() as pool:
        acts = []
        yield lambda condition, act: acts.append(pool.submit(lambda: (wait_until(condition, 60), act())))
        for act in acts:
            act.result()


def failure_of(outcome):
    assert outcome.status == 3, outcome.stderr
    failure = outcome.json["failures"][0]
    assert failure["host"] == "far"
    return f"{failure['stage']}: {failure['message']}"


def assert_resumes(farm):
    resumed = farm("resume", "--force", "--format", "json")
    assert resumed.status == 0, resumed.stderr
    assert [result["rounds"] for result in resumed.json["results"]] == [3, 3, 3]


def test_a_shell_whose_script_is_black_holed_does_not_wait_for_ever(far):
    with closing(SshPipe(Host(name="far", **far.entry(timeout=1)), Cancel(), None)) as pipe:
        pipe.open()
        wait_until(lambda: "/bin/sh " in far.sshd.processes().values())
        far.relay.black_hole()
    wait_until(lambda: not far.sshd.processes(), seconds=10)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("compiler error", r"build: .*-fno-such-option"),
        ("crashed kernel", r"verify: .*SIGSEGV"),
        ("endless kernel", r"verify: .*did not end within"),
        ("full host disk", r"(ship|build): .*No space left"),
    ],
)
def test_a_fault_on_the_host_is_named(far, farm, monkeypatch, fault, message):
    if fault == "endless kernel":
        monkeypatch.setattr(bench, "PATIENCE_SECONDS", 1)
        monkeypatch.setattr(bench, "SECONDS_PER_MILLION", 0)
    with far.suffering(fault):
        assert re.match(message, failure_of(farm(*RUN)))
    assert_resumes(farm)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("drop", "connection was lost"), ("black_hole", "silent for 3 s"), ("reboot", "connection was lost")],
)
def test_a_host_is_lost_while_a_kernel_runs(far, farm, when, fault, message):
    when(lambda: far.is_running("./kernel"), far.reboot if fault == "reboot" else getattr(far.relay, fault))
    with far.suffering("endless kernel"):
        assert re.match(f"verify: .*{message}", failure_of(farm(*RUN)))


def test_a_black_hole_during_an_upload(far, when):
    start = far.relay.carried
    when(lambda: far.relay.carried > start + 1_000_000, far.relay.black_hole)
    with (
        pytest.raises(HostFailure, match=r"ship: .*silent"),
        open_session(Host(name="far", **far.entry(timeout=2))) as session,
    ):
        session.put({"large": bytes(200_000_000)})
    assert not (far.workdir / "farm-files/cache/large").exists()


@pytest.mark.parametrize(
    ("fault", "program"),
    [("hung bootstrap", "sleep 600"), ("hung compiler", "sleep 600"), ("endless kernel", "./kernel")],
)
def test_ctrl_c_ends_what_the_host_is_running(far, farm, when, tmp_path, fault, program):
    if fault == "hung bootstrap":
        write_hosts(tmp_path / "hosts.toml", {"far": far.entry(workdir=str(tmp_path / "cold"))})
    when(lambda: far.is_running(program), lambda: os.kill(os.getpid(), signal.SIGINT))
    with far.suffering(fault):
        assert farm(*RUN).status == 130
    wait_until(lambda: not list(tmp_path.glob("cold/farm-files/draft*")), seconds=10)


def test_a_killed_controller_ends_what_the_host_is_running(far):
    with (
        far.suffering("endless kernel"),
        subprocess.Popen([*CONTROLLER, *RUN], stderr=subprocess.DEVNULL) as run,
    ):
        wait_until(lambda: far.is_running("./kernel"), seconds=60)
        run.kill()
    wait_until(lambda: not far.is_running("./kernel"), seconds=10)


def test_a_locked_database(far, farm, when, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.2)
    (tmp_path / "db").mkdir()
    with closing(sqlite3.connect(tmp_path / "db/results.sqlite", check_same_thread=False)) as other:
        when(far.sshd.processes, lambda: other.execute("BEGIN IMMEDIATE"))
        outcome = farm(*RUN)
    assert outcome.status == 3
    assert "locked" in outcome.stderr
    assert_resumes(farm)


def test_a_full_disk_under_the_database(tmp_path):
    (tmp_path / "db").mkdir()
    command = [*on_small_disk(tmp_path / "db", 400), *CONTROLLER, *RUN, "--rounds", "500"]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert outcome.returncode == 3
    assert "full" in outcome.stderr
    assert "Traceback" not in outcome.stderr


def test_no_secret_reaches_the_output_or_the_database(far, tmp_path):
    with far.sshd.authorized_keys.open("a") as authorized:
        print(make_key(tmp_path / "key", passphrase="open sesame"), file=authorized)
    config = tmp_path / "ssh_config"
    config.write_text(far.sshd.client_config(f"IdentityFile {tmp_path}/key"))
    write_hosts(tmp_path / "hosts.toml", {"far": far.entry(ssh_config=str(config))})
    (tmp_path / "askpass").write_text("#!/bin/sh\necho open sesame\n")
    (tmp_path / "askpass").chmod(0o700)
    environment = {**os.environ, "SSH_ASKPASS": str(tmp_path / "askpass")}
    outcome = subprocess.run(
        [*CONTROLLER, *RUN], env=environment, capture_output=True, start_new_session=True
    )
    assert outcome.returncode == 0, outcome.stderr
    kept = b"".join(
        [outcome.stdout, outcome.stderr, *(file.read_bytes() for file in (tmp_path / "db").iterdir())]
    )
    assert b"open sesame" not in kept
    assert (tmp_path / "key").read_bytes().splitlines()[2] not in kept


def test_a_short_soak(tmp_path):
    tally = soak(tmp_path, faults=len(FAULTS), seed=1, rounds=8)
    assert tally["farm resume"] > 1
    assert tally["rounds"] >= 32
