"""A TCP relay between two loopback ports, which can fail as a network does."""

import socket
import threading
from contextlib import suppress

from farm.transport.pipe import shut_down


class Relay:
    def __init__(self, port):
        self._destination = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.carried = 0
        self.is_mute = False  # new connections are accepted and never answered
        self._sockets = []
        self._swallowed = set()
        threading.Thread(target=self._accept, daemon=True).start()

    @classmethod
    def before(cls, sshd):
        """From now on, the server's hosts are reached through a relay."""
        relay = cls(sshd.port)
        sshd.config.write_text(
            sshd.client_config(f"Port {relay.port}", f"HostKeyAlias [127.0.0.1]:{sshd.port}")
        )
        return relay

    def drop(self):
        """Both ends see their connections close."""
        for each in list(self._sockets):
            shut_down(each)

    def black_hole(self):
        """Open connections carry nothing more, not even their end."""
        self._swallowed.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                self._sockets.append(client)
                if not self.is_mute:
                    self._connect(client)

    def _connect(self, client):
        try:
            server = socket.create_connection(self._destination)
        except OSError:
            shut_down(client)
            return
        self._sockets.append(server)
        for source, sink in ((client, server), (server, client)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            threading.Thread(target=self._carry, args=(source, sink), daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and source not in self._swallowed:
                sink.sendall(data)
                self.carried += len(data)
        if source not in self._swallowed:
            shut_down(sink)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            shut_down(each)
            each.close()
