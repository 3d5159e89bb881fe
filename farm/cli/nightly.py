"""`farm nightly`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from farm.cli.options import CacheOption, DatabaseOption, DataOption, Format, FormatOption, HostsFileOption
from farm.cli.output_file import write_whole
from farm.cli.plan_options import PlanOptions, with_plan_options
from farm.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from farm.views.night import Night
    from farm_db import Store

_UNFINISHED = "The night has not finished."


@with_plan_options
def nightly(
    options: PlanOptions,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", help="This job's name: it answers for the series it has measured. Default: its options."
        ),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML there.")] = None,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a Markdown summary there.")
    ] = None,
    webhook: Annotated[
        str | None,
        typer.Option(envvar="FARM_WEBHOOK", metavar="URL", help="POST news and failures there, as JSON."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
    hosts_file: HostsFileOption = None,
    database: DatabaseOption = None,
    data: DataOption = None,
    cache: CacheOption = None,
) -> None:
    """Run a suite, confirm regressions, and set the exit status.

    It exits with 4 for wrong predictions, 5 for a confirmed regression, and 3 for a failed host or a stale
    series.

    \b
    Example:
      farm nightly --method paper --junit night.xml --summary night.md
    """
    from farm import fleet
    from farm.cli.database import find_run, open_store
    from farm.hosts import find_hosts_file, load_hosts, select_hosts
    from farm.tracking.night import track
    from farm.tracking.webhook import check
    from farm.views.live import open_display
    from farm.views.night import night_document, night_tables, unfinished_junit
    from farm.views.run import print_run

    plan = options.plan()
    hosts = select_hosts(load_hosts(find_hosts_file(hosts_file)), plan.hosts)
    if webhook:
        check(webhook)
    command = shlex.join(["farm", "nightly", *options.arguments()])
    name = name or command
    with open_store(database, hosts_file) as store, store.exclusive(name) as alone:
        if not alone:
            print(
                "Error: another night of this job is still running, so this one is skipped.", file=sys.stderr
            )
            raise typer.Exit(ExitStatus.INCOMPLETE)
        # A night that dies must not leave the last one's green files behind.
        for path, text in ((junit, unfinished_junit(name, _UNFINISHED)), (summary, f"{_UNFINISHED}\n")):
            if path:
                write_whole(path, text)
        with open_display() as display:
            run = fleet.start(plan, hosts, store, display, command, nightly=name)
        if find_run(store, run).status == "interrupted":
            raise typer.Exit(ExitStatus.INTERRUPTED)
        night = track(store, name, run, plan, hosts)
        print_run(store, run, output_format, more_tables=night_tables(night), more_keys=night_document(night))
        if output_format == Format.CSV:
            print(night.headline, file=sys.stderr)
        delivered = _deliver(store, night, junit, summary, webhook)
    raise typer.Exit(night.status or (ExitStatus.FINE if delivered else ExitStatus.INCOMPLETE))


def _deliver(
    store: "Store", night: "Night", junit: Path | None, summary: Path | None, webhook: str | None
) -> bool:
    """Whether all of it arrived. What goes wrong here must not hide the night's own status."""
    from farm.tracking.webhook import post
    from farm.views import night as views

    problems = []
    for path, render in ((junit, views.junit), (summary, views.summary)):
        try:
            if path:
                write_whole(path, render(night))
        except InputError as error:
            problems.append(str(error))
    if (
        webhook
        and (night.news or night.failures)
        and (problem := post(webhook, views.webhook_document(night)))
    ):
        problems.append(f"The webhook failed: {problem}. The next night sends these alerts again.")
    else:
        store.mark_announced([finding.alert for finding in night.news])
    for problem in problems:
        print(f"Error: {problem}", file=sys.stderr)
    return not problems
