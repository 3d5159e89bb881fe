"""The keys that a user could log in with, the likeliest first. Passphrases are never kept."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from paramiko import PKey, SSHException
from paramiko.agent import AgentSSH
from paramiko.pkey import UnknownKeyType

from farm.transport.passphrase import ask_passphrase
from farm.transport.ssh.host_keys import CERTIFICATE
from farm.transport.ssh.route import Hop, openssh

UNUSABLE = (OSError, ValueError, SSHException, UnknownKeyType, UnsupportedAlgorithm)

_asking = threading.Lock()
_unlocked: dict[Path, PKey | None] = {}  # so that many hosts ask once


class UserKeys:
    def __init__(self, hop: Hop, ask: Callable[[str], str] | None, resources: ExitStack) -> None:
        self.still_locked: list[Path] = []
        self._hop = hop
        self._ask = ask or ask_passphrase
        self._resources = resources

    def __iter__(self) -> Iterator[PKey]:
        """Lazy, so that a passphrase is asked for only when nothing else is left."""
        in_agent = self._agent_keys()
        encrypted = []
        for file in filter(os.path.isfile, self._hop.identity_files):
            described = os.fsdecode(openssh("ssh-keygen", "-lf", str(file)).stdout) if in_agent else ""
            if held := [key for key, fingerprint in in_agent if fingerprint in described.split()]:
                in_agent = [each for each in in_agent if each[0] not in held]
                for key in held:
                    yield from self._with_certificates(key, file)
                continue
            try:
                yield from self._with_certificates(_unlocked.get(file) or PKey.from_path(file), file)
            except TypeError:  # how cryptography asks for a passphrase
                encrypted.append(file)
            except UNUSABLE:
                continue
        if not self._hop.identities_only:
            yield from (key for key, _ in in_agent)
        for file in encrypted:
            if unlocked := self._unlock(file):
                yield from self._with_certificates(unlocked, file)
            else:
                self.still_locked.append(file)

    def _with_certificates(self, key: PKey, file: Path) -> Iterator[PKey]:
        for certificate in self._hop.certificate_files or [Path(f"{file}-cert.pub")]:
            with suppress(*UNUSABLE):
                certified = _twin(key)
                certified.load_certificate(str(certificate))
                yield certified
        yield _twin(key)

    def _agent_keys(self) -> list[tuple[PKey, str]]:
        """Each with its fingerprint. As for ssh, an agent that does not answer has no keys."""
        if not self._hop.agent:
            return []
        agent, connection = AgentSSH(), self._resources.enter_context(socket.socket(socket.AF_UNIX))
        with suppress(OSError, SSHException):
            connection.settimeout(60)  # the user may have to touch a security key
            connection.connect(self._hop.agent)
            agent._connect(connection)  # type: ignore[attr-defined]  # Agent() knows only SSH_AUTH_SOCK
        keys: list[tuple[PKey, str]] = [(key, key.fingerprint) for key in agent.get_keys()]
        for key in agent.get_keys():
            if key.name.endswith(CERTIFICATE):
                vars(key).update(inner_key=None)  # or paramiko would offer the bare key in its place
        return keys

    def _unlock(self, file: Path) -> PKey | None:
        with _asking:
            for _ in range(3 * (file not in _unlocked)):
                if not (passphrase := self._ask(f"Passphrase for {file}: ")):
                    break
                with suppress(*UNUSABLE):
                    _unlocked[file] = PKey.from_path(file, passphrase.encode())  # type: ignore[arg-type]
                    break
            return _unlocked.setdefault(file, None)


def _twin(key: PKey) -> PKey:
    """The same key without a certificate."""
    twin = object.__new__(type(key))
    vars(twin).update(vars(key), public_blob=None)
    return twin
