"""The `farm` command. Its modules import heavy libraries only inside a command, so that help is instant."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from farm.cli import alerts, generate, hosts, nightly, results, run
from farm.errors import ExitStatus, InputError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"farm {version('forest-farm')}")
        raise typer.Exit


@app.callback()
def farm(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A benchmarking farm for decision-tree inference.

    \b
    Example:
      farm run --hosts all --method hybrid-node
    """


app.add_typer(hosts.app, name="hosts")
for _command in (
    *(run.run, run.resume, generate.methods, generate.generate),
    *(results.runs, results.show, results.compare, results.history, results.report),
    *(nightly.nightly, alerts.alerts, alerts.confirm, alerts.accept),
):
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale could print neither tables nor names
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        app(args=arguments, prog_name="farm")
    except ValueError as error:
        from farm_generator import UnsupportedModel

        if not isinstance(error, InputError | UnsupportedModel):
            raise
        _leave(error, ExitStatus.BAD_INPUT)
    except OSError as error:  # such as a full disk
        _leave(error, ExitStatus.INCOMPLETE)


def _leave(error: Exception, status: ExitStatus) -> NoReturn:
    from farm.views.tables import printable

    print(f"Error: {printable(error)}", file=sys.stderr)
    sys.exit(status)
