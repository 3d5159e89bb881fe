"""Asking the user for the passphrase of a key."""

import atexit
import getpass
import os
import subprocess
import termios
from contextlib import suppress


def ask_passphrase(prompt: str) -> str:
    """Asks on the terminal, else through SSH_ASKPASS. The answer is empty where no one can be asked."""
    with suppress(OSError, EOFError, termios.error):
        terminal = os.open("/dev/tty", os.O_RDWR)
        # Ctrl-C ends the program while this thread still has the echo off.
        atexit.register(termios.tcsetattr, terminal, termios.TCSANOW, termios.tcgetattr(terminal))
        return getpass.getpass(prompt)
    with suppress(KeyError, OSError, subprocess.SubprocessError):
        asked = subprocess.run([os.environ["SSH_ASKPASS"], prompt], capture_output=True, timeout=120)
        return os.fsdecode(asked.stdout).rstrip("\r\n")
    return ""
