"""A host that is a Slurm partition behind a login node."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.soak import WORKLOAD
from farm.transport import Cancel, Cancelled, HostFailure, open_session
from tests.servers.entries import write_hosts
from tests.servers.processes import wait_until
from tests.servers.relay import Relay
from tests.servers.slurm import Slurm
from tests.servers.sshd import Sshd

PARTITION = "-p arm --exclusive"


@pytest.fixture(scope="module")
def slurm():
    with Slurm() as cluster:
        yield cluster


@pytest.fixture
def sshd(slurm, tmp_path):
    with Sshd(tmp_path, environment=[f"SLURM_CONF={slurm.conf}"]) as login_node:
        yield login_node
        wait_until(lambda: not slurm.jobs() and not login_node.processes())


@pytest.fixture
def host(sshd, warm_workdir):
    return sshd.host(slurm=PARTITION, workdir=warm_workdir, timeout=3)


def job_of(session):
    return session.run("echo $SLURM_JOB_ID", stage="time", timeout=10).check()


def test_a_session_is_one_allocation(slurm, host):
    content = bytes(range(256)) * 4096
    with open_session(host) as session:
        session.lock("a test")
        first = job_of(session)
        session.put({"bytes": content})
        assert session.run('cat "$CACHE/bytes"', stage="time", timeout=30).check() == content
        assert int(first) == int(job_of(session))
        assert slurm.jobs() == ["RUNNING"]


def test_a_whole_run_takes_one_allocation(farm, host, tmp_path):
    def next_job():
        with open_session(host) as session:
            return int(job_of(session))

    entry = host.model_dump(exclude={"name", "timeout"}, exclude_defaults=True)
    write_hosts(tmp_path / "hosts.toml", {"partition": entry})
    before = next_job()
    outcome = farm("run", *WORKLOAD, "--batch", "all,64", "--rounds", 2, "--format", "json")
    assert (outcome.status, len(outcome.json["results"])) == (0, 6)
    assert next_job() == before + 2


def test_time_in_the_queue_is_shown_and_is_no_timeout(slurm, host):
    def visit():
        with open_session(host, on_wait=told.append) as session:
            return job_of(session)

    told = []
    with ThreadPoolExecutor() as pool:
        with open_session(host) as ahead:
            behind = pool.submit(visit)
            wait_until(lambda: told)
            time.sleep(host.timeout + 1)
            first = job_of(ahead)
        assert int(behind.result()) > int(first)
    assert "Slurm's queue" in told[0]


def test_leaving_the_queue_withdraws_the_job(slurm, host):
    cancel = Cancel()
    with open_session(host):
        with pytest.raises(Cancelled), open_session(host, cancel, on_wait=lambda _: cancel.set()):
            pass
        wait_until(lambda: slurm.jobs() == ["RUNNING"])


@pytest.mark.parametrize("fault", ["drop", "black_hole"])
def test_a_lost_connection_releases_the_allocation(slurm, relay, host, fault):
    with pytest.raises(HostFailure) as failure, open_session(host) as session:
        getattr(relay, fault)()
        job_of(session)
    assert failure.value.passing
    wait_until(lambda: not slurm.jobs())


def test_a_job_that_starts_behind_a_black_hole_ends_by_itself(slurm, sshd, host, tmp_path):
    direct = shutil.copy(sshd.config, tmp_path / "direct")
    with Relay.before(sshd) as relay:
        with open_session(host.model_copy(update={"ssh_config": str(direct)})):
            with pytest.raises(HostFailure), open_session(host, on_wait=lambda _: relay.black_hole()):
                pass
            assert sorted(slurm.jobs()) == ["PENDING", "RUNNING"]
        wait_until(lambda: not slurm.jobs())


def test_a_cancelled_job_is_a_passing_failure(slurm, host):
    with pytest.raises(HostFailure) as failure, open_session(host) as session:
        session.run("scancel $SLURM_JOB_ID; sleep 60", stage="time", timeout=60).check()
    assert (failure.value.stage, failure.value.passing) == ("time", True)


def test_a_wrong_partition_gets_the_reason_from_slurm(sshd):
    with pytest.raises(HostFailure) as failure, open_session(sshd.host(slurm="-p 'no; touch pwned'")):
        pass
    assert (failure.value.stage, failure.value.passing) == ("queue", False)
    assert "invalid partition" in failure.value.message
    assert not (sshd.home / "pwned").exists()
