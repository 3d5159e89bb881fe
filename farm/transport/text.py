"""Text that crosses between the controller and a host stays text."""

import re
import shlex

_CONTROL = re.compile(r"\x1b\[[0-9;]*[mK]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def shell_word(word: str) -> str:
    """One word for /bin/sh, in which only a leading ~ is expanded."""
    if word == "~" or word.startswith("~/"):
        return '"$HOME"' + shlex.quote(word[1:])
    return shlex.quote(word)


def shell_words(line: str | None) -> str:
    """A command line from hosts.toml, as words for /bin/sh that it cannot read as anything more."""
    return " ".join(map(shell_word, shlex.split(line or "")))


def plain_text(output: bytes) -> str:
    """A host's output, without the control characters that would drive a terminal."""
    return _CONTROL.sub("", output.decode(errors="replace"))


def gist(text: str) -> str:
    """What fits of a program's complaints in a message: its first errors, else its last words."""
    lines = [line.strip()[:300] for line in text.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"\berror\b|no space left", line, re.IGNORECASE)]
    return "; ".join(errors[:3] or lines[-3:])
