"""A night's outcome: as tables, JSON, a Markdown summary, JUnit XML and a webhook's message."""

import html
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from farm import labels
from farm.errors import ExitStatus
from farm.views.alerts import Finding, advice, alert_document, alert_tables, by_host_and_cause
from farm.views.run import failure_document, failure_tables
from farm.views.tables import Table, markdown, printable
from farm_db import Kind, Log, Result, State

_MOST_LINES = 30  # of a chat message
_UNSETTLED = "The build changed, and tonight could neither confirm nor rule out a slowdown."


@dataclass(frozen=True)
class Night:
    name: str
    run: int
    results: Sequence[Result]
    findings: Sequence[Finding]  # all that are open, and the news
    unsettled: Sequence[Result]  # to be timed again on the next night
    failures: Sequence[Log]
    confirmations: int

    @property
    def status(self) -> ExitStatus:
        open_kinds = {each.alert.kind for each in self.findings if each.alert.state == State.OPEN}
        if any(result.verified is False for result in self.results):
            return ExitStatus.WRONG_PREDICTIONS
        if Kind.REGRESSION in open_kinds:
            return ExitStatus.REGRESSION
        return ExitStatus.INCOMPLETE if open_kinds or self.failures else ExitStatus.FINE

    @property
    def verdict(self) -> str:
        return self.status.name.lower().replace("_", " ")

    @property
    def news(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.alert.announced]

    @property
    def headline(self) -> str:
        counts = Counter(
            each.alert.kind if not each.alert.closed else each.alert.state for each in self.findings
        )
        parts = [f"series: {len(self.results)}", f"timed again: {self.confirmations}"]
        parts += [f"{kind}: {count}" for kind, count in counts.items()]
        parts += [f"failures: {len(self.failures)}"] * bool(self.failures)
        return f"Night of run {self.run}: {self.verdict} ({', '.join(parts)})"


def night_tables(night: Night) -> list[Table]:
    tables = alert_tables(night.findings, night.run)
    if night.unsettled:
        rows = [(result.machine.host, labels.series_label(result)) for result in night.unsettled]
        tables.append(Table(("host", "series"), rows, "Inconclusive", [_UNSETTLED]))
    return [*tables, Table((), (), night.headline)]


def night_document(night: Night) -> dict[str, Any]:
    return {
        "nightly": night.name,
        "verdict": night.verdict,
        "exit_status": night.status,
        "confirmations": night.confirmations,
        "alerts": [alert_document(finding, night.run) for finding in night.findings],
        "inconclusive": [result.series for result in night.unsettled],
    }


def summary(night: Night) -> str:
    *alerts, headline = night_tables(night)
    return "\n".join(map(markdown, [headline, *failure_tables(night.failures), *alerts]))


def webhook_document(night: Night) -> dict[str, Any]:
    """`text` suits Slack and its like, where < and > make links and mentions."""
    lines = [f"{each.host} failed at {each.stage}: {each.message[:200]}" for each in night.failures]
    for title, group in by_host_and_cause(night.news).items():
        lines += [title, *(f"- {each.series} {each.size} ({each.status(night.run)})" for each in group)]
    more = [f"and {len(lines) - _MOST_LINES} more lines"] * (len(lines) > _MOST_LINES)
    text = html.escape(printable("\n".join([night.headline, *lines[:_MOST_LINES], *more])), quote=False)
    return {
        **night_document(night),
        "text": text,
        "run": night.run,
        "alerts": [alert_document(finding, night.run) for finding in night.news],
        "failures": list(map(failure_document, night.failures)),
    }


# By host and name, a test case's outcomes: an element's tag, a message and its details.
_Cases = dict[tuple[str, str], list[tuple[str, str, str]]]


def junit(night: Night) -> str:
    """A test case for each series, and for each stage at which a host failed."""
    cases: _Cases = defaultdict(list)
    for result in night.results:
        outcomes = cases[result.machine.host, labels.series_label(result)]
        if result.verified is False:
            outcomes.append(("failure", "wrong predictions", ""))
        elif not (result.summary and result.finished):
            outcomes.append(("error", "not timed", ""))
        elif result in night.unsettled:
            outcomes.append(("skipped", _UNSETTLED, ""))
    for finding in night.findings:
        tag = "failure" if finding.alert.kind == Kind.REGRESSION else "error"
        sentence = finding.sentence(night.run)
        cases[finding.host, finding.series].append(
            (
                tag if finding.alert.state == State.OPEN else "system-out",
                sentence,
                "\n".join([sentence, *advice(finding)]),
            )
        )
    for failure in night.failures:
        cases[failure.host, f"stage {failure.stage}"].append(("error", failure.message, ""))
    return _junit(night.name, cases)


def unfinished_junit(name: str, message: str) -> str:
    return _junit(name, {("farm", "nightly"): [("error", message, "")]})


def _junit(name: str, cases: _Cases) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=printable(name), tests=str(len(cases)))
    order = ("failure", "error", "skipped", "system-out")
    for (host, label), outcomes in cases.items():
        case = SubElement(suite, "testcase", classname=printable(host), name=printable(label))
        if outcomes:
            tag, message, _ = min(outcomes, key=lambda outcome: order.index(outcome[0]))
            outcome = SubElement(case, tag, {} if tag == "system-out" else {"message": printable(message)})
            outcome.text = printable("\n".join(details or message for _, message, details in outcomes))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"
