"""Training and scoring models."""

from pathlib import Path
from typing import Annotated

import typer

from tee4ehr.cli.console import Force, Json, Until, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_pair, simulated_note

commands = typer.Typer()


@commands.command()
def train(
    cohort: CohortName,
    name: Annotated[str, typer.Option(metavar="MODEL", help="What to call the model.")],
    splits: Annotated[Path | None, typer.Option(help="A table of ids, then train/val/test columns.")] = None,
    split: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of --splits to use.")
    ] = None,
    where: Where = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the data, if not the preset's.")] = None,
    seed: int = 0,
    preset: str = "default",
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a model on a cohort."""
    with working() as progress:
        from tee4ehr.training.options import Options
        from tee4ehr.training.train import train
        from tee4ehr.workspace import Workspace

        workspace = Workspace.open()
        options = Options(
            preset=preset, epochs=epochs, seed=seed, splits=splits, split=split, where=tuple(where or ())
        )
        card = train(workspace, workspace.cohort(cohort), name, options, force=force, progress=progress).card
    chosen = card.history[card.chosen_epoch - 1]
    lines = [
        f"Trained '{name}' on {card.stays['train']:,}{' simulated' if card.simulated else ''} stays, with "
        f"{card.stays['val']:,} for validation and {card.stays['test']:,} kept for the test.",
        *(f"Left out {stays:,} stays: {reason}." for reason, stays in card.left_out.items()),
        f"Kept epoch {chosen.epoch}: validation AUROC {number(chosen.auroc)}, AUPRC {number(chosen.auprc)}.",
    ]
    facts = card.model_dump(include={"simulated", "stays", "left_out", "history", "chosen_epoch"})
    show({"model": name, **facts}, lines, as_json)


@commands.command()
def evaluate(
    model: ModelName, cohort: CohortName, where: Where = None, until: Until = None, as_json: Json = False
) -> None:
    """Score a model on stays that it never saw."""
    with working() as progress:
        from tee4ehr.analysis.evaluation import evaluate

        workspace, trained, stays = open_pair(model, cohort)
        scores = evaluate(workspace, trained, stays, where or (), until, progress)
    figures = scores.model_dump(exclude={"patients", "positives"})
    lines = [
        *simulated_note(stays),
        f"Scored {scores.patients:,} stays; {scores.positives:,} {stays.settings.outcome_label}.",
        *(f"{name:<22}{number(value)}" for name, value in figures.items()),
    ]
    show({**scores.model_dump(), "simulated": stays.settings.simulated}, lines, as_json)
