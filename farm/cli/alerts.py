"""`farm alerts`, `farm confirm` and `farm accept`: triage after a night."""

from typing import TYPE_CHECKING, Annotated

import typer

from farm.cli.filters import HostsFilter, host_names
from farm.cli.options import CacheOption, DatabaseOption, DataOption, Format, FormatOption, HostsFileOption
from farm.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from farm.views.alerts import Finding
    from farm_db import Store


def alerts(
    everything: Annotated[bool, typer.Option("--all", help="Closed alerts and news too.")] = False,
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """List the open alerts of `farm nightly`.

    \b
    Example:
      farm alerts --all
    """
    from farm.cli.database import open_store
    from farm.views.alerts import findings, print_findings
    from farm_db import State

    with open_store(database, hosts_file, create=False) as store:
        chosen = [alert for alert in store.alerts() if everything or alert.state == State.OPEN]
        print_findings(findings(store, chosen), output_format)


def confirm(
    alert: Annotated[int, typer.Argument(help="Its number, from `farm alerts`.")],
    output_format: FormatOption = Format.TABLE,
    hosts_file: HostsFileOption = None,
    database: DatabaseOption = None,
    data: DataOption = None,
    cache: CacheOption = None,
) -> None:
    """Time an alert's two builds against each other again. Exits with 5 if the later is slower.

    \b
    Example:
      farm confirm 1
    """
    from farm.cli.database import find_run, open_store
    from farm.hosts import find_hosts_file, load_hosts, select_hosts
    from farm.plan import Plan
    from farm.tracking import confirm as confirmation
    from farm.tracking.judge import confirms_slower
    from farm.transport import HostFailure
    from farm.views.alerts import print_confirmation
    from farm.views.tables import printable
    from farm_db import Kind

    with open_store(database, hosts_file, create=False) as store:
        (finding,) = _numbered(store, [alert])
        if finding.alert.kind in (Kind.STALE, Kind.RESTART):
            raise InputError(f"Alert {alert} ({finding.alert.kind}) has no two builds to compare.")
        before, after = finding.before, finding.after
        (host,) = select_hosts(load_hosts(find_hosts_file(hosts_file)), [finding.host])
        workload = Plan.from_json(find_run(store, after.run).plan).item_of(after.slot).workload
        outcome = confirmation.confirm(store, {host: [confirmation.Suspect(after, [before], workload)]})[
            after.series
        ]
    if isinstance(outcome, HostFailure) or not outcome.ratios:
        cause = outcome.message if isinstance(outcome, HostFailure) else "the earlier build is gone"
        typer.echo(printable(f"Error: {host.name}: {cause}"), err=True)
        raise typer.Exit(ExitStatus.INCOMPLETE)
    ratio = outcome.ratios[before.id]
    print_confirmation(finding, ratio, confirms_slower(ratio), output_format)
    raise typer.Exit(ExitStatus.REGRESSION if confirms_slower(ratio) else ExitStatus.FINE)


def accept(
    note: Annotated[str, typer.Option(metavar="WHY", help="Kept with the alert, and shown in history.")],
    numbers: Annotated[
        list[int] | None,
        typer.Argument(
            metavar="[ALERT]...", help="Default: the open ones, if they share a host and a cause."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every open alert.")] = False,
    hosts: HostsFilter = "",
    output_format: FormatOption = Format.TABLE,
    database: DatabaseOption = None,
    hosts_file: HostsFileOption = None,
) -> None:
    """Close alerts: a slower build becomes the new reference, and a stale series is no longer expected.

    \b
    Example:
      farm accept 1 --note "the new flags are needed for profiling"
    """
    from farm.cli.database import find_run, open_store
    from farm.tracking.accept import accept_alerts
    from farm.views.alerts import by_host_and_cause, findings, print_findings
    from farm_db import State

    if not note.strip():
        raise InputError("--note should say why the change is accepted.")
    with open_store(database, hosts_file, create=False) as store:
        still_open = [alert for alert in store.alerts() if alert.state == State.OPEN]
        chosen = _numbered(store, numbers) if numbers else findings(store, still_open)
        for alert in (finding.alert for finding in chosen if finding.alert.state != State.OPEN):
            raise InputError(f"Alert {alert.id} is not open: it is {alert.state}.")
        if names := host_names(hosts, hosts_file):
            chosen = [finding for finding in chosen if finding.host in names]
        if not chosen:
            raise InputError(f"There is no open alert{' on those hosts' * bool(hosts)}.")
        if not (numbers or everything) and len(by_host_and_cause(chosen)) > 1:
            raise InputError(
                "The open alerts differ in host or cause. Name some from `farm alerts`, or add --all."
            )
        ids = {finding.alert.id for finding in chosen}
        accept_alerts(store, ids, note, find_run(store, None).id)
        print_findings(findings(store, [alert for alert in store.alerts() if alert.id in ids]), output_format)


def _numbered(store: "Store", numbers: list[int]) -> list["Finding"]:
    from farm.views.alerts import findings

    known = {alert.id: alert for alert in store.alerts()}
    for number in numbers:
        if number not in known:
            raise InputError(f"There is no alert {number}. `farm alerts` lists them.")
    return findings(store, [known[number] for number in dict.fromkeys(numbers)])
