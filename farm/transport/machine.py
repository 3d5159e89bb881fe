"""What a host turns out to be."""

import hashlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from farm.hosts import Host
from farm.transport.boot import REMOTE
from farm.transport.failure import HostFailure
from farm.transport.text import shell_words
from farm_generator.target import TARGETS, Target

# Equal for two names of a machine, and for containers on it.
IDENTITY = "cat /proc/sys/kernel/random/boot_id 2>/dev/null || sysctl -n kern.bootsessionuuid"
# Arm's Linux has no model name in /proc/cpuinfo, only an implementer and a part.
ARM_CPUS = {
    ("0x41", "0xd08"): "Arm Cortex-A72",
    ("0x41", "0xd0b"): "Arm Cortex-A76",
    ("0x41", "0xd0c"): "Arm Neoverse N1",
    ("0x41", "0xd40"): "Arm Neoverse V1",
    ("0x41", "0xd49"): "Arm Neoverse N2",
    ("0x41", "0xd4f"): "Arm Neoverse V2",
    ("0x43", "0x0af"): "Cavium ThunderX2",
}
HARDWARE_FACTS = ("vendor_id", "cpu family", "model", "CPU implementer", "CPU part")


@dataclass(frozen=True)
class Machine:
    target: Target
    cpu: str
    isas: tuple[str, ...]  # from the least to the most
    cores: int
    cpus: tuple[int, ...]  # those that a process may be pinned to; none where pinning is impossible
    system: str
    compiler: str
    hardware: str  # a digest that survives reboots and upgrades, but not another CPU
    emulated: bool
    identity: str  # the same for every host on one running machine
    tuning: Mapping[str, str]  # settings and load, which are no part of what the machine is

    @property
    def is_controller(self) -> bool:
        return self.identity == _own_identity()


def probe_script(host: Host, greeting: Mapping[str, str]) -> str:
    timed = max(_allowed_cpus(greeting), default=0) if host.cpu is None else host.cpu
    return (
        f"cpu={timed}\ncompiler() {{ {shell_words(host.cc)} --version; }}\n"
        f"identity() {{ {IDENTITY}; }}\n{(REMOTE / 'probe.sh').read_text()}"
    )


def describe(host: Host, greeting: Mapping[str, str], probed: str) -> Machine:
    """The machine, from the supervisor's greeting and the output of the probe script."""
    lines = (line.partition(":") for line in reversed(probed.splitlines()))  # the first of a name counts
    facts = {name.strip(): " ".join(value.split())[:200] for name, _, value in lines if value.strip()}
    if (target := TARGETS.get(greeting.get("target", ""))) is None:
        raise HostFailure("probe", f"`{host.cc}` builds for none of the targets {', '.join(TARGETS)}")
    isas = tuple(isa for isa in target.isas_up_to(None) if isa in greeting or isa == "scalar")
    cpus = _allowed_cpus(greeting)
    if cpus and host.cpu is not None and host.cpu not in cpus:
        raise HostFailure("probe", f"`cpu = {host.cpu}` is not among the CPUs allowed: {_span(cpus)}")
    cpu = _cpu_name(facts)
    if emulator := host.emulator or ("Rosetta" if "rosetta" in greeting else None):
        cpu = f"{emulator} on {cpu}"
    hardware = repr((str(target), cpu, isas, [facts.get(name) for name in HARDWARE_FACTS]))
    return Machine(
        target=target,
        cpu=cpu,
        isas=isas,
        cores=len(cpus) or int(facts["cores"] if facts.get("cores", "").isdecimal() else 1),
        cpus=cpus,
        system=facts.get("system", target.system),
        compiler=facts.get("compiler", host.cc),
        hardware=hashlib.sha256(hardware.encode()).hexdigest(),
        emulated=emulator is not None,
        identity=facts.get("identity", host.name),
        tuning={name.removeprefix("tuning "): facts[name] for name in facts if name.startswith("tuning ")},
    )


def _allowed_cpus(greeting: Mapping[str, str]) -> tuple[int, ...]:
    mask = int(re.sub("[^0-9a-f]", "", greeting.get("cpus", ""))[:256] or "0", 16)
    return tuple(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1)


def _cpu_name(facts: Mapping[str, str]) -> str:
    if "CPU part" in facts:
        implementer, part = facts.get("CPU implementer", "?"), facts["CPU part"]
        return ARM_CPUS.get((implementer, part), f"Arm implementer {implementer} part {part}")
    return re.sub(r"\((R|TM)\)| Processor| CPU", "", facts.get("model name", "unknown CPU"))


def _span(cpus: Sequence[int]) -> str:
    return ", ".join(map(str, cpus)) if len(cpus) <= 8 else f"{len(cpus)} from {cpus[0]} to {cpus[-1]}"


@cache
def _own_identity() -> str:
    return subprocess.run(["/bin/sh", "-c", IDENTITY], capture_output=True, text=True).stdout.strip()
