"""A pipe to /bin/sh over SSH, hop by hop."""

import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, suppress
from functools import partial
from time import monotonic

from paramiko import Channel, ChannelException, SSHException, Transport

from farm.hosts import Host
from farm.transport.cancel import Cancel, Cancelled
from farm.transport.failure import HostFailure
from farm.transport.pipe import shut_down, spawn, waiting_shell
from farm.transport.ssh.host_keys import HostKeyCheck, OfferedKey
from farm.transport.ssh.login import Login, log_in
from farm.transport.ssh.route import Hop, find_route
from farm.transport.ssh.user_keys import UserKeys
from farm.transport.text import gist, plain_text

# By default sshd starts to drop connections when ten are logging in.
_handshakes: defaultdict[str, threading.Semaphore] = defaultdict(partial(threading.Semaphore, 8))


class SshPipe:
    def __init__(
        self, host: Host, cancel: Cancel, ask: Callable[[str], str] | None, look_only: bool = False
    ) -> None:
        self._look_only = look_only
        self._host = host
        self._cancel = cancel
        self._ask = ask
        self._resources = ExitStack()
        self._sockets: list[socket.socket] = []
        self._proxy_complaints: Callable[[], bytes] = bytes

    def open(self) -> None:
        # Name look-ups and prompts cannot be interrupted, so they happen on a thread that can be left behind.
        opened: Future[Channel] = Future()

        def connect() -> None:
            try:
                opened.set_result(self._connect())
            except Exception as error:
                self.close()
                opened.set_exception(error)

        threading.Thread(target=connect, daemon=True).start()
        while not wait([opened], timeout=0.1).done:
            if self._cancel.is_set():
                self.abort()
                opened.add_done_callback(lambda _: self.close())
                raise Cancelled
        self._channel = opened.result()

    def sendall(self, data: bytes) -> None:
        try:
            self._channel.sendall(data)
        except (SSHException, EOFError) as error:
            raise BrokenPipeError from error

    def recv(self, size: int) -> bytes:
        try:
            return self._channel.recv(size)
        except (SSHException, EOFError) as error:  # from acknowledging what was read
            raise BrokenPipeError from error

    def abort(self) -> None:
        for each in self._sockets:
            shut_down(each)

    def close(self) -> None:
        self.abort()
        with suppress(OSError, SSHException, EOFError):
            self._resources.close()

    def _connect(self) -> Channel:
        route, timeout = find_route(self._host), self._host.timeout
        gateway: Transport | None = None
        for hop in route:
            check = HostKeyCheck(hop, hop is not route[-1], self._look_only)
            login = Login(hop, UserKeys(hop, self._ask, self._resources))
            with _handshakes[str(hop)]:
                started = monotonic()
                try:
                    dial = partial(self._dial, hop, gateway)
                    gateway = log_in(hop, check, login, dial, timeout, self._resources).transport
                except (OSError, EOFError, SSHException) as error:
                    raise self._failure(hop, error, started) from error
        assert gateway
        started, watchdog = monotonic(), threading.Timer(timeout, self.abort)
        watchdog.daemon = True
        watchdog.start()
        try:
            channel = gateway.open_session(timeout=timeout)
            channel.set_combine_stderr(True)
            channel.exec_command(f"exec /bin/sh -c '{waiting_shell(timeout)}'")
            return channel
        except (OSError, EOFError, SSHException) as error:
            raise self._failure(route[-1], error, started) from error
        finally:
            watchdog.cancel()

    def _dial(self, hop: Hop, gateway: Transport | None) -> socket.socket | Channel:
        address, timeout = (hop.hostname, hop.port), self._host.timeout
        if self._cancel.is_set():
            raise Cancelled
        if gateway:
            tunnel = gateway.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=timeout)
            vars(tunnel).update(close=partial(_close_quietly, tunnel))
            return tunnel
        if hop.proxy_command:
            connection = self._start_proxy(hop.proxy_command)
        else:
            connection = socket.create_connection(address, timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # saves 40 ms a request
        self._sockets.append(self._resources.enter_context(connection))
        return connection

    def _start_proxy(self, command: str) -> socket.socket:
        complaints = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._proxy_complaints = partial(os.pread, complaints.fileno(), 4096, 0)
        connection, proxy = spawn(
            [os.environ.get("SHELL") or "/bin/sh", "-c", command], stderr=complaints.fileno()
        )
        self._resources.callback(_end, proxy)
        return connection

    def _failure(self, hop: Hop, error: Exception, started: float) -> HostFailure:
        """In the user's words: paramiko says "No existing session" for several of these."""
        if isinstance(error, socket.gaierror):
            return HostFailure(
                "connect", f"{hop.hostname}: {error.strerror}", error.errno == socket.EAI_AGAIN
            )
        if monotonic() - started >= self._host.timeout:
            cause = f"no answer within {self._host.timeout:g} s"
        elif isinstance(error, ChannelException):
            cause = f"the server refused to open a channel ({error.text})"
        elif isinstance(error, OSError) and error.strerror:
            cause = error.strerror.lower()
        elif "Incompatible" in str(error):
            return HostFailure("connect", f"{hop}: {plain_text(str(error).encode())}")
        else:
            cause = "the connection closed before the login"
        if said := gist(plain_text(self._proxy_complaints())):
            cause += f"; the ProxyCommand said: {said}"
        return HostFailure("connect", f"{hop}: {cause}", passing=True)


def fetch_host_key(host: Host) -> OfferedKey | None:
    """The key that a host offers, or None if an authority vouches for it."""
    with closing(SshPipe(host, Cancel(), None, look_only=True)) as pipe:
        try:
            pipe.open()
        except OfferedKey as key:
            return key
    return None


def _close_quietly(tunnel: Channel) -> None:
    """paramiko closes a tunnel on a thread of its own, with a traceback if the jump host is gone."""
    with suppress(OSError, SSHException, EOFError):
        Channel.close(tunnel)


def _end(proxy: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        os.killpg(proxy.pid, signal.SIGKILL)
    proxy.wait()
