"""`farm methods` and `farm generate`."""

from pathlib import Path
from typing import Annotated

import typer

from farm.cli.options import Format, FormatOption
from farm.errors import unknown_name


def methods(output_format: FormatOption = Format.TABLE) -> None:
    """List the methods.

    \b
    Example:
      farm methods --format md
    """
    from farm.views.tables import Table, print_table
    from farm_generator import METHODS

    rows = [(method.name, method.summary, method.registers) for method in METHODS.values()]
    notes = ["The group `paper` has those with registers, whose default count is shown; `all` has every one."]
    print_table(
        Table(["method", "summary", "registers"], rows, notes=notes, right=["registers"]), output_format
    )


def generate(
    model: Annotated[Path, typer.Option(metavar="FILE", help="A scikit-learn, XGBoost or LightGBM model.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or one that this command made.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="One of `farm methods`.")] = "auto",
    target: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="x86_64-linux, aarch64-linux, aarch64-macos or x86_64-macos. Default: this machine.",
        ),
    ] = None,
    registers: Annotated[int | None, typer.Option(metavar="N", help="Registers to hold values in.")] = None,
    pack: Annotated[str | None, typer.Option(metavar="NAME", help="split, full or none.")] = None,
    isa: Annotated[
        str | None, typer.Option(metavar="NAME", help="A cap on vectors: scalar, avx2, avx512 or neon.")
    ] = None,
    name: Annotated[
        str,
        typer.Option("--name", metavar="NAME", help="Replaces `forest`, to link several models together."),
    ] = "forest",
) -> None:
    """Write a model's kernel as a C library.

    \b
    Example:
      farm generate --model model.txt --target aarch64-linux --out forest && make -C forest
    """
    from farm.export import export
    from farm.local_build import local_target
    from farm.models import load_forest
    from farm.names import kernel_options
    from farm.views.tables import printable
    from farm_generator import TARGETS

    if target is not None and target not in TARGETS:
        raise unknown_name("target", target, TARGETS)
    chosen = local_target() if target is None else TARGETS[target]
    options = kernel_options(method, chosen, registers, pack, isa)
    forest = load_forest(model)
    export(forest, chosen, options, out, name)
    summary = f"{len(forest.trees):,} trees, {forest.nodes:,} nodes, {forest.features:,} features"
    typer.echo(f"Wrote {method} for {chosen} ({summary}) to {printable(out)}. Run make there.", err=True)
