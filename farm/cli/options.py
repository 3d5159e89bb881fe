"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MD = "md"


def _export(parameter: typer.CallbackParam, folder: Path | None) -> Path | None:
    """Hand an option to the library code, which knows only its environment variable."""
    if folder is not None:
        os.environ[str(parameter.envvar)] = str(folder)
    return folder


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--db",
        envvar="FARM_DB",
        metavar="PATH|URL",
        help="The results database. Default: db/results.sqlite beside hosts.toml, else in your data folder.",
    ),
]
HostsFileOption = Annotated[
    Path | None,
    typer.Option(
        "--hosts-file",
        envvar="FARM_HOSTS",
        metavar="FILE",
        help="The registered hosts. Default: hosts.toml here or in a parent folder.",
    ),
]
DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data",
        envvar="FARM_DATA",
        metavar="FOLDER",
        callback=_export,
        help="A folder of NAME.csv.gz, searched before any download.",
    ),
]
CacheOption = Annotated[
    Path | None,
    typer.Option(
        "--cache",
        envvar="FARM_CACHE",
        metavar="FOLDER",
        callback=_export,
        help="Where data, models and generated code are kept. Default: your cache folder.",
    ),
]
