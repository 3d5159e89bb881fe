"""What many SSH hosts cost the controller, and whether times over SSH agree with local ones."""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

from farm.stats import estimate
from tests.servers.entries import EMULATED, local_entry, write_hosts
from tests.servers.sshd import Sshd


@dataclass
class Cost:
    seconds: float
    seconds_in_rounds: float
    cpu_seconds: float  # with the ssh and ssh-keygen that it asks
    peak_mb: float
    generated: Counter[str]  # kernels, by target
    results: list[dict[str, Any]]


def control(hosts_file: Path, rounds: int) -> Cost:
    """`farm run` on the default workload. It needs a fresh process, whose whole life is counted."""
    started = time.monotonic()
    from farm.bench import trial
    from farm.cli import main
    from farm_db import Store

    database = str(hosts_file.with_suffix(".sqlite"))
    with (
        patch.object(trial, "generate", wraps=trial.generate) as generate,
        redirect_stdout(StringIO()) as output,
        redirect_stderr(StringIO()) as progress,
        suppress(SystemExit),
    ):
        main(["run", f"--hosts-file={hosts_file}", f"--db={database}", f"--rounds={rounds}", "--format=json"])
    seconds = time.monotonic() - started
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    run = json.loads(output.getvalue() or "{}")
    assert run.get("status") == "complete", progress.getvalue()
    with closing(Store(database)) as store:
        comparisons = {result.comparison for result in store.results(run["run"])}
        in_rounds = sum(each.conditions["seconds"] for key in comparisons for each in store.rounds(key))
    cpu_seconds = own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime
    # Not ru_maxrss, which starts from that of the parent process.
    peak_mb = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    generated = Counter(str(call.args[1]) for call in generate.call_args_list)
    return Cost(seconds, in_rounds, cpu_seconds, peak_mb, generated, run["results"])


def measure(folder: Path, entries: dict[str, Any], rounds: int = 2) -> Cost:
    print(f"Hosts in this run: {len(entries)}", file=sys.stderr)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(control, write_hosts(folder / "hosts.toml", entries), rounds).result()


def scaling(folder: Path, sshd: Sshd, hosts: int) -> None:
    def fleet(size: int, take_turns: bool = False) -> dict[str, Any]:
        """Every eighth is an emulated Arm. They share two cores, so each is given long to answer."""
        return {
            f"host{number}": sshd.entry(
                workdir=f"~/{number}",
                lock=f"~/{0 if take_turns else number}.lock",
                timeout=300,
                **(EMULATED if number % 8 == 1 else {}),
            )
            for number in range(size)
        }

    print("| Hosts | Caches | Wall, s | Controller CPU, s | CPU per host, s | Peak MB | Kernels generated |")
    print("| ---: | --- | ---: | ---: | ---: | ---: | --- |")
    for size, caches in [
        (hosts, "cold"),
        *((hosts // part, "warm") for part in (8, 4, 2, 1) if hosts >= part),
    ]:
        cost = measure(folder, fleet(size))
        generated = ", ".join(f"{count} for {target}" for target, count in sorted(cost.generated.items()))
        print(
            f"| {size} | {caches} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} "
            f"| {cost.cpu_seconds / size:.3f} | {cost.peak_mb:.0f} | {generated or 'none'} |"
        )
    cost = measure(folder, fleet(hosts, take_turns=True))
    overhead = (cost.seconds - cost.seconds_in_rounds) / hosts
    print(f"\nWith {hosts} warm hosts taking turns, all but the rounds takes {overhead:.2f} s a host.\n")


def agreement(folder: Path, sshd: Sshd, runs: int) -> None:
    """Each run times both hosts, one after the other, and they take turns to be first."""
    near = local_entry(folder)
    entries = {"local": near, "ssh": sshd.entry(lock=near["lock"])}
    ratios: defaultdict[str, list[float]] = defaultdict(list)
    for number in range(runs):
        times = {}
        for name in sorted(entries, reverse=number % 2 == 1):
            results = measure(folder, {name: entries[name]}, rounds=10).results
            times[name] = {result["method"]: result["ns_per_row"] for result in results}
        for method, local_time in times["local"].items():
            ratios[method].append(times["ssh"][method] / local_time)
    print("| Method | Time over SSH / local time | 95% interval |\n| --- | ---: | --- |")
    for method, values in ratios.items():
        ratio = estimate(values)
        print(f"| {method} | {ratio.value:.3f} | {ratio.low:.3f} to {ratio.high:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=64)
    parser.add_argument("--pairs", type=int, default=10, help="of a local run and one over SSH")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Sshd(name) as sshd:
        os.environ["FARM_CACHE"] = f"{name}/cache"
        from farm.workloads import WorkloadSpec, prepare

        prepare(WorkloadSpec())  # training is no part of what is measured
        scaling(Path(name), sshd, options.hosts)
        agreement(Path(name), sshd, options.pairs)


if __name__ == "__main__":
    main()
