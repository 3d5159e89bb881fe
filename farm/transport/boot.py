"""From a bare shell to a running supervisor, through Slurm's queue if the host is a partition."""

import hashlib
import math
import shlex
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from farm.hosts import Host
from farm.transport.link import Link
from farm.transport.pipe import waiting_shell
from farm.transport.text import plain_text, shell_word, shell_words

REMOTE = files("farm.transport") / "remote"


def boot(link: Link, host: Host, on_wait: Callable[[str], object]) -> dict[str, str]:
    """Starts the supervisor, and returns what it knows of the CPU: target, ISAs and cores."""
    if host.slurm is not None:
        _allocate(link, host, on_wait)
    link.stage = "probe"
    digest, unpack = _supervisor_source()
    build = hashlib.sha256(f"{digest} {host.cc}".encode()).hexdigest()[:16]
    settings = (
        f"workdir={shell_word(host.workdir)} build={build}\n"
        f"compile() {{ {shell_words(host.cc)} -o supervisor supervisor.c; }}\n"
        f'emulate() {{ {shell_words(host.emulator)} "$@"; }}\n'
        f'start() {{ exec {shell_words(host.emulator)} "$1" {host.timeout} {host.cache_mb}; }}\n'
        f"unpack() {{\n{unpack}}}\n"
    )
    _send_script(link, settings, "boot.sh")
    kind, content = next(link.replies(4 * host.timeout))
    if kind != "ready":
        raise link.failure(_advice(kind, host), passing=False)
    link.start_heartbeats()
    return dict(word.partition("=")[::2] for word in plain_text(content).split())


def _allocate(link: Link, host: Host, on_wait: Callable[[str], object]) -> None:
    link.stage = "queue"
    settings = (
        f"beat={math.ceil(host.timeout / 5)} shell={shlex.quote(waiting_shell(host.timeout))}\n"
        f"set -- {shell_words(host.slurm)}\n"
    )
    _send_script(link, settings, "slurm.sh")

    def report(line: str) -> None:
        if "queued and waiting" in line:
            on_wait(f"in Slurm's queue: {line.removeprefix('srun: ')[:100]}")

    next(link.replies(on_noise=report))


def _send_script(link: Link, settings: str, name: str) -> None:
    # The braces make the shell read it all before it starts, so that what follows is left for the supervisor.
    arrived = '[ -z "$FARM_TIMER" ] || kill "$FARM_TIMER"; unset FARM_TIMER'
    link.send(f"{{\nexec 2>&1\n{arrived}\n{settings}{(REMOTE / name).read_text()}}}\n".encode())


@cache
def _supervisor_source() -> tuple[str, str]:
    """The digest of the C files, and commands that write them."""
    sources = sorted(
        (file.name, file.read_text()) for file in REMOTE.iterdir() if file.name[-2:] in (".c", ".h")
    )
    unpack = "".join(f"cat >{name} <<'END_OF_FILE' &&\n{text}END_OF_FILE\n" for name, text in sources) + ":\n"
    return hashlib.sha256(unpack.encode()).hexdigest(), unpack


def _advice(step: str, host: Host) -> str:
    if step == "unwritable":
        return f"cannot write in the workdir {shlex.quote(host.workdir)}"
    if step == "uncompiled":
        return f"`{host.cc}` cannot build a C program; install a compiler there, or set `cc`"
    if host.emulator:
        return f"`{host.emulator}` cannot run what `{host.cc}` builds"
    return f"what `{host.cc}` builds does not run there; a cross compiler needs `emulator`"
