"""Training and scoring models."""

import typer

commands = typer.Typer()
