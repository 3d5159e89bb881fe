"""One hop: check its key, then offer the user's."""

import logging
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

from fabric import Config, Connection
from paramiko import AuthenticationException, Channel, SSHException, Transport

from farm.transport.failure import HostFailure
from farm.transport.ssh.host_keys import HostKeyCheck
from farm.transport.ssh.route import Hop
from farm.transport.ssh.user_keys import UserKeys

# Without a handler, paramiko prints a traceback for each failure that it also raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class HungUpError(Exception):
    """A server allows only a few keys on one connection, and more are left to try."""


class Login:
    """A paramiko authentication strategy. It keeps its place among the keys across connections."""

    def __init__(self, hop: Hop, keys: UserKeys) -> None:
        self._hop = hop
        self._keys = keys
        self._untried = iter(keys)
        self._tried = 0

    def authenticate(self, transport: Transport) -> None:
        with suppress(AuthenticationException):
            transport.auth_none(self._hop.user)  # enough where the network vouches for the user
        tried_before = self._tried
        while not transport.is_authenticated():
            if (key := next(self._untried, None)) is None:
                raise self._refusal(transport)
            if not transport.is_active():
                self._untried = chain([key], self._untried)
                raise HungUpError if self._tried > tried_before else EOFError
            self._tried += 1
            try:
                transport.auth_publickey(self._hop.user, key)
            except SSHException as error:
                if "timeout" in str(error):
                    raise TimeoutError from error

    def _refusal(self, transport: Transport) -> HostFailure:
        advice = "set `identity_file`, or run ssh-copy-id (passwords are not supported)"
        if self._keys.still_locked:
            advice = f"{self._keys.still_locked[0]} needs its passphrase; load it with ssh-add"
        refused = f"{self._hop} accepted no key for {self._hop.user} ({self._tried} offered): {advice}"
        return HostFailure("connect", refused, passing=not transport.is_active())


def log_in(
    hop: Hop,
    check: HostKeyCheck,
    login: Login,
    dial: Callable[[], socket.socket | Channel],
    timeout: float,
    resources: ExitStack,
) -> Connection:
    def make_transport(*arguments: Any, **options: Any) -> Transport:
        transport = Transport(*arguments, **options)
        security = transport.get_security_options()
        security.key_types = check.preferred(tuple(security.key_types))
        transport.handshake_timeout = timeout
        return transport

    while True:
        connection = Connection(
            hop.hostname,
            user=hop.user,
            port=hop.port,
            config=Config(lazy=True),  # no fabric.yaml, and not its own reading of the SSH config
            forward_agent=False,
            connect_timeout=timeout,
            connect_kwargs={
                "sock": dial(),
                "auth_strategy": login,
                "transport_factory": make_transport,
                "banner_timeout": timeout,
                "auth_timeout": timeout,
            },
        )
        connection.client.set_missing_host_key_policy(check)
        resources.callback(connection.client.close)
        with suppress(HungUpError):
            connection.open()
            return connection
