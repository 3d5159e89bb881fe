"""One benchmark on a machine at a time."""

import getpass
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from farm.transport import Cancel, Cancelled, HostFailure, open_session
from tests.servers.entries import local_host
from tests.servers.processes import wait_until


@pytest.fixture
def host(tmp_path, warm_workdir):
    return local_host(tmp_path, workdir=warm_workdir)


def test_two_names_of_a_machine_take_turns(sshd, host, tmp_path):
    def visit(each):
        with open_session(each) as session:
            session.lock("a test")
            script = f"cd {tmp_path}; echo in >>log; sleep 0.1; echo out >>log"
            session.run(script, stage="time", timeout=30).check()

    with ThreadPoolExecutor() as pool:
        list(pool.map(visit, [host, sshd.host(lock=host.lock)] * 3))
    assert (tmp_path / "log").read_text().split() == ["in", "out"] * 6


def test_a_waiting_run_is_told_who_holds_it_and_can_be_cancelled(host):
    cancel, told = Cancel(), []
    with open_session(host) as holder:
        holder.lock("run 7 \x1b[2J")
        with (
            pytest.raises(Cancelled),
            open_session(host, cancel, lambda t: (told.append(t), cancel.set())) as late,
        ):
            late.lock("run 8")
    assert told[0].startswith(f"waiting for {getpass.getuser()}@")
    assert f"run 7 [2J, pid {os.getpid()}" in told[0]


def test_waiting_is_no_timeout_and_survives_the_removal_of_the_file(host, tmp_path):
    def visit():
        with open_session(host.model_copy(update={"timeout": 2}), on_wait=told.append) as session:
            session.lock("the last")

    told = []
    with ThreadPoolExecutor() as pool, open_session(host) as second:
        with open_session(host) as first:
            first.lock("the first")
            last = pool.submit(visit)
            wait_until(lambda: told)
            (tmp_path / "lock").unlink()
            second.lock("the second")
        second.run("sleep 2.5", stage="time", timeout=30)
        assert not last.done()
    last.result()
    assert "the second" in told[-1]


def test_every_user_may_take_the_lock(host, tmp_path):
    with open_session(host) as session:
        session.lock("a test")
    assert stat.S_IMODE((tmp_path / "lock").stat().st_mode) == 0o666


@pytest.mark.parametrize("linked", [False, True])
def test_a_file_that_is_no_lock_is_left_alone(host, tmp_path, linked):
    precious = tmp_path / ("thesis" if linked else "lock")
    precious.write_text("years of work")
    if linked:
        (tmp_path / "lock").symlink_to(precious)
    with pytest.raises(HostFailure, match=r"lock: cannot .*/lock"), open_session(host) as session:
        session.lock("a test")
    assert precious.read_text() == "years of work"
