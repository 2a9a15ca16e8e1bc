"""Getting data in."""

import typer

commands = typer.Typer()
