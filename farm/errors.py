"""Exit statuses, and the error that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class ExitStatus(IntEnum):
    FINE = 0
    BUG = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    WRONG_PREDICTIONS = 4
    REGRESSION = 5
    INTERRUPTED = 130


class InputError(ValueError):
    """Bad usage or input. The command line prints its message, without a traceback, and exits with 2."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest valid one."""
    choices = {choice.casefold(): choice for choice in valid}
    if nearest := get_close_matches(name.casefold(), choices, n=1, cutoff=0.5):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {choices[nearest[0]]!r}?")
    listed = ", ".join(list(choices.values())[:20]) + (", ..." if len(choices) > 20 else "")
    return InputError(f"Unknown {kind} {name!r}. Choose from: {listed or '(none)'}.")
