"""Whether `farm nightly` can be trusted: real nights on this machine, with and without a planted slowdown.

Unchanged nights build the same binaries, which can never be a regression. So there are also nights on which
only the source's text changes: there, every series goes through the paired confirmation.
"""

import argparse
import io
import json
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from statistics import median
from typing import Any

import tomlkit

from benchmarks.planted import planted
from farm.cli import main as farm

SUITE = ["--dataset", "digits", "--depth", "4,6", "--method", "hybrid-node,hybrid-layer,dynamic-feature"]
Night = dict[str, Any]


def night(hosts_file: Path) -> Night:
    output, start = io.StringIO(), time.monotonic()
    places = ["--hosts-file", str(hosts_file), "--db", str(hosts_file.with_name("results.sqlite"))]
    with redirect_stdout(output), redirect_stderr(io.StringIO()), suppress(SystemExit):
        farm(["nightly", *SUITE, "--rounds", "10", "--webhook", "", "--format", "json", *places])
    document: Night = json.loads(output.getvalue())
    if document["failures"]:
        raise SystemExit(f"The night failed: {document['failures']}")
    print(f"run {document['run']}: {document['verdict']}, {time.monotonic() - start:.0f} s", file=sys.stderr)
    return document


def new_alerts(nights: list[Night], kind: str) -> list[dict[str, Any]]:
    return [alert for each in nights for alert in each["alerts"] if alert["new"] and alert["kind"] == kind]


def row(name: str, nights: list[Night]) -> str:
    regressions = new_alerts(nights, "regression")
    cells = (
        name,
        sum(len(each["results"]) for each in nights),
        sum(each["confirmations"] for each in nights),
        len(regressions),
        f"{median(alert['ratio'] for alert in regressions) - 1:+.1%}" if regressions else "",
        sum(len(each["inconclusive"]) for each in nights),
        len(new_alerts(nights, "improvement")),
        len(new_alerts(nights, "host changed")),
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unchanged", type=int, default=20, help="nights, of 10 series each")
    parser.add_argument("--planted", type=int, default=4, help="nights")
    parser.add_argument("--harmless", type=int, default=1, help="nights")
    parser.add_argument("--percent", type=int, default=5, help="the planted slowdown")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hosts_file = Path(folder, "hosts.toml")
        hosts_file.write_text(tomlkit.dumps({"hosts": {"local": {"local": True}}}))
        night(hosts_file)
        unchanged = [night(hosts_file) for _ in range(arguments.unchanged)]
        slowed, harmless = [], []
        for _ in range(arguments.planted):
            with planted(arguments.percent):
                slowed.append(night(hosts_file))
            night(hosts_file)  # the revert, so that the next slowdown has a first night of its own
        for _ in range(arguments.harmless):
            with planted(0):
                harmless.append(night(hosts_file))
    columns = ("Series-nights", "Timed again", "Regressions", "Median size", "Inconclusive", "Improvements")
    print(f"| Nights | {' | '.join(columns)} | Host notices |\n| --- |{' ---: |' * (len(columns) + 1)}")
    print(row("Unchanged", unchanged))
    print(row("New source, the same work", harmless))
    print(row(f"First night of {arguments.percent}% more work", slowed))


if __name__ == "__main__":
    main()
