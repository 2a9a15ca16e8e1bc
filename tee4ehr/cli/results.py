"""What a model says about a cohort."""

from pathlib import Path
from typing import Annotated

import typer

from drift.errors import InputError
from tee4ehr.cli.console import Force, Json, Processes, Scheduler, Until, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_pair, simulated_note

commands = typer.Typer()


@commands.command()
def embed(
    model: ModelName,
    cohort: CohortName,
    out: Annotated[Path, typer.Option(metavar="FILE.parquet", help="Where to write them.")],
    until: Until = None,
    processes: Processes = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write each stay's risk and embedding."""
    with working() as progress:
        from tee4ehr.analysis.embeddings import embeddings
        from tee4ehr.workspace.workers import Workers

        if out.exists() and not force:
            raise InputError(f"{out} exists. Choose another file, or replace it with --force.")
        workspace, trained, stays = open_pair(model, cohort)
        embedded = embeddings(workspace, trained, stays, until, progress, Workers(processes, scheduler))
        embedded.table(stays).to_parquet(out, index=False)
    patients, dimensions = embedded.vectors.shape
    skipped = len(stays) - patients
    lines = [
        *simulated_note(stays),
        f"Wrote the risk and {dimensions} dimensions of {patients:,} stays to {out}.",
    ]
    if skipped:
        lines.append(f"Left out {skipped:,} stays that ended or reached the outcome inside the window.")
    show(
        {"out": str(out), "patients": patients, "dimensions": dimensions, "left_out": skipped}, lines, as_json
    )
