"""Words that are true of a cohort, and of what a model makes of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model


@dataclass(frozen=True)
class Words:
    stay: str = "stay"
    patient: str = "patient"
    panel: str = "panel"
    lab: str = "lab"
    time: str = "Hours since admission"
    time_unit: str = "hours"


CLINICAL = Words()
SEQUENCES = Words("sequence", "sequence", "event", "event type", "Time (the file's unit)", "time units")
ROLES = {"train": "Trained on", "val": "Used to tune", "test": "Held out", "": "Never seen"}
"""What a stay was to a model."""


def yes_or_no(outcome: float) -> str:
    return "unknown" if np.isnan(outcome) else "yes" if outcome else "no"


def two_places(value: float | None) -> str:
    return "–" if pd.isna(value) else f"{value:.2f}"


def words_for(cohort: Cohort) -> Words:
    """Bare events, with no window, outcome, unit or input column, may be about anything, on any clock."""
    settings = cohort.settings
    bare = all(variable.event and not variable.unit for variable in settings.variables)
    clinical = settings.window or settings.inputs or cohort.manifest.outcome_rate is not None
    return SEQUENCES if bare and not clinical else CLINICAL


def likeness(model: Model, cohort: Cohort) -> str:
    """What the embedding is made from, to follow "alike in"."""
    card, config = model.card, model.card.recipe.architecture
    if words_for(cohort) == SEQUENCES:
        return "the order and timing of their events"
    if not config.tee:
        return "their measurements"
    values = card.inputs.has_values and (config.dam or (card.supervised and config.summary_width))
    return "lab orders and measurements" if values else "lab orders (the results play no part)"


def mismatches(model: Model, cohort: Cohort) -> list[str]:
    """Where another cohort differs from the model's own. One with too little in common is refused."""
    if model.is_native(cohort):
        return model.cautions(cohort)
    sentences, learnt = model.match(cohort).sentences, model.card.outcome_label
    if (
        model.card.has_risk
        and cohort.manifest.outcome_rate is None
        and learnt != cohort.settings.outcome_label
    ):
        sentences.append(f"The model's risk is for the outcome '{learnt}'.")
    return sentences + model.cautions(cohort)
