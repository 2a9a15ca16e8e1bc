"""Starting the app."""

import os
import runpy
import sys
from typing import Annotated

import typer

from tee4ehr.cli.console import working

commands = typer.Typer()


@commands.command("app")
def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Without it, the first free port from 8501.")
    ] = None,
    host: Annotated[str, typer.Option(help="Anything but this computer needs --demo.")] = "127.0.0.1",
    demo: Annotated[
        bool, typer.Option("--demo", help="Show the simulated hospital alone, read-only.")
    ] = False,
) -> None:
    """Open the app in the browser."""
    from tee4ehr.locations import app_folder
    from tee4ehr.workspace.access import DEMO, LOOPBACK, check_host

    with working():
        check_host(host, demo=demo)
    if demo:
        os.environ[DEMO] = "1"

    # Every other setting comes from the .streamlit/config.toml beside app.py.
    options = [f"--server.address={host}"]
    if port:
        options.append(f"--server.port={port}")
    if host not in LOOPBACK:
        # Streamlit's own welcome would ask a web service for this computer's public address.
        options += ["--server.allowedHosts=*", "--logger.hideWelcomeMessage=true"]
        print(f"The demo is open to the network on {host}, port {port or 8501}.", flush=True)
        if not port:
            options.append("--server.port=8501")
    sys.argv = ["streamlit", "run", str(app_folder() / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")
