"""Whether the intervals can be believed: kernels against themselves, and against twice the rows."""

import argparse
import time
from collections.abc import Iterator
from itertools import cycle, islice
from random import Random
from statistics import median

from rich.console import Console
from rich.progress import track

from farm.bench.bench import Bench
from farm.bench.build import Toolchain
from farm.bench.duel import ready_bench, time_in_rounds
from farm.bench.tally import Tally
from farm.bench.trial import Trial, generate_kernels, prepare_trial
from farm.hosts import find_hosts_file, load_hosts, select_hosts
from farm.plan import Effort
from farm.stats import Estimate, speedup
from farm.transport import Session, open_session
from farm.views.tables import Table, print_table
from farm.workloads import DEFAULT_DATASET, WorkloadSpec
from farm_generator import METHODS

KERNELS = ("native", "if-else", "hybrid-node")


def bench_of(session: Session, trial: Trial, methods: list[str]) -> Bench:
    target = session.machine.target
    options = [METHODS[method].options(target) for method in methods]
    kernels = generate_kernels(trial, target, options, lambda: time.sleep(0.05))
    return ready_bench(session, trial, None, [(Toolchain.of(session), each) for each in kernels])


def ratio(first: dict[int, float], second: dict[int, float]) -> Estimate:
    found = speedup(first, second)
    assert found is not None
    return found


def against_itself(
    session: Session, trial: Trial, comparisons: int, effort: Effort
) -> Iterator[list[object]]:
    benches = {method: bench_of(session, trial, [method] * 2) for method in KERNELS}
    found: dict[str, list[Estimate]] = {method: [] for method in (*KERNELS, "all")}
    for method in track(list(islice(cycle(KERNELS), comparisons)), "Comparing", console=Console(stderr=True)):
        found[method].append(ratio(*time_in_rounds(benches[method], effort)))
        found["all"].append(found[method][-1])
    for method, ratios in found.items():
        held = sum(each.low <= 1 <= each.high for each in ratios) / len(ratios)
        width, rounds = median(each.half_width for each in ratios), median(each.count for each in ratios)
        yield [method, len(ratios), f"{held:.0%}", f"{width:.2%}", f"{rounds:g}"]


def twice_the_rows(session: Session, trials: list[Trial], rounds: int) -> Iterator[list[object]]:
    benches, random = [bench_of(session, trial, list(KERNELS)) for trial in trials], Random()
    tallies = [Tally({}), Tally({})]
    for number in range(rounds):
        for side in random.sample(range(2), 2):
            tallies[side].add(benches[side].time_round(number, benches[side].sound, random))
    for position, method in enumerate(KERNELS):
        change = ratio(tallies[1].times[position], tallies[0].times[position])
        yield [method, f"{change.value:.3f} ±{change.half_width:.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="local")
    parser.add_argument("--dataset", default=DEFAULT_DATASET)
    parser.add_argument("--comparisons", type=int, default=120, help="at least 3")
    parser.add_argument("--budget", type=float, default=Effort.budget, help="seconds for one comparison")
    parser.add_argument("--rounds", type=int, default=40, help="with twice the rows")
    arguments = parser.parse_args()

    host, *_ = select_hosts(load_hosts(find_hosts_file()), [arguments.host])
    trials = [prepare_trial(WorkloadSpec(arguments.dataset), row_factor=factor) for factor in (1, 2)]
    with open_session(host) as session:
        session.lock("noise benchmark")
        itself = list(
            against_itself(session, trials[0], arguments.comparisons, Effort(budget=arguments.budget))
        )
        doubled = list(twice_the_rows(session, trials, arguments.rounds))
    columns = (
        "kernel against itself",
        "comparisons",
        "interval holds 1",
        "median half-width",
        "median rounds",
    )
    print_table(Table(columns, itself, notes=[session.machine.cpu], right=columns[1:]), "md")
    print()
    rows = "ns/row on {1.record.rows:,} rows over ns/row on {0.record.rows:,}".format(*trials)
    print_table(Table(("kernel", rows), doubled), "md")


if __name__ == "__main__":
    main()
