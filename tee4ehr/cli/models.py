"""Training and scoring models."""

from typing import Annotated, Any

import typer

import tee4ehr
from tee4ehr.cli.console import Force, Json, Until, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_study, simulated_note
from tee4ehr.cli.training_options import with_training_options

commands = typer.Typer()


@commands.command()
@with_training_options
def train(
    cohort: CohortName,
    name: Annotated[str, typer.Option(metavar="MODEL", help="What to call the model.")],
    options: dict[str, Any],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a model on a cohort."""
    with working() as progress:
        card = tee4ehr.open().train(cohort, name, force=force, progress=progress, **options).card
    chosen = card.history[card.chosen_epoch - 1]
    scores = (
        f", AUROC {number(chosen.auroc)}, AUPRC {number(chosen.auprc)}" if chosen.auroc is not None else ""
    )
    lines = [
        f"Trained '{name}' on {card.stays['train']:,}{' simulated' if card.simulated else ''} stays, with "
        f"{card.stays['val']:,} for validation and {card.stays['test']:,} kept for the test.",
        *(f"Left out {stays:,} stays: {reason}." for reason, stays in card.left_out.items()),
        *(() if card.has_risk else ["They have no outcomes, so the model gives an embedding and no risk."]),
        f"Kept epoch {chosen.epoch}: validation loss {number(chosen.val_loss)}{scores}.",
        *([f"The risk comes from {card.risk_source}."] if card.has_risk else ()),
        *card.caveats,
        *(f"Caution: {line}" for line in card.cautions),
    ]
    facts = card.model_dump(include={"simulated", "stays", "left_out", "history", "chosen_epoch", "recipe"})
    facts |= {"risk_source": card.risk_source, "tree_weight": card.tree_weight}
    show({"model": name, **facts, "caveats": card.caveats, "cautions": card.cautions}, lines, as_json)


@commands.command()
def evaluate(
    model: ModelName, cohort: CohortName, where: Where = None, until: Until = None, as_json: Json = False
) -> None:
    """Score a model on stays that it never saw."""
    with working() as progress:
        found = open_study(model, cohort).evaluate(where, until, progress=progress)
    lines = [
        *simulated_note(found.study.cohort),
        *found.summary,
        *(f"{name:<22}{number(value)}" for name, value in found.table.itertuples(index=False)),
    ]
    show(found.to_dict(), lines, as_json)
