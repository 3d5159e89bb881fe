"""A run: each host at work in its own thread, and one stream of events into the store and the display."""

from farm.fleet.runs import EXIT_STATUS, missing_items, resume, start

__all__ = ["EXIT_STATUS", "missing_items", "resume", "start"]
