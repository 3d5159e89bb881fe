"""How `ssh` would reach a destination. It is asked, since paramiko reads only a part of its configuration."""

import getpass
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from farm.hosts import Host
from farm.transport.failure import HostFailure
from farm.transport.text import gist, plain_text

MAX_HOPS = 10


@dataclass(frozen=True)
class Hop:
    hostname: str
    port: int
    user: str
    key_names: tuple[str, ...]  # what known_hosts may call it, the most exact first
    known_hosts: tuple[Path, ...]
    pinned_key: str | None
    identity_files: tuple[Path, ...]
    certificate_files: tuple[Path, ...]
    identities_only: bool
    agent: str | None
    proxy_command: str | None
    proxy_jump: str | None

    def __str__(self) -> str:
        return f"{self.hostname} port {self.port}"

    @classmethod
    def of(cls, settings: dict[str, list[str]], pinned_key: str | None) -> Self:
        first = {name: values[0] for name, values in settings.items()}
        hostname, port, user = first["hostname"], first["port"], first["user"]
        alias = first.get("hostkeyalias")
        tokens = {"%": "%", "h": hostname, "p": port, "r": user, "n": first.get("host", hostname)}
        tokens |= {"d": str(Path.home()), "u": getpass.getuser(), "i": str(os.getuid())}
        tokens |= {"l": socket.gethostname(), "k": alias or tokens["n"]}

        def expand(text: str) -> str:
            return re.sub("%(.)", lambda token: tokens.get(token[1], token[0]), text)

        def paths(*texts: str) -> tuple[Path, ...]:
            named = (os.path.expandvars(expand(text)) for text in texts if text != "none")
            return tuple(Path(os.path.expanduser(text)) for text in named)  # noqa: PTH111 (never raises)

        # These come on one line, unquoted, although a path may hold spaces.
        known_hosts = f"{first.get('userknownhostsfile', '')} {first.get('globalknownhostsfile', '')}"
        agents = paths(first.get("identityagent", "SSH_AUTH_SOCK"))
        proxy_command = first.get("proxycommand", "none")
        return cls(
            hostname=hostname,
            port=int(port),
            user=user,
            key_names=(alias or hostname,) if alias or port == "22" else (f"[{hostname}]:{port}", hostname),
            known_hosts=paths(*re.split(r" (?=[/~]|none\b)", known_hosts.strip())),
            pinned_key=pinned_key,
            identity_files=paths(*settings.get("identityfile", [])),
            certificate_files=paths(*settings.get("certificatefile", [])),
            identities_only=first.get("identitiesonly") == "yes",
            agent=os.environ.get("SSH_AUTH_SOCK") if agents == (Path("SSH_AUTH_SOCK"),) else _first(agents),
            proxy_command=None if proxy_command == "none" else expand(proxy_command),
            proxy_jump=None if (jump := first.get("proxyjump", "none")) == "none" else expand(jump),
        )


def find_route(host: Host) -> list[Hop]:
    """The jump hosts, nearest first, and then the host."""
    assert host.ssh
    if host.identity_file and not Path(host.identity_file).exists():
        raise HostFailure("connect", f"the identity_file {host.identity_file} does not exist")
    options = [*(["-p", str(host.port)] if host.port else []), *_option("-i", host.identity_file)]
    route = [Hop.of(_ask_ssh(host, host.ssh, options), host.host_key)]
    while jumps := route[0].proxy_jump:
        if len(route) > MAX_HOPS:
            raise HostFailure("connect", "the ProxyJump settings of your SSH config form a loop")
        earlier, _, last = jumps.rpartition(",")
        address = last if last.startswith("ssh://") else f"ssh://{last}"
        route.insert(0, Hop.of(_ask_ssh(host, address, _option("-J", earlier)), None))
    return route


def _ask_ssh(host: Host, destination: str, options: list[str]) -> dict[str, list[str]]:
    answer = openssh("ssh", "-G", "-T", *_option("-F", host.ssh_config), *options, "--", destination)
    if answer.returncode:
        raise HostFailure("connect", f"ssh cannot read its configuration: {gist(plain_text(answer.stderr))}")
    settings: dict[str, list[str]] = {}
    for line in os.fsdecode(answer.stdout).splitlines():
        name, _, value = line.partition(" ")
        settings.setdefault(name, []).append(value)
    return settings


def openssh(*command: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, start_new_session=True
        )
    except FileNotFoundError as error:
        raise HostFailure("connect", f"`{command[0]}` is missing here; install OpenSSH's client") from error
    except subprocess.TimeoutExpired as error:
        raise HostFailure("connect", f"`{command[0]}` did not answer within a minute") from error


def _option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def _first(paths: tuple[Path, ...]) -> str | None:
    return str(paths[0]) if paths else None
