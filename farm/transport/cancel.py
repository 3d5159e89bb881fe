"""Ending sessions from another thread."""

import threading


class Cancel(threading.Event):
    """Setting it ends every session that was opened with it."""


class Cancelled(Exception):  # noqa: N818
    """What a session raises once its `Cancel` is set."""
