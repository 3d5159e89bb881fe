"""How quickly the commands answer from a year of nightly history, and how large that is.

The history is simulated: the first night goes in through the store, and the others are noisy copies of it.
Each command is a fresh process, so start-up is in its time.
"""

import argparse
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from farm_db import (
    Interval,
    KernelRecord,
    MachineRecord,
    Round,
    Standing,
    Store,
    Summary,
    Watch,
    WorkloadRecord,
    schema,
)

ROUNDS, SAMPLES = 12, 9
KERNELS = [
    ("native", None, 1.0),
    ("if-else", None, 1.3),
    *(("hybrid-node", registers, 1.2 + registers / 60) for registers in (5, 10, 20)),
    *(("dynamic-feature", registers, 1.35 + registers / 200) for registers in (5, 10, 20)),
]
SCREEN = """
import sys
from farm.tracking.judge import open_cases
from farm_db import Store
store = Store(sys.argv[1])
tonight = {result.series: result for result in store.results(store.run().id)}
cases = open_cases(store, store.standings(), tonight)
assert len(cases) == len(tonight)
print(sum(case.is_suspect for case in cases))
"""


def first_night(store: Store, hosts: int, series: int) -> None:
    run, noise = store.start_run({}, "farm nightly", "simulated"), random.Random(0)
    for host in range(hosts):
        machine = MachineRecord(
            f"host-{host}", f"{host}", "x86_64", "Linux", "simulated", False, "cc", "gcc", "-O2"
        )
        for number in range(series // len(KERNELS)):
            workload = WorkloadRecord(
                f"{number}", f"data-{number // 5}", 10, 25, 4 * (1 + number % 5), 9999, 4096
            )
            kernels = [
                KernelRecord(name, r, r and "split", None, r, noise.randbytes(32).hex())
                for name, r, _ in KERNELS
            ]
            comparison = store.open_comparison(run, f"{host}/{number}", machine, workload, None, kernels)
            store.set_verified(comparison, dict.fromkeys(range(len(KERNELS)), True))
            native = noise.uniform(200, 900)
            times = [native / speedup * noise.uniform(0.95, 1.05) for *_, speedup in KERNELS]
            summaries = {
                at: Summary(
                    ROUNDS, around(ns), {"native": around(times[0] / ns), "if-else": around(times[1] / ns)}
                )
                for at, ns in enumerate(times)
            }
            for each in range(ROUNDS):
                samples = {
                    at: [round(noise.gauss(ns, ns / 50), 3) for _ in range(SAMPLES)]
                    for at, ns in enumerate(times)
                }
                conditions = {"order": list(samples), "seconds": 0.512, "cpu": 3, "load": 0.42}
                store.add_round(comparison, Round(each, samples, conditions), summaries)
            store.finish_comparison(comparison)
    store.finish_run(run, "complete")
    watches = [Watch(result.series, "simulated", *[result.id] * 3) for result in store.results(run)]
    store.settle({}, list(map(Standing, watches)))


def around(value: float) -> Interval:
    return Interval(value, value / 1.01, value * 1.01)


def copy_nights(path: Path, nights: int) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")
        (step,) = connection.execute("SELECT count(*) FROM comparisons").fetchone()
        noise = "(1 + (abs((id + :night) * (id + :night) * 7919) % 1000) / 25000.0)"
        shifted = {"run": "1 + :night", "comparison": f"comparison + :night * {step}"}
        shifted |= {name: f"{name} * {noise}" for name in schema.TIME_COLUMNS}
        shifted |= {
            name: f"datetime({name}, :night || ' days')" for name in ("at", "started_at", "finished_at")
        }
        firsts = {"runs": "id = 1", "comparisons": "run = 1"}
        firsts |= dict.fromkeys(("results", "rounds"), f"comparison <= {step}")
        for table, column in (("runs", "started_at"), ("runs", "finished_at"), ("comparisons", "at")):
            connection.execute(f"UPDATE {table} SET {column} = datetime({column}, '-{nights - 1} days')")
        for night in range(1, nights):
            for table, first in firsts.items():
                names = [column.name for column in schema.metadata.tables[table].c if column.name != "id"]
                values = ", ".join(shifted.get(name, name) for name in names)
                copy = f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM {table} WHERE {first}"
                connection.execute(copy, {"night": night})
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def seconds(command: list[str], database: Path) -> float:
    start = time.perf_counter()
    environment = {**os.environ, "FARM_DB": str(database)}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--hosts", type=int, default=10)
    parser.add_argument("--series", type=int, default=200, help="on each host")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder to leave the database and the report in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        database, page = folder / "results.sqlite", folder / "report.html"
        if not database.exists():
            with closing(Store(database)) as store:
                first_night(store, arguments.hosts, arguments.series)
            copy_nights(database, arguments.nights)
        farm = str(Path(sys.executable).with_name("farm"))
        commands = {
            "`farm compare`": ([farm, "compare"], 2),
            "`farm compare --by run`": ([farm, "compare", "--by", "run"], 2),
            "`farm history`": ([farm, "history"], 2),
            "`farm history --last 365`": ([farm, "history", "--last", "365"], 2),
            "The screen, of every series": ([sys.executable, "-c", SCREEN, str(database)], 2),
            "`farm report`": ([farm, "report", "--out", str(page)], 10),
        }
        print("| Command | Seconds, median | Target |\n| --- | ---: | ---: |")
        for name, (command, target) in commands.items():
            taken = median(seconds(command, database) for _ in range(arguments.repeats))
            print(f"| {name} | {taken:.2f} | {target} |", flush=True)
        print(f"\n{arguments.nights} nights, {arguments.hosts} hosts, {arguments.series} series each.")
        print(
            f"Database: {database.stat().st_size / 1e6:,.0f} MB. Report: {page.stat().st_size / 1e6:.0f} MB."
        )


if __name__ == "__main__":
    main()
