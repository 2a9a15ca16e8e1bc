"""A model trained again on the same stays by the same recipe, from another seed."""

from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model, load_model
from tee4ehr.training.options import Options
from tee4ehr.workspace import Workspace


def other_seeds(workspace: Workspace, model: Model, cohort: Cohort) -> list[Model]:
    """The workspace's models that differ from this one in their seed alone."""
    alike = {"cohort_fingerprint", "recipe", "variant", "pretrained", "stays"}
    risk_alone = {"recipe": {"tree_weight"}}
    own, found = model.card.model_dump(include=alike, exclude=risk_alone), []
    for name in workspace.names("model"):
        try:
            other = load_model(workspace, name)
        except InputError:  # the Models page reports it
            continue
        same = other.card.model_dump(include=alike, exclude=risk_alone) == own
        if (
            same
            and other.card.seed != model.card.seed
            and np.array_equal(other.roles(cohort), model.roles(cohort))
        ):
            found.append(other)
    return found


def retrain(
    workspace: Workspace, model: Model, cohort: Cohort, seed: int, folder: Path, progress: Progress = silent
) -> Model:
    """Trains one network into `folder`, so that it doesn't appear among the user's models."""
    from tee4ehr.training.train import train

    card, splits = model.card, folder / "split.parquet"
    if model.is_own(cohort) and not model.is_native(cohort):
        raise InputError(
            f"The model '{model.name}' has its parent's network. Train another seed of that one."
        )
    if not model.is_own(cohort):
        raise InputError(f"Another seed can be trained only on the model's own cohort, '{card.cohort}'.")
    roles = pd.DataFrame({"patient_id": cohort.patients["patient_id"], "role": model.roles(cohort)})
    for ancestor in model.ancestors:
        roles.loc[ancestor.seen(cohort), "role"] = ""
    roles[roles["role"] != ""].to_parquet(splits, index=False)
    settings = card.recipe.model_dump()
    settings |= {"networks": 1, "baseline": False, "tree_weight": 0}
    settings |= settings.pop("architecture")
    variant = Options(variant=card.variant).chosen_variant
    if variant and variant.transfer:
        del settings["loss"]  # the variant's own is for pretraining, and the card has none
    options = Options(
        preset=card.preset,
        variant=card.variant,
        self_supervised=not card.supervised,
        pretrained=card.pretrained,
        settings=settings,
        seed=seed,
        splits=splits,
    )
    source = workspace.find("model", card.pretrained or "")
    return train(
        Workspace(folder, source and source.parents[1]),
        cohort,
        "retrained",
        options,
        force=True,
        progress=progress,
    )
