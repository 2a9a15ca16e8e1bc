"""Starting the app."""

import typer

commands = typer.Typer()
