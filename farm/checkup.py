"""The work of `farm hosts check`: all hosts at once, and a failed one stops no other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from farm.hosts import Host
from farm.stats import Estimate
from farm.transport import Cancel, HostFailure, Machine, open_session
from farm.transport.noise import noise_advice, watch_cpus


@dataclass
class Checkup:
    host: Host
    machine: Machine | None = None
    noise_floor: Estimate | None = None  # a baseline's speedup over itself
    advice: list[str] = field(default_factory=list)
    failure: HostFailure | None = None


def check_hosts(hosts: Sequence[Host], noise: bool, say: Callable[[str], object]) -> list[Checkup]:
    cancel = Cancel()
    with ThreadPoolExecutor(len(hosts)) as pool:
        try:
            return list(pool.map(lambda host: _check(host, noise, cancel, say), hosts))
        finally:
            cancel.set()


def _check(host: Host, noise: bool, cancel: Cancel, say: Callable[[str], object]) -> Checkup:
    def tell(text: str) -> None:
        say(f"{host.name}: {text}")

    checkup = Checkup(host)
    tell("probing")
    try:
        with open_session(host, cancel, tell) as session:
            checkup.machine = machine = session.machine
            timed = noise and not machine.emulated
            if timed:
                session.lock("farm hosts check")
            checkup.advice = noise_advice(machine, watch_cpus(session) if timed else {})
            if timed:
                from farm.bench.duel import noise_floor

                tell("measuring the noise floor")
                checkup.noise_floor = noise_floor(session)
    except HostFailure as failure:
        checkup.failure = failure
    return checkup
