"""`farm run` and `farm resume`."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from farm.cli.options import CacheOption, DatabaseOption, DataOption, Format, FormatOption, HostsFileOption
from farm.cli.plan_options import PlanOptions, with_plan_options
from farm.errors import InputError

if TYPE_CHECKING:
    from farm_db import Store


@with_plan_options
def run(
    options: PlanOptions,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan and a time estimate.")] = False,
    output_format: FormatOption = Format.TABLE,
    hosts_file: HostsFileOption = None,
    database: DatabaseOption = None,
    data: DataOption = None,
    cache: CacheOption = None,
) -> None:
    """Build, verify and time kernels on hosts, and show it live.

    A LIST is separated by commas, and the run is the product of the lists. The baselines `native` and
    `if-else` are in every comparison.

    \b
    Examples:
      farm run --hosts all --method hybrid-node
      farm run --method paper --registers 5,10,20 --depth 5,10
      farm run --suite paper --dry-run
    """
    from farm.hosts import find_hosts_file, load_hosts, select_hosts

    plan = options.plan()
    hosts = select_hosts(load_hosts(find_hosts_file(hosts_file)), plan.hosts)
    if dry_run:
        from farm.views.dry_run import print_dry_run

        print_dry_run(plan, hosts, output_format)
        return

    from farm import fleet
    from farm.cli.database import open_store
    from farm.views.live import open_display

    with open_store(database, hosts_file) as store:
        with open_display() as display:
            number = fleet.start(
                plan, hosts, store, display, shlex.join(["farm", "run", *options.arguments()])
            )
        _conclude(store, number, output_format)


def resume(
    number: Annotated[int | None, typer.Argument(metavar="[RUN]", help="Default: the latest.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take over a run whose controller, on another machine, is gone.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
    hosts_file: HostsFileOption = None,
    database: DatabaseOption = None,
    data: DataOption = None,
    cache: CacheOption = None,
) -> None:
    """Finish an interrupted or incomplete run.

    Only what is missing is measured. An unfinished comparison starts again if its sources, workload or
    machine have changed.

    \b
    Example:
      farm resume
    """
    from farm import fleet
    from farm.cli.database import find_run, open_store
    from farm.hosts import find_hosts_file, load_hosts, select_hosts
    from farm.plan import Plan
    from farm.views.live import open_display

    with open_store(database, hosts_file, create=False) as store:
        record = find_run(store, number)
        if record.status == "running" and not force:
            raise InputError(f"Run {record.id} is still going. If its controller is gone, add --force.")
        if record.status == "complete":
            print(f"Run {record.id} is complete already.", file=sys.stderr)
        else:
            plan = Plan.from_json(record.plan)
            missing = fleet.missing_items(record.id, plan, store)
            hosts = select_hosts(load_hosts(find_hosts_file(hosts_file)), missing)
            with open_display() as display:
                fleet.resume(record.id, plan, {host: missing[host.name] for host in hosts}, store, display)
        _conclude(store, record.id, output_format)


def _conclude(store: "Store", number: int, output_format: Format) -> NoReturn:
    from farm.cli.database import find_run
    from farm.fleet import EXIT_STATUS
    from farm.views.run import print_run

    print_run(store, number, output_format)
    raise typer.Exit(EXIT_STATUS[find_run(store, number).status])
