"""Runs with chosen figures, written through the store as a real run writes them."""

import hashlib
from dataclasses import replace

from farm_db import Interval, KernelRecord, MachineRecord, Round, Summary, WorkloadRecord

HOSTILE = "=<img src=x onerror=alert(1)></script>[bold]|*x*\x1b[2J"


def machine(host="epyc", **changes):
    found = MachineRecord(
        host, f"{host}-hw", "x86_64", "Linux 6.1", f"{host} CPU", False, "cc", "gcc 12", "-O2"
    )
    return replace(found, **changes)


def workload(dataset="magic", depth=5, **changes):
    return replace(WorkloadRecord(f"{dataset}-{depth}", dataset, 10, 25, depth, 1000, 4096), **changes)


def kernel(name, edition=""):
    """From words such as "hybrid-node 20 split", or "bit-sliced avx2"."""
    method, *rest = name.split()
    registers, pack, isa = (
        (int(rest[0]), rest[1], None) if len(rest) == 2 else (None, None, *(rest or [None]))
    )
    source = hashlib.sha256(f"{name}{edition}".encode()).hexdigest()
    return KernelRecord(method, registers, pack, isa, registers, source)


def around(value):
    return Interval(value, value / 1.02, value * 1.02)


def add_comparison(store, run, times, on=None, of=None, edition="", rematch=False, batch=None):
    """`times` gives ns per row by kernel. `edition` changes the source of all but the baselines."""
    on, of, times = on or machine(), of or workload(), {"native": 100, "if-else": 80, **times}
    kernels = [kernel(name, edition if at > 1 else "") for at, name in enumerate(times)]
    comparison = store.open_comparison(run, f"{on.host}/{of.digest}/0", on, of, batch, kernels, rematch)
    store.set_verified(comparison, dict.fromkeys(range(len(times)), True))
    summaries = {
        at: Summary(10, around(ns), {name: around(times[name] / ns) for name in ("native", "if-else")})
        for at, ns in enumerate(times.values())
    }
    store.add_round(
        comparison, Round(0, {at: [ns, ns + 1] for at, ns in enumerate(times.values())}), summaries
    )
    store.finish_comparison(comparison)
    return comparison


def add_run(store, *comparisons, nightly=None):
    """Each comparison is the arguments of `add_comparison`, as a dict."""
    run = store.start_run({}, "farm run", nightly)
    for comparison in comparisons:
        add_comparison(store, run, **comparison)
    store.finish_run(run, "complete")
    return run
