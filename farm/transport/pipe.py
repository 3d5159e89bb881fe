"""What a transport is: a stream of bytes to and from /bin/sh on a host."""

import math
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol


def waiting_shell(seconds: float) -> str:
    """A script that becomes a shell on stdin, which ends itself if no script comes to kill $FARM_TIMER.

    A black-holed connection would leave it waiting for ever. In single quotes, this means the same to bash,
    tcsh and fish.
    """
    timer = f"sleep {math.ceil(seconds)} >&2 & echo $! ; exec >&2; wait $! && kill 0"
    return f"FARM_TIMER=$( ({timer}) 2>/dev/null & ); export FARM_TIMER; exec /bin/sh"


class Pipe(Protocol):
    """Reading and writing block, and raise OSError. The shell's stdout and stderr arrive together."""

    def open(self) -> None: ...

    def sendall(self, data: bytes) -> None: ...

    def recv(self, size: int) -> bytes: ...

    def abort(self) -> None:
        """Unblocks every other call. Any thread may call it, at any time."""

    def close(self) -> None: ...


class LocalPipe:
    def open(self) -> None:
        self._socket, self._shell = spawn(["/bin/sh"], stderr=subprocess.STDOUT)

    def sendall(self, data: bytes) -> None:
        self._socket.sendall(data)

    def recv(self, size: int) -> bytes:
        return self._socket.recv(size)

    def abort(self) -> None:
        shut_down(self._socket)

    def close(self) -> None:
        self._socket.close()
        # It is not killed, since it has its own processes to end first.
        threading.Thread(target=self._shell.wait, daemon=True).start()


def spawn(command: Sequence[str], stderr: int) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    """Starts a program with a socket for its stdin and stdout, out of reach of the terminal's Ctrl-C."""
    ours, theirs = socket.socketpair()
    with theirs:
        end = theirs.fileno()
        return ours, subprocess.Popen(command, stdin=end, stdout=end, stderr=stderr, start_new_session=True)


def shut_down(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
