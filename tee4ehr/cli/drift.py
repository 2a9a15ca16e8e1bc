"""Drift from the shell."""

import typer

commands = typer.Typer()
