"""The commands that only read: `runs`, `show`, `compare`, `history` and `report`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.filters import (
    DatasetFilter,
    DepthFilter,
    HostsFilter,
    MethodFilter,
    TreesFilter,
    host_names,
    wanted,
)
from farm.cli.options import DatabaseOption, Format, FormatOption, HostsFileOption
from farm.errors import InputError

_MOST = 10**9  # of anything counted; a database takes no larger number
_SERIES_DRAWN = 40
LastOption = Annotated[
    int, typer.Option(min=1, max=_MOST, metavar="N", help="The latest N points of a series.")
]


class By(StrEnum):
    HOST = "host"
    RUN = "run"
    METHOD = "method"


def runs(
    limit: Annotated[int, typer.Option(min=1, max=_MOST, metavar="N", help="How many to list.")] = 20,
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """List past runs, the latest first.

    \b
    Example:
      farm runs --limit 5
    """
    from farm.cli.database import open_store
    from farm.views.details import print_runs

    with open_store(database, hosts_file, create=False) as store:
        print_runs(store, limit, output_format)


def show(
    run: Annotated[int | None, typer.Argument(help="Default: the latest.")] = None,
    source: Annotated[bool, typer.Option("--source", help="Print the generated source.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save the source there.")] = None,
    logs: Annotated[bool, typer.Option("--logs", help="Print what the hosts logged.")] = False,
    samples: Annotated[bool, typer.Option("--samples", help="Print every round's raw samples.")] = False,
    hosts: HostsFilter = "",
    method: MethodFilter = "",
    dataset: DatasetFilter = "",
    trees: TreesFilter = "",
    depth: DepthFilter = "",
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """Show one run's results, or its source, logs or samples.

    \b
    Examples:
      farm show
      farm show 1 --source --method hybrid-node
    """
    from farm.analysis.selection import select
    from farm.cli.database import find_run, open_store
    from farm.cli.output_file import writing_to
    from farm.views import details
    from farm.views.run import print_run

    if (source or out is not None) + logs + samples > 1:
        raise InputError("Choose one of --source, --logs and --samples.")
    with open_store(database, hosts_file, create=False) as store:
        number = find_run(store, run).id
        if logs:
            details.print_logs(store, number, host_names(hosts, hosts_file), output_format)
            return
        results = select(store.results(number), wanted(hosts_file, hosts, method, dataset, trees, depth))
        if out:
            with writing_to(out):
                details.save_sources(store, results, out, output_format)
        elif source:
            details.print_sources(store, results, output_format)
        elif samples:
            details.print_samples(store, results, output_format)
        else:
            print_run(store, number, output_format, only=results)


def compare(
    runs: Annotated[
        list[int] | None,
        typer.Argument(metavar="[RUN]...", help="Default: the latest result of each series."),
    ] = None,
    by: Annotated[
        By, typer.Option(help="What stands in the columns. `run` defaults to the last two.")
    ] = By.HOST,
    paper: Annotated[bool, typer.Option("--paper", help="Our Table 1 beside the paper's.")] = False,
    hosts: HostsFilter = "",
    method: MethodFilter = "",
    dataset: DatasetFilter = "",
    trees: TreesFilter = "",
    depth: DepthFilter = "",
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """Put hosts, runs or methods side by side.

    \b
    Examples:
      farm compare
      farm compare --by run 1 2
      farm compare --paper
    """
    from farm.analysis.selection import on_latest_setups, select
    from farm.analysis.side_by_side import SideBySide
    from farm.cli.database import find_run, open_store, timed
    from farm.views.compare import print_comparison
    from farm.views.paper import print_paper

    if paper and by != By.HOST:
        raise InputError("--paper prints a table for each host. Leave out --by.")
    with open_store(database, hosts_file, create=False) as store:
        numbers = [find_run(store, run).id for run in runs or ()]
        if by == By.RUN and not numbers:
            numbers = [run.id for run in store.runs(2)]
        if numbers:
            results = [result for number in numbers for result in store.results(number) if not result.rematch]
        else:
            results = on_latest_setups(store.latest_results())
        results = select(timed(results), wanted(hosts_file, hosts, method, dataset, trees, depth))
        grid = SideBySide(results, store.rematches({result.run for result in results}), by_run=by == By.RUN)
    if paper:
        print_paper(grid, output_format)
    else:
        print_comparison(grid, by, output_format)


def history(
    last: LastOption = 60,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"At most N series. Default: {_SERIES_DRAWN}; for json and csv, all."
        ),
    ] = None,
    hosts: HostsFilter = "",
    method: MethodFilter = "",
    dataset: DatasetFilter = "",
    trees: TreesFilter = "",
    depth: DepthFilter = "",
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """Draw each series' time over its runs, with changes marked.

    \b
    Example:
      farm history --method hybrid-node --last 365
    """
    from farm.analysis.history import histories, troubles
    from farm.analysis.selection import select
    from farm.cli.database import open_store, timed
    from farm.views.history import print_history

    with open_store(database, hosts_file, create=False) as store:
        latest = select(
            timed(store.latest_results()), wanted(hosts_file, hosts, method, dataset, trees, depth)
        )
        troubled = troubles(store, latest)
        latest.sort(key=lambda result: (result.series not in troubled, -result.run, result.machine.host))
        shown = latest[: limit or (_SERIES_DRAWN if output_format in (Format.TABLE, Format.MD) else None)]
        note = (
            f"{len(shown)} of {len(latest)} series. See others with --hosts, --method, --dataset or --limit."
        )
        dates = {run.id: run.started_at for run in store.runs()}
        print_history(
            histories(store, shown, last), dates, output_format, [note] * (len(shown) < len(latest))
        )


def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the page.")] = Path("report.html"),
    last: LastOption = 366,
    hosts: HostsFilter = "",
    method: MethodFilter = "",
    dataset: DatasetFilter = "",
    trees: TreesFilter = "",
    depth: DepthFilter = "",
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """Write one HTML page of plots that works offline.

    \b
    Example:
      farm report --out report.html
    """
    from farm.analysis.selection import select
    from farm.cli.database import open_store, timed
    from farm.cli.output_file import write_whole
    from farm.views.report import render_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must end in .html, which {str(out)!r} does not.")
    with open_store(database, hosts_file, create=False) as store:
        latest = select(
            timed(store.latest_results()), wanted(hosts_file, hosts, method, dataset, trees, depth)
        )
        print(f"Drawing {len(latest):,} series into {out}", file=sys.stderr)
        write_whole(out, render_report(store, latest, last))
