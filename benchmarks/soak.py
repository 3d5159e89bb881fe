"""Random faults and resumes against two hosts behind a real sshd. No round may be lost, and nothing left."""

import argparse
import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from random import Random

from farm.bench import bench
from farm.cli import main as farm
from farm.fleet import visit
from farm_db import Round, Store, connection
from tests.servers.entries import write_hosts
from tests.servers.faulty import FaultyHost
from tests.servers.processes import wait_until

HOSTS = ("one", "two")
WORKLOAD = ("--dataset", "diabetes", "--trees", "12", "--depth", "3")
FAULTS = (
    "Ctrl-C",
    "killed controller",
    "dropped connection",
    "black hole",
    "reboot",
    "compiler error",
    "crashed kernel",
    "endless kernel",
    "full host disk",
    "full controller disk",
    "locked database",
)
BOUND_SECONDS = 120  # within which every fault must end its controller or be survived


def control(arguments: list[str], output: Path) -> None:
    """The real command, with shorter waits."""
    visit.RETRY_SECONDS = (0.1, 0.3, 1.0, 1.0, 1.0)
    bench.PATIENCE_SECONDS, bench.SECONDS_PER_MILLION = 1, 0
    connection.LOCK_WAIT_SECONDS = 0.5
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with output.open("w") as sys.stdout:
        os.dup2(sys.stdout.fileno(), 2)
        farm(arguments)


class Soak:
    def __init__(self, folder: Path, host: FaultyHost, rounds: int, random: Random) -> None:
        self.tally: Counter[str] = Counter()
        self._host, self._rounds, self._random = host, rounds, random
        self._database, self._output = folder / "results.sqlite", folder / "output"
        entries = {name: host.entry(timeout=2, lock=str(folder / f"{name}.lock")) for name in HOSTS}
        hosts_file = write_hosts(folder / "hosts.toml", entries)
        self._places = ["--hosts-file", str(hosts_file), "--db", str(self._database)]
        self._seen: dict[tuple[int, int], Round] = {}
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(["farm.fleet", "farm.transport.ssh.pipe", "scipy.special"])
        self._start(
            "run", *WORKLOAD, "--rounds", str(rounds)
        )  # fills the caches, so that faults meet later stages
        self._end({0})
        self._unfinished = False

    def suffer(self, fault: str) -> None:
        """Starts or resumes a run, and strikes at a random moment of it."""
        while True:
            self._start(
                *(["resume"] if self._unfinished else ["run", *WORKLOAD, "--rounds", str(self._rounds)])
            )
            wait_until(lambda: self._host.sshd.processes() or not self._controller.is_alive(), BOUND_SECONDS)
            self._controller.join(self._random.uniform(0, 1.2))
            if self._controller.is_alive():
                break
            self._end({0})
        self.tally[fault] += 1
        with self._struck_by(fault) as statuses:
            self._end(statuses)

    def finish(self) -> None:
        self._start("resume")
        self._end({0})
        left = [path.name for path in self._host.workdir.glob("farm-files/scratch/*")]
        assert not left, f"scratch folders were left: {left}"

    @contextmanager
    def _struck_by(self, fault: str) -> Iterator[set[int]]:
        """Yields the statuses that the controller may end with. It may always have been about to finish."""
        host, pid = self._host, self._controller.pid
        assert pid
        with ExitStack() as lasting:
            if fault in ("Ctrl-C", "killed controller"):
                os.kill(pid, signal.SIGINT if fault == "Ctrl-C" else signal.SIGKILL)
                yield {0, 130, -signal.SIGINT, -signal.SIGKILL}
            elif passing := {
                "dropped connection": host.relay.drop,
                "black hole": host.relay.black_hole,
                "reboot": host.reboot,
            }.get(fault):
                passing()
                yield {0}
            else:
                if fault == "locked database":
                    other = lasting.enter_context(closing(sqlite3.connect(self._database)))
                    other.execute("BEGIN IMMEDIATE")
                elif fault == "full controller disk":  # no file may grow, but there is room for the message
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1 << 13, 1 << 13))
                else:
                    lasting.enter_context(host.suffering(fault))
                if fault == "full host disk":
                    host.relay.drop()
                yield {0, 3}

    def _start(self, *arguments: str) -> None:
        self.tally[f"farm {arguments[0]}"] += 1
        command = [*arguments, *self._places]
        self._controller = self._processes.Process(target=control, args=(command, self._output), daemon=True)
        self._controller.start()

    def _end(self, statuses: set[int]) -> None:
        self._controller.join(BOUND_SECONDS)
        status, output = self._controller.exitcode, self._output.read_text()
        assert status in statuses and "Traceback" not in output, f"the controller gave {status}:\n{output}"
        wait_until(lambda: not self._host.sshd.processes(), seconds=15)
        self._audit()

    def _audit(self) -> None:
        """What was stored once stays as it was, and a complete run has each round once."""
        with closing(Store(str(self._database))) as store:
            run = store.run()
            assert run and run.status != "running"
            results = store.results(run.id)
            stored = {each.comparison: store.rounds(each.comparison) for each in results}
            for comparison in {comparison for comparison, _ in self._seen}:
                stored.setdefault(comparison, store.rounds(comparison))
        rounds = {(comparison, each.number): each for comparison in stored for each in stored[comparison]}
        assert all(rounds.get(key) == each for key, each in self._seen.items()), "a round was lost or changed"
        assert all((key, number - 1) in rounds for key, number in rounds if number), "a round was skipped"
        samples = [repr(each.samples) for each in rounds.values() if each.samples]
        assert len(set(samples)) == len(samples), "a round was stored twice"
        self.tally["rounds"] += len(rounds) - len(self._seen)
        self._seen, self._unfinished = rounds, run.status != "complete"
        if not self._unfinished:
            # When one kernel fails, the others go on, and are then timed again beside it.
            fewest = [
                min(sum(kernel in each.samples for each in stored[comparison]) for kernel in range(3))
                for comparison in {result.comparison for result in results}
            ]
            assert fewest == [self._rounds] * len(HOSTS), f"run {run.id} is complete with {fewest} rounds"


def soak(folder: Path, faults: int, seed: int, rounds: int = 12) -> Counter[str]:
    """Raises AssertionError at the first thing that is lost, doubled, left behind or late."""
    random = Random(seed)
    schedule = [FAULTS[number % len(FAULTS)] for number in range(faults)]
    random.shuffle(schedule)
    with FaultyHost(folder) as host:
        trial = Soak(folder, host, rounds, random)
        for number, fault in enumerate(schedule, 1):
            print(f"{number} of {faults}: {fault}", file=sys.stderr)
            trial.suffer(fault)
        trial.finish()
    return trial.tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FARM_CACHE"] = f"{folder}/cache"
        tally = soak(Path(folder), options.faults, options.seed)
    print("| What | Count |\n| --- | ---: |")
    for name in (*FAULTS, "farm run", "farm resume", "rounds"):
        print(f"| {name} | {tally[name]} |")
    print(
        f"\nNo round was lost or duplicated and no process was left, in {time.monotonic() - started:.0f} s."
    )


if __name__ == "__main__":
    main()
