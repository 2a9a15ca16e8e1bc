"""What a model says about a cohort."""

import typer

commands = typer.Typer()
