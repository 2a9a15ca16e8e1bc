"""The `tee4ehr` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys

import typer

from tee4ehr.cli import (
    adapt,
    app,
    card,
    data,
    define,
    drift,
    erasing,
    export,
    groups,
    importing,
    maps,
    models,
    orders,
    patient,
    results,
    subgroups,
    tune,
)

cli = typer.Typer(
    help="Similar patients, lab-ordering dynamics and data drift for hospital records.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (
    app,
    data,
    importing,
    define,
    erasing,
    export,
    models,
    tune,
    adapt,
    card,
    results,
    patient,
    subgroups,
    groups,
    orders,
    maps,
    drift,
):
    cli.add_typer(group.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows can't hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="tee4ehr")
