"""Adapting a model to another hospital's cohort."""

from typing import Annotated

import typer

import tee4ehr
from tee4ehr.cli.console import Force, Json, Test, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, simulated_note

commands = typer.Typer()


@commands.command()
def adapt(
    model: ModelName,
    cohort: CohortName,
    name: Annotated[str, typer.Option(metavar="NEW", help="What to call the adapted model.")],
    where: Where = None,
    test: Test = None,
    seed: int = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Keep a model, or recalibrate, fine-tune or retrain it on a cohort: the simplest that is adequate."""
    with working() as progress:
        study = tee4ehr.open().study(model, cohort)
        found = study.adapt(name, where=where, test=test, seed=seed, force=force, progress=progress)
    lines = [
        *simulated_note(study.cohort),
        f"{'method':<14}{'AUROC':<7}{'O/E':<6}{'Brier':<7}{'log loss':<10}verdict",
        *(
            f"{method:<14}{number(auroc):<7}{number(ratio, '.2f'):<6}{number(brier):<7}{number(loss):<10}{verdict}"
            for method, auroc, ratio, brier, loss, verdict in found.table.itertuples(index=False)
        ),
        *found.summary,
        *(f"Caution: {line}" for line in found.cautions),
    ]
    show(found.to_dict(), lines, as_json)
