"""Whether a server is the one that the user means. An unknown key is refused, whatever ssh_config allows."""

import base64
import os
import time
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from paramiko import MissingHostKeyPolicy, PKey, SSHClient

from farm.transport.failure import HostFailure
from farm.transport.ssh.route import Hop, openssh

CERTIFICATE = "-cert-v01@openssh.com"


@dataclass
class OfferedKey(Exception):  # noqa: N818
    """Ends a connection whose only purpose was to see the host's key."""

    text: str
    fingerprint: str
    known: bool


class HostKeyCheck(MissingHostKeyPolicy):
    """paramiko is given no keys, so it asks this about each. ssh-keygen handles hashes and wildcards."""

    def __init__(self, hop: Hop, is_jump: bool, look_only: bool) -> None:
        self._look_only = look_only and not is_jump
        self._hop = hop
        self._is_jump = is_jump
        listed = next(filter(None, (_look_up(hop, name) for name in hop.key_names)), [])
        self._known = [key for marker, key in listed if not marker]
        self._authorities = [key for marker, key in listed if marker == "@cert-authority"]
        self._revoked = [key for marker, key in listed if marker == "@revoked"]
        if hop.pinned_key:
            self._known, self._authorities = [" ".join(hop.pinned_key.split()[:2])], []

    def preferred(self, algorithms: tuple[str, ...]) -> list[str]:
        """A server has several keys: ask first for those that can be checked."""
        kinds = {key.split()[0] for key in self._known}
        if "ssh-rsa" in kinds:
            kinds |= {"rsa-sha2-512", "rsa-sha2-256"}
        plain = [name for name in algorithms if not name.endswith(CERTIFICATE)]
        certified = [name + CERTIFICATE for name in plain] if self._authorities else []
        return [name for name in plain if name in kinds] + certified + [n for n in plain if n not in kinds]

    def missing_host_key(self, client: SSHClient, hostname: str, key: PKey) -> None:
        offered = f"{key.get_name()} {key.get_base64()}"
        about = f"the key of {'the jump host ' * self._is_jump}{self._hop} ({key.fingerprint})"
        if offered in self._revoked:
            raise HostFailure("connect", f"{about} is revoked in known_hosts")
        if self._is_certified(key):
            return  # and is not pinned: an authority exists so that keys can change
        known = offered in self._known
        if self._look_only and (known or not self._known):
            raise OfferedKey(offered, key.fingerprint, known)
        if known:
            return
        if self._known:
            source = "`host_key` in the hosts file" if self._hop.pinned_key else "known_hosts"
            raise HostFailure(
                "connect",
                f"{about} has changed: it is not the one in {source}. Someone may be intercepting the "
                "connection. If the machine was reinstalled, remove the old key and check the new one",
            )
        advice = "connect once with ssh" if self._is_jump else "pin it with `farm hosts add NAME --update`"
        raise HostFailure("connect", f"{about} is unknown; to check it, {advice}")

    def _is_certified(self, key: PKey) -> bool:
        if not key.public_blob:
            return False
        try:
            line = f"{key.public_blob.key_type} ".encode() + base64.b64encode(key.public_blob.key_blob)
            certificate = serialization.load_ssh_public_identity(line)
            assert isinstance(certificate, serialization.SSHCertificate)
            certificate.verify_cert_signature()
        except (ValueError, InvalidSignature):
            return False
        encoding, layout = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        authority = certificate.signature_key().public_bytes(encoding, layout).decode()
        names = certificate.valid_principals
        return (
            authority in self._authorities
            and authority not in self._revoked
            and certificate.type == serialization.SSHCertificateType.HOST
            and not certificate.critical_options
            and certificate.valid_after <= time.time() < certificate.valid_before
            and (not names or self._hop.key_names[-1].encode() in names)
        )


def _look_up(hop: Hop, name: str) -> list[tuple[str, str]]:
    """The marker, if any, and the key of each line about a name."""
    listed = []
    for file in filter(os.path.isfile, hop.known_hosts):
        for line in os.fsdecode(openssh("ssh-keygen", "-F", name, "-f", str(file)).stdout).splitlines():
            words = line.split()
            if len(words) >= 3 and not line.startswith("#"):
                marker = words.pop(0) if words[0].startswith("@") else ""
                listed.append((marker, " ".join(words[1:3])))
    return listed
