"""Alerts in words, grouped by host and cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from farm import labels
from farm.analysis.changes import changes, same_build
from farm.stats import Estimate
from farm.views.tables import Cell, Table, print_output
from farm_db import Alert, Interval, Kind, Result, State, Store


@dataclass(frozen=True)
class Finding:
    """An alert with the results that it points to."""

    alert: Alert
    before: Result
    after: Result

    @property
    def host(self) -> str:
        return self.after.machine.host

    @property
    def series(self) -> str:
        return labels.series_label(self.after)

    @property
    def size(self) -> str:
        return labels.change_text(self.alert.change) if self.alert.change else ""

    @property
    def cause(self) -> str:
        if self.alert.kind == Kind.STALE:
            return f"no result since run {self.before.run}, {labels.moment_text(self.before.at)}"
        # Each kernel has a digest of its own, which would split one cause into many.
        found = [
            each.cause if each.cause == "generated source" else str(each)
            for each in changes(self.before, self.after)
        ]
        cause = f"changed: {', '.join(found)}" if found else "nothing on record changed"
        if self.alert.kind == Kind.HOST:
            why = (
                "the binary is the same" if same_build(self.before, self.after) else "the builds are as fast"
            )
            return f"{why}, so this is no regression of the code; {cause}"
        if self.alert.kind == Kind.UNCONFIRMED:
            return f"slower than its history, but the last good build is gone; {cause}"
        return cause

    def status(self, run: int | None) -> str:
        if self.alert.state == State.OPEN and self.alert.opened != run:
            return f"open since run {self.alert.opened}"
        return "new" if self.alert.opened == run and not self.alert.closed else self.alert.state

    def sentence(self, run: int | None) -> str:
        size = f" {self.size}" if self.size else ""
        return f"{self.alert.kind}{size} ({self.status(run)}), {self.cause}"


def findings(store: Store, alerts: Sequence[Alert]) -> list[Finding]:
    results = store.results_by_id([result for alert in alerts for result in (alert.before, alert.after)])
    found = [Finding(alert, results[alert.before], results[alert.after]) for alert in alerts]
    return sorted(found, key=lambda finding: (list(Kind).index(finding.alert.kind), finding.host))


def by_host_and_cause(found: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups = defaultdict(list)
    for finding in found:
        groups[f"{finding.host}: {finding.alert.kind}; {finding.cause}"].append(finding)
    return groups


def print_findings(found: Sequence[Finding], output_format: str) -> None:
    tables = alert_tables(found) or [Table((), (), notes=["There are no alerts."])]
    print_output(output_format, tables, list(map(alert_document, found)))


def print_confirmation(finding: Finding, ratio: Estimate, slower: bool, output_format: str) -> None:
    change = Interval(ratio.value, ratio.low, ratio.high)
    row = (
        labels.change_text(change),
        ratio.count,
        f"{ratio.p_value:.1g}",
        "confirmed" if slower else "not confirmed",
    )
    title = f"{finding.host}: {finding.series}; run {finding.after.run} against run {finding.before.run}"
    record = {"alert": finding.alert.id, **dict(zip(("ratio", "low", "high"), change, strict=True))}
    record |= {"rounds": ratio.count, "p": ratio.p_value, "confirmed": slower}
    table = Table(("time", "pairs", "p", "slowdown"), [row], title, [finding.cause])
    print_output(output_format, [table], [record], record)


def alert_tables(found: Iterable[Finding], run: int | None = None) -> list[Table]:
    tables = []
    for title, group in by_host_and_cause(found).items():
        rows = [
            [each.alert.id, each.series, each.size, Cell(each.status(run), _style(each.alert))]
            for each in group
        ]
        worst = max(group, key=lambda each: (each.alert.state == State.OPEN, each.alert.change or ()))
        tables.append(
            Table(("alert", "series", "time", "state"), rows, title, advice(worst, group), ("alert", "time"))
        )
    return tables


def advice(finding: Finding, group: Sequence[Finding] = ()) -> list[str]:
    alert = finding.alert
    if alert.state != State.OPEN:
        return [f"Note: {alert.note}"] if alert.note else []
    paired = [f"Time both builds again: farm confirm {alert.id}"] if alert.kind == Kind.REGRESSION else []
    alone = [f"Reproduce: {alert.reproduce}"] if alert.reproduce else []
    numbers = " ".join(str(each.alert.id) for each in group or [finding] if each.alert.state == State.OPEN)
    return [*alone, *paired, f"If it is intended: farm accept {numbers} --note WHY"]


def alert_document(finding: Finding, run: int | None = None) -> dict[str, Any]:
    alert, result = finding.alert, finding.after
    return {
        "id": alert.id,
        "kind": alert.kind,
        "state": alert.state,
        "new": alert.opened == run,
        "host": finding.host,
        "series": alert.series,
        "label": finding.series,
        "method": result.kernel.method,
        "dataset": result.workload.dataset,
        **dict(zip(("ratio", "low", "high"), alert.change or (None, None, None), strict=True)),
        "changed": [change.cause for change in changes(finding.before, result)],
        "cause": finding.cause,
        "good_run": finding.before.run,
        "opened_run": alert.opened,
        "reproduce": alert.reproduce,
        "note": alert.note,
    }


def _style(alert: Alert) -> str:
    return "bold red" if alert.state == State.OPEN else "" if alert.kind == Kind.HOST else "green"
