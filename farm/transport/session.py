"""One visit to a host: probe it, lock it, put files there and run scripts."""

import getpass
import os
import re
import signal
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from farm.hosts import Host
from farm.transport.boot import boot
from farm.transport.cancel import Cancel, Cancelled
from farm.transport.failure import HostFailure
from farm.transport.link import Link
from farm.transport.machine import describe, probe_script
from farm.transport.pipe import LocalPipe, Pipe
from farm.transport.text import gist, plain_text

MAX_STDERR = 1 << 16
# The signals that Linux and macOS number alike.
SIGNALS = {number: signal.Signals(number).name for number in (1, 2, 3, 4, 5, 6, 8, 9, 11, 13, 14, 15, 24, 25)}


@dataclass(frozen=True)
class Completed:
    stage: str
    status: int | None  # as a shell reports it; None if the script passed a limit and was ended
    stdout: bytes
    stderr: str
    problem: str | None  # why it failed, in words

    def check(self) -> bytes:
        if self.problem:
            raise HostFailure(self.stage, self.problem)
        return self.stdout


class Session:
    """For use by one thread. Every method may raise HostFailure or Cancelled."""

    def __init__(self, host: Host, link: Link, on_wait: Callable[[str], object]) -> None:
        self.host = host
        self._link = link
        self._on_wait = on_wait
        greeting = boot(link, host, on_wait)
        probed = self.run(probe_script(host, greeting), stage="probe", timeout=2 * host.timeout).check()
        self.machine = describe(host, greeting, plain_text(probed))

    def lock(self, purpose: str) -> None:
        """Waits until no one else uses the machine. The lock is held until the session ends."""
        self._link.stage = "lock"
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        holder = f"{_user_name()}@{socket.gethostname()} ({purpose}, pid {os.getpid()}, {since})"
        self._link.request("lock", body=f"{self.host.lock}\0{holder}".encode())
        for kind, content in self._link.replies():
            if kind == "done":
                break
            self._on_wait(f"waiting for {' '.join(plain_text(content)[:200].split()) or 'the lock'}")
        self.trim()

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        """Makes each file "$CACHE/NAME". A name stands for its content, so one that is there is not sent."""
        assert all(re.fullmatch(r"\w[\w.-]*", name) for name in files)
        self._link.stage = "ship"
        sizes = {name: f.stat().st_size if isinstance(f, Path) else len(f) for name, f in files.items()}
        if missing := self._missing(sizes):
            for name, size in missing.items():
                self._link.send(f"put {name} {size}\n".encode(), files[name])
            if self._missing(missing):
                raise HostFailure("ship", "files vanished from the host's cache", passing=True)

    def run(
        self,
        script: str,
        *,
        stage: str,
        timeout: float,
        limit: int = 1 << 20,
        on_line: Callable[[str], object] | None = None,
    ) -> Completed:
        """Runs a /bin/sh script in the session's scratch folder, and then ends whatever it left running."""
        self._link.stage = stage
        self._link.request("run", timeout, limit, body=script.encode())
        stdout, stderr, reported = bytearray(), bytearray(), 0
        for kind, content in self._link.replies(timeout + self.host.timeout):
            if kind == "out" and len(stdout) <= limit:
                stdout += content
                while on_line and (end := stdout.find(b"\n", reported)) >= 0:
                    on_line(plain_text(bytes(stdout[reported:end])))
                    reported = end + 1
            elif kind == "err":
                stderr += content[: MAX_STDERR - len(stderr)]
            else:
                break
        status = int(content) if kind == "exit" and re.fullmatch(rb"\d{1,3}", content) else None
        if status == 128 + signal.SIGTERM:  # a shutdown or Slurm reached the script before the supervisor
            raise self._link.failure("its work was terminated from outside", passing=True)
        if status is None:
            problem = (
                f"did not end within {timeout:g} s" if kind == "late" else f"printed over {limit:,} bytes"
            )
        elif status - 128 in SIGNALS:
            problem = f"killed by {SIGNALS[status - 128]}"
        else:
            problem = f"exit status {status}"
        complaints = plain_text(bytes(stderr))
        explained = ": ".join(filter(None, (problem, gist(complaints))))
        return Completed(stage, status, bytes(stdout[:limit]), complaints, None if status == 0 else explained)

    def trim(self) -> None:
        """Evicts the least recently used files until the cache is within the host's bound."""
        self._link.request("trim")
        next(self._link.replies())

    def _missing(self, sizes: Mapping[str, int]) -> dict[str, int]:
        self._link.request("have", body="".join(f"{name} {size}\n" for name, size in sizes.items()).encode())
        missing = {}
        for kind, content in self._link.replies(10 * self.host.timeout):
            if kind == "done":
                break
            if (name := plain_text(content)) in sizes:
                missing[name] = sizes[name]
        return missing


@contextmanager
def open_session(
    host: Host,
    cancel: Cancel | None = None,
    on_wait: Callable[[str], object] = lambda _: None,
    ask: Callable[[str], str] | None = None,
) -> Iterator[Session]:
    """`on_wait` is told what the host is waiting for, and `ask` gets the passphrase of an encrypted key."""
    cancel = cancel or Cancel()
    pipe = _pipe_to(host, cancel, ask)
    pipe.open()
    with closing(Link(pipe, host.timeout, cancel)) as link:
        yield Session(host, link, on_wait)
        # The work is done either way, but the next session should find the lock free.
        with suppress(HostFailure, Cancelled):
            link.request("exit")
            next(link.replies(host.timeout))


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number alone
        return str(os.getuid())


def _pipe_to(host: Host, cancel: Cancel, ask: Callable[[str], str] | None) -> Pipe:
    if host.local:
        return LocalPipe()
    from farm.transport.ssh.pipe import SshPipe  # paramiko is slow to import

    return SshPipe(host, cancel, ask)
