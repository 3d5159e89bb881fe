"""What makes a host's times noisy, and how to mend it. This only looks: no setting is changed."""

import re
from collections.abc import Mapping

from farm.transport.machine import Machine
from farm.transport.session import Session
from farm.transport.text import plain_text

BUSY = 0.1  # the share of its time above which a CPU disturbs a measurement
_CPU_TIMES = "grep '^cpu[0-9]' /proc/stat"


def watch_cpus(session: Session) -> dict[int, float]:
    """The share of half a second for which each CPU was busy. It is empty where there is no /proc."""
    watched = session.run(f"{_CPU_TIMES} && sleep 0.5 && {_CPU_TIMES}", stage="probe", timeout=30).stdout
    before: dict[int, list[int]] = {}
    shares = {}
    for number, counters in re.findall(r"cpu(\d{1,5})((?: \d{1,20}){8})", plain_text(watched)):
        cpu, ticks = int(number), list(map(int, counters.split()))
        spent = [now - then for now, then in zip(ticks, before.setdefault(cpu, ticks), strict=True)]
        if sum(spent) > 0:
            shares[cpu] = 1 - (spent[3] + spent[4]) / sum(spent)  # idle, and waiting for a disk
    return shares


def noise_advice(machine: Machine, busy: Mapping[int, float]) -> list[str]:
    if machine.emulated:
        return ["It is emulated: it checks predictions, and its times say nothing about a real CPU."]
    tuning, advice = machine.tuning, []
    if (governor := tuning.get("governor", "performance")) != "performance":
        advice.append(f"The governor is {governor}: run `sudo cpupower frequency-set -g performance`.")
    if tuning.get("no_turbo") == "0":
        advice.append("Turbo is on: write 1 to /sys/devices/system/cpu/intel_pstate/no_turbo.")
    if tuning.get("boost") == "1":
        advice.append("Turbo is on: write 0 to /sys/devices/system/cpu/cpufreq/boost.")
    timed = _numbers(tuning.get("cpu", ""))
    if timed & _numbers(tuning.get("efficiency_cores", "")):
        advice.append(f"CPU {min(timed)}, which is timed, is an efficiency core: set `cpu` to a faster one.")
    for cpu in sorted(timed | _numbers(tuning.get("siblings", ""))):
        if busy.get(cpu, 0) > BUSY:
            role = "which is timed" if cpu in timed else "a sibling thread of the timed one"
            advice.append(
                f"CPU {cpu}, {role}, is {busy[cpu]:.0%} busy: stop that work, or set another `cpu`."
            )
    if re.fullmatch(r"\d+\.\d+", load := tuning.get("load", "")) and float(load) > max(1, machine.cores / 4):
        advice.append(f"The load average is {load}: other work competes for caches and memory. Stop it.")
    if tuning.get("power") == "battery":
        advice.append("It runs on its battery: plug it in.")
    if "hypervisor" in tuning:
        advice.append("It is a virtual machine, whose neighbours cannot be seen: bare metal is steadier.")
    if not machine.cpus:
        advice.append("This system cannot pin a process to a core: close other programs.")
    return advice


def _numbers(cpu_list: str) -> set[int]:
    """The CPUs in a list such as "0-1,64"."""
    spans = re.findall(r"(\d{1,4})(?:-(\d{1,4}))?", cpu_list)
    return {cpu for first, last in spans for cpu in range(int(first), int(last or first) + 1)}
