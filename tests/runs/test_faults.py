"""Runs that are cut short, and `farm resume`."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from farm.bench import trial
from farm.bench.bench import Bench, Fault
from farm_db import connection
from tests.runs import kernels
from tests.runs.conftest import SMALL
from tests.servers.entries import write_hosts
from tests.servers.processes import wait_until
from tests.servers.relay import Relay

JSON = ("--format", "json")


@pytest.fixture
def before_round(monkeypatch):
    """Does something once, just before the nth round that this process times."""

    def install(nth, act):
        time_round, count = Bench.time_round, iter(range(1, 1000))

        def counted(*arguments):
            if next(count) == nth:
                act()
            return time_round(*arguments)

        monkeypatch.setattr(Bench, "time_round", counted)

    return install


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def stored_rounds(store):
    comparisons = dict.fromkeys(result.comparison for result in store.results(1))
    return {comparison: store.rounds(comparison) for comparison in comparisons}


def numbers(store):
    return [[each.number for each in rounds] for rounds in stored_rounds(store).values()]


def test_resume_does_only_what_ctrl_c_left(farm, local, store, before_round):
    before_round(9, press_ctrl_c)
    outcome = farm("run", *SMALL, "--batch", "all,64", "--rounds", 6, *JSON)

    assert (outcome.status, outcome.json["status"]) == (130, "interrupted")
    assert "farm resume 1" in outcome.stderr
    before = stored_rounds(store)
    assert len(numbers(store)[0]) == 6 and 2 <= len(numbers(store)[1]) < 6

    resumed = farm("resume", *JSON)
    assert (resumed.status, resumed.json["run"], resumed.json["status"]) == (0, 1, "complete")
    assert "(1 of 1)" in resumed.stderr
    assert numbers(store) == [list(range(6))] * 2
    for comparison, rounds in before.items():
        assert store.rounds(comparison)[: len(rounds)] == rounds

    again = farm("resume", *JSON)
    assert (again.status, again.json) == (0, resumed.json)


def test_resume_finishes_a_rematch(farm, local, store, before_round):
    before_round(7, press_ctrl_c)
    assert farm("run", *SMALL, "--registers", "0,4", "--rounds", 5).status == 130
    sweep, _ = stored_rounds(store).values()

    assert farm("resume").status == 0
    assert numbers(store) == [list(range(5))] * 2
    assert next(iter(stored_rounds(store).values())) == sweep


@pytest.mark.parametrize("change", ["source", "flags", "workload"])
def test_resume_never_mixes_rounds_across_a_change(
    farm, local, store, before_round, sabotage, tmp_path, change
):
    def write_data(step):
        lines = (f"{x * step % 101},{x * 7 % 53},{x % 2}\n" for x in range(400))
        (tmp_path / "data.csv").write_text("a,b,label\n" + "".join(lines))

    write_data(3)
    before_round(2, press_ctrl_c)
    assert farm("run", "--dataset", "data.csv", "--trees", 12, "--depth", 2, "--rounds", 4).status == 130
    ((old, kept),) = stored_rounds(store).items()

    if change == "source":
        sabotage("hybrid-node", kernels.with_comment)
    elif change == "flags":
        write_hosts(tmp_path / "hosts.toml", {"local": {**local, "cflags": "-O0"}})
    else:
        write_data(5)
    assert farm("resume").status == 0

    ((new, rounds),) = stored_rounds(store).items()
    assert new != old and len(rounds) == 4 and rounds[0].at > kept[-1].at
    assert store.rounds(old) == kept


@pytest.mark.parametrize("fault", ["drop", "black hole", "reboot"])
def test_a_passing_fault_is_retried(farm, sshd, store, workdir, tmp_path, before_round, fault):
    with Relay(sshd.port) as relay:
        sshd.config.write_text(
            sshd.client_config(f"Port {relay.port}", f"HostKeyAlias [127.0.0.1]:{sshd.port}")
        )
        timeout = 2 if fault == "black hole" else 30
        write_hosts(tmp_path / "hosts.toml", {"far": sshd.entry(workdir=workdir, timeout=timeout)})
        acts = {
            "drop": relay.drop,
            "black hole": relay.black_hole,
            "reboot": lambda: (sshd.stop(), sshd.start()),
        }
        before_round(3, acts[fault])
        outcome = farm("run", *SMALL, "--rounds", 4)

        assert outcome.status == 0
        assert "far: will retry" in outcome.stderr
        assert numbers(store) == [[0, 1, 2, 3]]
        wait_until(lambda: not sshd.processes())


def test_a_host_that_stays_down_is_resumed_later(farm, sshd, local, store, workdir, tmp_path, before_round):
    write_hosts(tmp_path / "hosts.toml", {"far": sshd.entry(workdir=workdir)})
    before_round(3, sshd.stop)
    outcome = farm("run", *SMALL, "--rounds", 4, *JSON)
    assert (outcome.status, outcome.json["failures"][0]["host"], numbers(store)) == (3, "far", [[0, 1]])

    sshd.start()
    write_hosts(tmp_path / "hosts.toml", {"far": sshd.entry(workdir=workdir), "newcomer": local})
    resumed = farm("resume", *JSON)
    assert (resumed.status, resumed.json["failures"], numbers(store)) == (0, [], [[0, 1, 2, 3]])


def test_a_killed_controller_leaves_its_rounds_and_nothing_else(farm, sshd, store, workdir, tmp_path):
    write_hosts(tmp_path / "hosts.toml", {"far": sshd.entry(workdir=workdir)})
    command = [sys.executable, "-c", "from farm.cli import main; main()", "run", *SMALL, "--rounds", "15"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as controller:
        wait_until(lambda: any(numbers(store)), seconds=90)
        controller.send_signal(signal.SIGSTOP)
        refused = farm("resume")
        controller.kill()
    assert (refused.status, "still going" in refused.stderr) == (2, True)
    wait_until(lambda: not sshd.processes())
    assert farm("show", *JSON).json["status"] == "interrupted"

    assert farm("resume").status == 0
    assert numbers(store) == [list(range(15))]


def test_kernels_that_fail_part_of_the_way_are_resumed(farm, local, store, workdir, before_round):
    def empty_the_cache():
        for file in Path(workdir).rglob("cache/*.o"):
            file.rename(file.with_suffix(".hidden"))

    before_round(3, empty_the_cache)
    assert farm("run", *SMALL, "--rounds", 4).status == 3
    assert numbers(store) == [[0, 1]] and not store.latest_results()

    for file in Path(workdir).rglob("cache/*.hidden"):
        file.rename(file.with_suffix(".o"))
    assert farm("resume").status == 0
    assert numbers(store) == [[0, 1, 2, 3]]


def test_a_resume_that_fails_does_not_pass_off_a_few_rounds_as_all(
    farm, local, store, before_round, monkeypatch
):
    before_round(2, press_ctrl_c)
    assert farm("run", *SMALL, "--rounds", 5).status == 130
    with monkeypatch.context() as patches:
        patches.setattr(
            Bench, "verify", lambda bench: bench.faults.update(dict.fromkeys(range(3), Fault("", "")))
        )
        assert farm("resume").status == 3
    assert not store.latest_results()

    assert farm("resume").status == 0
    assert numbers(store) == [list(range(5))]


def test_a_locked_database_ends_the_run(farm, local, store, tmp_path, monkeypatch, before_round):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.2)
    other = sqlite3.connect(tmp_path / "db" / "results.sqlite", isolation_level=None, check_same_thread=False)
    before_round(3, lambda: other.execute("BEGIN IMMEDIATE"))
    outcome = farm("run", *SMALL, "--rounds", 5)
    other.close()

    assert (outcome.status, "locked" in outcome.stderr) == (3, True)
    assert farm("resume", "--force").status == 0  # its controller, this process, is still alive
    assert numbers(store) == [list(range(5))]


def test_a_full_disk_on_the_controller_names_host_stage_and_cause(farm, local, sabotage):
    def fill_disk(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sabotage("native", fill_disk)
    outcome = farm("run", *SMALL, *JSON)
    (failure,) = outcome.json["failures"]
    assert (outcome.status, failure["host"], failure["stage"]) == (3, "local", "generate")
    assert "No space left" in failure["message"]


def test_a_full_disk_while_preparing_gives_no_traceback(farm, local, monkeypatch):
    monkeypatch.setattr(trial, "keep_file", lambda content: open("/dev/full", "wb", 0).write(content))  # noqa: PTH123, SIM115
    outcome = farm("run", *SMALL)
    assert (outcome.status, "No space left" in outcome.stderr) == (3, True)
