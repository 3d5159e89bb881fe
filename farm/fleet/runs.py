"""Starting a run and resuming one. Both do whatever the store does not hold yet."""

import time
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
from farm_db import Store

EXIT_STATUS = {
    "complete": ExitStatus.FINE,
    "incomplete": ExitStatus.INCOMPLETE,
    "wrong": ExitStatus.WRONG_PREDICTIONS,
    "interrupted": ExitStatus.INTERRUPTED,
}


def start(
    plan: Plan,
    hosts: Sequence[Host],
    store: Store,
    observer: events.Observer,
    command: str,
    nightly: str | None = None,
) -> int:
    """Returns the run's number. Its status is one of EXIT_STATUS."""
    trials = _prepare(plan.items, observer)
    # By name, so that `resume` takes up the same hosts even if more are registered meanwhile.
    stored = replace(plan, hosts=tuple(host.name for host in hosts)).to_json()
    run = store.start_run(stored, command, nightly)
    _execute(run, plan, dict.fromkeys(hosts, plan.items), trials, store, observer)
    return run


def missing_items(run: int, plan: Plan, store: Store) -> dict[str, list[Item]]:
    """By host, for the hosts that have any."""
    results = [result for result in store.results(run) if not result.rematch]
    whole = {result.slot for result in results if result.finished}
    whole -= {each.slot for each in results if not each.summary or each.summary.rounds < plan.effort.least}
    missing = {host: [item for item in plan.items if item.slot(host) not in whole] for host in plan.hosts}
    return {host: items for host, items in missing.items() if items}


def resume(
    run: int, plan: Plan, work: Mapping[Host, Sequence[Item]], store: Store, observer: events.Observer
) -> None:
    numbers = {item.number for items in work.values() for item in items}
    trials = _prepare([item for item in plan.items if item.number in numbers], observer)
    store.reopen_run(run)
    _execute(run, plan, work, trials, store, observer)


def _prepare(items: Sequence[Item], observer: events.Observer) -> dict[int, Trial]:
    """Every workload is trained before any host starts, so bad input costs no host any time."""

    def pause() -> None:
        observer.preparing("Waiting for a round that another run is timing on this machine")
        time.sleep(0.05)

    def step(counter: str, text: str) -> None:
        observer.preparing(text + counter)

    trials = {}
    for number, item in enumerate(items, start=1):
        counter = f" (workload {number} of {len(items)})" if len(items) > 1 else ""
        with quiet.preparing(pause):
            trial = trials[item.number] = prepare_trial(item.workload, item.batch, partial(step, counter))
        observer.note(f"{trial.record.dataset}: {trial.summary}")
    return trials


def _execute(
    run: int,
    plan: Plan,
    work: Mapping[Host, Sequence[Item]],
    trials: Mapping[int, Trial],
    store: Store,
    observer: events.Observer,
) -> None:
    threads, recorder = Threads(), Recorder(store, run)
    visits = []
    for host, items in work.items():
        line = Line(host.name, threads.send, threads.cancel, observer.ask)
        visits.append(Visit(line, host, run, plan, [(item, trials[item.number]) for item in items]))

    def consume(event: events.Event) -> None:
        recorder.record(event)
        observer.show(event)

    observer.begin(run, [host.name for host in work])
    try:
        threads.run(visits, consume)
    except KeyboardInterrupt:
        store.finish_run(run, "interrupted")
        observer.note(f"Interrupted. Finished rounds are kept; `farm resume {run}` does the rest.")
        return
    wrong = any(result.verified is False for result in store.results(run))
    store.finish_run(run, "wrong" if wrong else "incomplete" if store.failures(run) else "complete")
