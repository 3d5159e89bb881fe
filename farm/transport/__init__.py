"""Running things on a host.

A pipe (local or SSH) leads to the host's /bin/sh. Through it, `boot` starts the supervisor, a small C
program that holds the lock, takes files and runs scripts, and that cleans up when the pipe ends or goes
silent. `link` frames that conversation, and `session` is what the rest of the farm uses.
"""

from farm.transport.cancel import Cancel, Cancelled
from farm.transport.failure import HostFailure
from farm.transport.machine import Machine
from farm.transport.session import Completed, Session, open_session
from farm.transport.text import shell_words

__all__ = [
    "Cancel",
    "Cancelled",
    "Completed",
    "HostFailure",
    "Machine",
    "Session",
    "open_session",
    "shell_words",
]
