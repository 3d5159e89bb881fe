import pytest

from tests.servers.relay import Relay
from tests.servers.sshd import Sshd


@pytest.fixture(scope="session")
def warm_workdir(tmp_path_factory):
    """Shared, so that most tests do not wait for a compiler."""
    return str(tmp_path_factory.mktemp("work dir "))


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path) as server:
        yield server


@pytest.fixture
def relay(sshd):
    with Relay.before(sshd) as between:
        yield between
