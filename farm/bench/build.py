"""Compiles units on a host, on all its cores. Each object is compiled once and stays in the host's cache."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from farm.bench.jobs import Outcome, run_jobs
from farm.bench.sources import Unit, kept_path
from farm.transport import HostFailure, Session, shell_words

COMPILE_SECONDS = 300  # after which a compiler is taken for hung; more for much source
SLOWEST_BYTES_PER_SECOND = 2_000  # of C
ASSEMBLY_SHARE = 0.03  # of the time that as many bytes of C take
START_BYTES = 3_000  # as slow to compile as a compiler is to start


class BuildGone(HostFailure):
    """A former compiler's objects have left the cache, and that compiler is gone too."""


@dataclass(frozen=True)
class Toolchain:
    cc: str
    cflags: str
    compiler: str  # the version that `cc` had

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(session.host.cc, session.host.cflags, session.machine.compiler)

    @property
    def command(self) -> str:
        return f"{shell_words(self.cc)} {shell_words(self.cflags)}"


def object_name(session: Session, toolchain: Toolchain, unit: Unit) -> str:
    # Machines may share a home folder, and -march=native means something else on each.
    identity = repr((unit.digest, toolchain, session.machine.hardware))
    return f"{hashlib.sha256(identity.encode()).hexdigest()[:40]}.o"


def build(
    session: Session, units: Sequence[tuple[Toolchain, Unit]], progress: Callable[[float], object]
) -> dict[str, Outcome]:
    """Makes each unit's object in "$CACHE". Returns, by object, the compiles that failed or complained."""
    wanted = {object_name(session, toolchain, unit): (toolchain, unit) for toolchain, unit in units}
    missing = {name: wanted[name] for name in _missing(session, list(wanted))}
    for toolchain, _ in missing.values():
        if toolchain.cc == session.host.cc and toolchain.compiler != session.machine.compiler:
            raise BuildGone("build", f"what {toolchain.compiler} built is no longer in the host's cache")
    if not missing:
        return {}
    session.put({digest: kept_path(digest) for _, unit in missing.values() for digest in unit.reads.values()})
    costs = {name: _cost(unit) for name, (_, unit) in missing.items()}
    names = sorted(missing, key=costs.__getitem__, reverse=True)  # so that the cores finish together
    total, spent = sum(costs.values()), 0.0

    def on_done(job: int) -> None:
        nonlocal spent
        spent += costs[names[job]]
        progress(spent / total)

    progress(0.0)
    jobs = [_compile_job(name, *missing[name]) for name in names]
    timeout = round(COMPILE_SECONDS + total / SLOWEST_BYTES_PER_SECOND)
    outcomes = run_jobs(session, jobs, "build", session.machine.cores, timeout, on_done)
    return {name: each for name, each in zip(names, outcomes, strict=True) if each.status or each.output}


def _missing(session: Session, names: Sequence[str]) -> list[str]:
    """Those that are there are marked as used, so that the cache keeps them."""
    listed = "\n".join(names)
    script = (
        f'cd "$CACHE" || exit\nnames="{listed}"\n'
        'for name in $names; do [ -s "$name" ] || echo "$name"; done\n'
        'echo "$names" | xargs touch -c'
    )
    output = session.run(script, stage="build", timeout=COMPILE_SECONDS, limit=2 * len(listed)).check()
    absent = set(output.split())
    return [name for name in names if name.encode() in absent]


def _cost(unit: Unit) -> float:
    size = sum(kept_path(digest).stat().st_size for digest in unit.reads.values())
    return START_BYTES + size * (1 if unit.name.endswith(".c") else ASSEMBLY_SHARE)


def _compile_job(name: str, toolchain: Toolchain, unit: Unit) -> str:
    links = "".join(f'ln -s "$CACHE/{digest}" {shlex.quote(read)} && ' for read, digest in unit.reads.items())
    return (
        f"rm -rf {name}.d && mkdir {name}.d && cd {name}.d && {links}"
        f'{toolchain.command} -c {shlex.quote(unit.name)} -o {name} && mv -f {name} "$CACHE/{name}"'
    )
