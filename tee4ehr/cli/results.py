"""What a model says about a cohort."""

from pathlib import Path
from typing import Annotated

import typer

from drift.errors import InputError
from tee4ehr.cli.console import Force, Json, Until, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_pair, simulated_note

commands = typer.Typer()


@commands.command()
def embed(
    model: ModelName,
    cohort: CohortName,
    out: Annotated[Path, typer.Option(metavar="FILE.parquet", help="Where to write them.")],
    until: Until = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write each stay's risk and embedding."""
    with working() as progress:
        from tee4ehr.analysis.embeddings import embeddings

        if out.exists() and not force:
            raise InputError(f"{out} exists. Choose another file, or replace it with --force.")
        workspace, trained, stays = open_pair(model, cohort)
        embedded = embeddings(workspace, trained, stays, until, progress)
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


@commands.command()
def attention(
    model: ModelName, cohort: CohortName, where: Where = None, until: Until = None, as_json: Json = False
) -> None:
    """Aggregate a group's attention: how often panels follow each other (C), and how much that counts (I)."""
    with working() as progress:
        import numpy as np
        import pandas as pd

        from drift.tables import filter_rows
        from tee4ehr.analysis.attention import attention

        workspace, trained, stays = open_pair(model, cohort)
        rows = np.flatnonzero(filter_rows(stays.patients, where or []))
        counted = attention(workspace, trained, stays, until, progress)
        matrices = counted.aggregate(rows)
    labels = [f"P{place}" for place in range(1, len(counted.patterns) + 1)]
    frequency, interaction = (
        pd.DataFrame(matrix, labels, labels).to_string(float_format="{:.2f}".format, na_rep="–")
        for matrix in (matrices.frequency, matrices.interaction)
    )
    lines = [
        *simulated_note(stays),
        f"{matrices.patients:,} stays. These patterns cover {number(matrices.coverage, '.0%')} of their events:",
        *(f"{label:<4}{pattern.name}" for label, pattern in zip(labels, counted.patterns, strict=True)),
        f"\nC, pairs per stay (row: later, column: earlier)\n{frequency}",
        f"\nI, the share of those pairs with more than even attention\n{interaction}",
    ]
    result = {
        "patterns": [pattern.variables for pattern in counted.patterns],
        "names": [pattern.name for pattern in counted.patterns],
        "simulated": stays.settings.simulated,
        **vars(matrices),
    }
    show(result, lines, as_json)
