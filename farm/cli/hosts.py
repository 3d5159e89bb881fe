"""`farm hosts`: add, list, check and remove."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from farm.cli.options import Format, FormatOption, HostsFileOption
from farm.errors import ExitStatus, InputError, unknown_name

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def hosts() -> None:
    """Register the machines to time on.

    \b
    Example:
      farm hosts add epyc --ssh bench@epyc.example.org
    """


def _text(help_text: str, metavar: str) -> Any:
    return typer.Option(help=help_text, metavar=metavar)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What results will call the host.")],
    ssh: Annotated[str | None, _text("Where it is, or an alias from your SSH config.", "USER@HOST")] = None,
    local: Annotated[bool, typer.Option("--local", help="It is this machine.")] = False,
    port: Annotated[int | None, _text("The SSH port.", "N")] = None,
    identity_file: Annotated[Path | None, _text("The key to log in with.", "FILE")] = None,
    ssh_config: Annotated[Path | None, _text("An SSH config in place of your own.", "FILE")] = None,
    slurm: Annotated[
        str | None, _text("Run in an allocation, with these options of srun.", "OPTIONS")
    ] = None,
    cc: Annotated[str | None, _text("Its C compiler. Default: cc.", "COMMAND")] = None,
    cflags: Annotated[str | None, _text("Flags for generated C. Default: -O2.", "FLAGS")] = None,
    emulator: Annotated[str | None, _text("What runs the output of a cross compiler.", "COMMAND")] = None,
    cpu: Annotated[int | None, _text("The core to pin to. Default: the last.", "N")] = None,
    workdir: Annotated[str | None, _text("Its folder for builds. Default: ~/.cache/farm.", "FOLDER")] = None,
    lock: Annotated[str | None, _text("The file that keeps two benchmarks apart.", "FILE")] = None,
    tags: Annotated[str | None, _text("Groups, for --hosts tag:NAME.", "A,B")] = None,
    fingerprint: Annotated[
        str | None, _text("Pin the host's key only if it is this one.", "SHA256:...")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Pin an unknown key without asking.")] = False,
    update: Annotated[bool, typer.Option("--update", help="Change a host that is registered.")] = False,
    probe: Annotated[bool, typer.Option(help="Connect to it, pin its key and try its compiler.")] = True,
    hosts_file: HostsFileOption = None,
) -> None:
    """Register a host, once its key is checked and it has built a program.

    \b
    Example:
      farm hosts add epyc --ssh bench@epyc.example.org --cpu 3 --tags server,x86
    """
    from farm.cli.pinning import reviewed_key
    from farm.hosts import find_hosts_file
    from farm.hosts.editing import read_entries, save_host
    from farm.hosts.registry import FILE_NAME, parse_host
    from farm.transport import HostFailure, open_session

    found = find_hosts_file(hosts_file)
    path = found or Path(FILE_NAME).absolute()
    entries = read_entries(path)
    if update and name not in entries:
        raise unknown_name("host", name, entries)
    if name in entries and not update:
        raise InputError(f"The host {name!r} is in {path} already. To change it, add --update.")
    if not (update or local or ssh):
        raise InputError("Say where the host is, with --ssh USER@HOST or --local.")
    if fingerprint and (local or not probe):
        raise InputError("--fingerprint needs a connection, so it cannot go with --local or --no-probe.")
    given = {
        "local": local or None,
        "ssh": ssh,
        "port": port,
        "identity_file": identity_file and _portable(identity_file),
        "ssh_config": ssh_config and _portable(ssh_config),
        "slurm": slurm,
        "cc": cc,
        "cflags": cflags,
        "emulator": emulator,
        "cpu": cpu,
        "workdir": workdir,
        "lock": lock,
        "tags": tags and [tag.strip() for tag in tags.split(",")],
    }
    entry = entries.get(name, {}) | {key: value for key, value in given.items() if value is not None}
    if fingerprint:
        entry.pop("host_key", None)
    host = parse_host(name, entry, path)
    if probe:
        try:
            if host.ssh and (key := reviewed_key(host, fingerprint, yes)):
                entry["host_key"] = key
            with open_session(parse_host(name, entry, path), on_wait=_say) as session:
                _say(f"{name}: {session.machine.cpu}, {session.machine.target}, {session.machine.compiler}")
        except HostFailure as failure:
            _say(f"Error: {name}: {failure}\nNothing was saved. To register it anyway, add --no-probe.")
            raise typer.Exit(ExitStatus.INCOMPLETE) from failure
    earlier_runs = None if found else _database_without_hosts_file()
    if found is None and name != "local":  # it was the one host while there was no file
        save_host(path, "local", {"local": True})
    save_host(path, name, entry)
    _say(f"Saved {name} in {path}.")
    if earlier_runs:
        _say(f"Runs from this folder now go to db/ beside it. For your earlier runs, add --db {earlier_runs}")


def _database_without_hosts_file() -> Path | None:
    from farm.cli.database import database_location  # SQLAlchemy is slow to import

    database = Path(database_location(None, None))
    return database if database.exists() and not os.environ.get("FARM_DB") else None


@app.command("list")
def list_hosts(output_format: FormatOption = Format.TABLE, hosts_file: HostsFileOption = None) -> None:
    """List the registered hosts, without connecting to them.

    \b
    Example:
      farm hosts list --format json
    """
    from farm.hosts import find_hosts_file, load_hosts
    from farm.views.hosts import print_hosts

    path = find_hosts_file(hosts_file)
    print_hosts(load_hosts(path), path, output_format)


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(help="Names or tag:NAME. Default: all.")] = None,
    noise: Annotated[bool, typer.Option(help="Take the lock and measure the noise floor.")] = True,
    output_format: FormatOption = Format.TABLE,
    hosts_file: HostsFileOption = None,
) -> None:
    """Probe hosts, measure their noise, and say what to mend. No setting is changed.

    \b
    Example:
      farm hosts check local
    """
    from farm.checkup import check_hosts
    from farm.hosts import find_hosts_file, load_hosts, select_hosts
    from farm.views.hosts import print_checkups

    selectors = [name.strip() for listed in names or ["all"] for name in listed.split(",")]
    checkups = check_hosts(select_hosts(load_hosts(find_hosts_file(hosts_file)), selectors), noise, _say)
    print_checkups(checkups, output_format)
    if any(checkup.failure for checkup in checkups):
        raise typer.Exit(ExitStatus.INCOMPLETE)


@app.command()
def remove(
    names: Annotated[list[str], typer.Argument(help="The hosts to remove.")],
    hosts_file: HostsFileOption = None,
) -> None:
    """Remove hosts. Their results stay in the database.

    \b
    Example:
      farm hosts remove epyc
    """
    from farm.hosts import find_hosts_file
    from farm.hosts.editing import remove_hosts

    if (path := find_hosts_file(hosts_file)) is None:
        raise InputError("There is no hosts.toml here or in a parent folder.")
    remove_hosts(path, names)
    _say(f"Removed {', '.join(names)} from {path}.")


def _portable(path: Path) -> str:
    """A path that means the same from the folder of the hosts file."""
    return str(path if str(path).startswith("~") else path.absolute())


def _say(text: str) -> None:
    sys.stderr.write(f"{text}\n")  # in one piece, since hosts speak from their own threads
