"""Starting a run and resuming one. Both do whatever the store does not hold yet."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from farm import events
from farm.bench import quiet
from farm.bench.trial import Trial, prepare_trial
from farm.errors import ExitStatus
from farm.fleet.line import Line
from farm.fleet.recorder import Recorder
from farm.fleet.threads import Threads
from farm.fleet.visit import Visit
from farm.hosts import Host
from farm.plan import Item, Plan
from farm.views.live import Display, open_display
from farm_db import Result, Store

EXIT_STATUS = {
    "complete": ExitStatus.FINE,
    "incomplete": ExitStatus.INCOMPLETE,
    "wrong": ExitStatus.WRONG_PREDICTIONS,
    "interrupted": ExitStatus.INTERRUPTED,
}


def start(plan: Plan, hosts: Sequence[Host], store: Store, command: str, nightly: str | None = None) -> int:
    """Returns the run's number. Its status is one of EXIT_STATUS."""
    with open_display() as display:
        trials = _prepare(plan.items, display)
        # By name, so that `resume` takes up the same hosts even if more are registered meanwhile.
        stored = replace(plan, hosts=tuple(host.name for host in hosts)).to_json()
        run = store.start_run(stored, command, nightly)
        _execute(run, plan, dict.fromkeys(hosts, plan.items), trials, store, display)
    return run


def missing_items(run: int, plan: Plan, store: Store) -> dict[str, list[Item]]:
    """By host, for the hosts that have any."""
    comparisons: dict[int, list[Result]] = defaultdict(list)
    for result in store.results(run):
        comparisons[result.comparison].append(result)
    whole = {results[0].slot for results in comparisons.values() if not results[0].rematch}
    whole -= {results[0].slot for results in comparisons.values() if not _is_whole(results)}
    missing = {host: [item for item in plan.items if item.slot(host) not in whole] for host in plan.hosts}
    return {host: items for host, items in missing.items() if items}


def resume(run: int, plan: Plan, work: Mapping[Host, Sequence[Item]], store: Store) -> None:
    with open_display() as display:
        trials = _prepare(
            list({item.number: item for items in work.values() for item in items}.values()), display
        )
        store.reopen_run(run)
        _execute(run, plan, work, trials, store, display)


def _is_whole(results: Sequence[Result]) -> bool:
    """A kernel that failed has fewer rounds than the others, or none."""
    rounds = {result.summary.rounds if result.summary else 0 for result in results}
    return results[0].finished and len(rounds) == 1 and 0 not in rounds


def _prepare(items: Sequence[Item], display: Display) -> dict[int, Trial]:
    """Every workload is trained before any host starts, so bad input costs no host any time."""

    def pause() -> None:
        display.preparing("Waiting for a round that another run is timing on this machine")
        time.sleep(0.05)

    def step(counter: str, text: str) -> None:
        display.preparing(text + counter)

    trials = {}
    for number, item in enumerate(items, start=1):
        counter = f" (workload {number} of {len(items)})" if len(items) > 1 else ""
        with quiet.preparing(pause):
            trials[item.number] = prepare_trial(item.workload, item.batch, partial(step, counter))
        display.note(trials[item.number].summary)
    return trials


def _execute(
    run: int,
    plan: Plan,
    work: Mapping[Host, Sequence[Item]],
    trials: Mapping[int, Trial],
    store: Store,
    display: Display,
) -> None:
    threads, recorder = Threads(), Recorder(store, run)
    visits = [
        Visit(
            Line(host.name, threads.send, threads.cancel),
            host,
            run,
            plan,
            [(i, trials[i.number]) for i in items],
        )
        for host, items in work.items()
    ]

    def consume(event: events.Event) -> None:
        recorder.record(event)
        display.show(event)

    display.begin(run, [host.name for host in work])
    try:
        threads.run(visits, consume)
    except KeyboardInterrupt:
        store.finish_run(run, "interrupted")
        display.note(f"Interrupted. Finished rounds are kept; `farm resume {run}` does the rest.")
        return
    wrong = any(result.verified is False for result in store.results(run))
    store.finish_run(run, "wrong" if wrong else "incomplete" if store.failures(run) else "complete")
