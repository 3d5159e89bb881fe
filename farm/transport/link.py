"""The conversation with a host's supervisor, in which no step can wait for ever.

A request is a line, `VERB ARGUMENT... SIZE`, and that many bytes. An empty line is a heartbeat.
A reply is a line, `@farm KIND HEX`. Any other line is noise, from an rc file or srun, and is kept only
to explain a failure.
"""

import math
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from time import monotonic

from farm.transport.cancel import Cancel, Cancelled
from farm.transport.failure import HostFailure
from farm.transport.pipe import Pipe
from farm.transport.text import gist, plain_text

CHUNK = 1 << 15
MAX_NOISE = 1 << 20
WATCH_SECONDS = 0.2
_REPLY = re.compile(rb"@farm (\w+) ((?:[0-9a-f]{2})*+)\r?$")


class Link:
    def __init__(self, pipe: Pipe, patience: float, cancel: Cancel) -> None:
        self.stage = "connect"
        self.patience = patience  # the seconds of silence after which the host counts as lost
        self._pipe = pipe
        self._cancel = cancel
        self._closed = threading.Event()
        self._sending = threading.Lock()
        self._deadline = math.inf
        self._timed_out = False
        self._unread = b""
        self._lines: deque[bytes] = deque()
        self._noise = b""
        threading.Thread(target=self._watch, daemon=True).start()

    def start_heartbeats(self) -> None:
        self._noise = b""
        threading.Thread(target=self._beat, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._pipe.abort()
        self._pipe.close()

    def request(self, verb: str, *arguments: object, body: bytes = b"") -> None:
        self.send(" ".join(map(str, (verb, *arguments, len(body)))).encode() + b"\n", body)

    def send(self, *parts: bytes | Path) -> None:
        with self._watched(), self._sending:
            for part in parts:
                with part.open("rb") if isinstance(part, Path) else BytesIO(part) as stream:
                    while chunk := stream.read(CHUNK):
                        self._deadline = monotonic() + self.patience
                        try:
                            self._pipe.sendall(chunk)
                        except OSError:
                            return  # reading the reply fails next, with the reason if the host gave one

    def replies(
        self, seconds: float = math.inf, on_noise: Callable[[str], object] | None = None
    ) -> Iterator[tuple[str, bytes]]:
        """The kind and content of each reply, for at most `seconds`."""
        end = monotonic() + seconds
        while True:
            line = self._read_line(end)
            if not (reply := _REPLY.search(line)):
                self._noise += line + b"\n"
                if on_noise:
                    on_noise(plain_text(line))
                continue
            kind, content = reply[1].decode(), bytes.fromhex(reply[2].decode())
            if kind == "error":
                raise self.failure(plain_text(content)[:500], passing=False)
            if kind == "released":  # in the queue, that is a refusal; later, a time limit or preemption
                raise self.failure("srun ended", passing=self.stage != "queue")
            if kind != "beat":
                yield kind, content

    def failure(self, message: str, passing: bool) -> HostFailure:
        """A failure at this stage, with what else the host has said."""
        said = gist(plain_text(self._noise + self._unread))
        return HostFailure(self.stage, f"{message}: {said}" if said else message, passing)

    def _read_line(self, end: float) -> bytes:
        while not self._lines:
            if len(self._unread) + len(self._noise) > MAX_NOISE:
                raise self.failure("the host printed over 1 MB that was not asked for", passing=False)
            if monotonic() > end:
                raise self.failure("the host did not finish in time", passing=True)
            received = b""
            with suppress(OSError), self._watched():
                received = self._pipe.recv(CHUNK)
            if self._cancel.is_set():
                raise Cancelled
            if not received:
                silent = f"the host was silent for {self.patience:g} s"
                raise self.failure(silent if self._timed_out else "the connection was lost", passing=True)
            # NUL is the heartbeat of a Slurm login node, and may fall in the middle of a line.
            *lines, self._unread = (self._unread + received.replace(b"\0", b"")).split(b"\n")
            self._lines.extend(lines)
        return self._lines.popleft()

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self._deadline = monotonic() + self.patience
        try:
            yield
        finally:
            self._deadline = math.inf

    def _watch(self) -> None:
        # A blocked call on a black-holed connection returns only when another thread aborts it.
        while not self._closed.wait(WATCH_SECONDS):
            self._timed_out = monotonic() > self._deadline
            if self._timed_out or self._cancel.is_set():
                self._pipe.abort()
                return

    def _beat(self) -> None:
        with suppress(OSError):
            while not self._closed.wait(self.patience / 5):
                with self._sending:
                    self._pipe.sendall(b"\n")
