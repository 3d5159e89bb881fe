"""What follows a nightly run: screen, confirm, and store the decisions in one transaction."""

import shlex
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from farm.hosts import Host
from farm.plan import Plan
from farm.tracking.confirm import Suspect, confirm
from farm.tracking.judge import Evidence, closed, is_inconclusive, judge, open_cases
from farm.transport import HostFailure
from farm.views.alerts import findings
from farm.views.night import Night
from farm.workloads import WorkloadSpec
from farm_db import Alert, Kind, Result, Standing, State, Store, Watch


def track(store: Store, name: str, run: int, plan: Plan, hosts: Sequence[Host]) -> Night:
    results = [result for result in store.results(run) if not result.rematch]
    tonight = {result.series: result for result in results if result.finished and result.summary}
    seen = store.standings()
    cases = open_cases(store, seen, tonight)

    suspects: dict[Host, list[Suspect]] = {}
    by_name = {host.name: host for host in hosts}
    for case in cases:
        if case.is_suspect:
            suspect = Suspect(case.tonight, case.references, plan.item_of(case.tonight.slot).workload)
            suspects.setdefault(by_name[case.tonight.machine.host], []).append(suspect)
    outcomes = confirm(store, suspects)

    decided = {series: Standing(Watch(series, name, *[result.id] * 3)) for series, result in tonight.items()}
    unsettled, failures = [], set()
    for case in cases:
        result = case.tonight
        outcome = outcomes.get(result.series, Evidence())
        if isinstance(outcome, HostFailure):
            failures.add((result.machine.host, f"{outcome.stage}: {outcome.message}"))
            standing = Standing(case.standing.watch)
        else:
            standing = judge(case, outcome, _command(result, plan.item_of(result.slot).workload))
        if isinstance(outcome, HostFailure) or is_inconclusive(case, outcome):
            unsettled.append(result)
        back = [closed(each, State.MENDED, run) for each in case.standing.alerts if each.kind == Kind.STALE]
        decided[result.series] = Standing(replace(standing.watch, nightly=name), (*standing.alerts, *back))

    for host, message in sorted(failures):
        store.add_log(run, host, "confirm", message, failure=True)
    if failures and all(result.verified for result in results):
        store.finish_run(run, "incomplete")
    store.settle(seen, [*decided.values(), *_missing(store, name, run, seen, tonight)])
    return _night(store, name, run, results, unsettled, confirmations=len(outcomes))


def _missing(
    store: Store, name: str, run: int, seen: Mapping[int, Standing], tonight: Mapping[int, Result]
) -> Iterator[Standing]:
    """The job's series that have no result tonight: stale, unless a new series has taken their place."""
    owned = {series: standing for series, standing in seen.items() if standing.watch.nightly == name}
    missing = [standing for series, standing in owned.items() if series not in tonight]
    last = {
        series: points[-1].result
        for series, points in store.points([each.watch.series for each in missing], 1).items()
        if points
    }
    results = store.results_by_id([*last.values(), *(each.watch.good for each in missing)])
    newcomers = {_name_of(result): result for series, result in tonight.items() if series not in owned}
    for standing in missing:
        watch = standing.watch
        before = results[last.get(watch.series, watch.good)]
        stale = [alert for alert in standing.alerts if alert.kind == Kind.STALE]
        heir = newcomers.get(_name_of(before))
        if heir and _ground_of(heir) != _ground_of(before):
            restart = Alert(heir.series, Kind.RESTART, State.NOTED, before.id, heir.id, run)
            mended = [closed(alert, State.MENDED, run) for alert in stale]
            yield Standing(replace(watch, nightly=None), (restart, *mended))
        elif not stale:
            yield Standing(watch, (Alert(watch.series, Kind.STALE, State.OPEN, before.id, before.id, run),))


def _name_of(result: Result) -> Hashable:
    workload, kernel = result.workload, result.kernel
    shape = workload.dataset, workload.trees, workload.depth, result.batch
    return result.machine.host, shape, kernel.method, kernel.requested_registers, kernel.pack


def _ground_of(result: Result) -> Hashable:
    return result.machine.hardware, result.workload.digest


def _command(result: Result, workload: WorkloadSpec) -> str:
    """Measures that one series again."""
    kernel = result.kernel
    options = {
        "hosts": result.machine.host,
        **asdict(workload),
        "batch": result.batch,
        "method": kernel.method,
    }
    options |= {"registers": kernel.requested_registers, "pack": kernel.pack, "isa": kernel.isa}
    words = [word for key, value in options.items() if value is not None for word in (f"--{key}", str(value))]
    return shlex.join(["farm", "run", *words])


def _night(
    store: Store,
    name: str,
    run: int,
    results: Sequence[Result],
    unsettled: Sequence[Result],
    confirmations: int,
) -> Night:
    standings, measured = store.standings(), {result.series for result in results}
    runs = {each.id for each in store.runs() if each.nightly == name}
    alerts = [
        alert
        for alert in store.alerts()
        if alert.state == State.OPEN or not alert.announced
        if alert.series in measured or alert.opened in runs or standings[alert.series].watch.nightly == name
    ]
    return Night(name, run, results, findings(store, alerts), unsettled, store.failures(run), confirmations)
