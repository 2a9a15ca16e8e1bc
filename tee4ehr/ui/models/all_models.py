"""The tab "All models"."""

import pandas as pd
import streamlit as st

from tee4ehr.training.models import ModelMetadata
from tee4ehr.training.models.adaptation import TITLES
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal, score


def model_table(page: Page) -> None:
    models = catalog.models(page.workspace)
    for message in models.damaged:
        st.warning(literal(message))
    if not models.items:
        st.info("There is no model yet.")
        return
    rows = [
        {
            "Model": literal(name),
            "Trained on": literal(model.card.cohort + " (simulated)" * model.card.simulated),
            "Kind": literal(model.card.variant or model.card.preset)
            + ("" if model.card.supervised else ", self-supervised")
            + (
                f", {TITLES[made.method]} from {literal(made.parent)}"
                if (made := model.card.adaptation)
                else ""
            ),
            "Training stays": f"{model.card.stays['train']:,}",
            **_validation_scores(model.card),
        }
        for name, model in models.items.items()
    ]
    st.table(pd.DataFrame(rows), hide_index=True, border="horizontal")
    caveat(
        "Each is scored on its own split.",
        "**Side by side** compares models fairly. Choose the model to use in the sidebar. "
        "A model of simulated patients isn't offered for real ones.",
    )


def _validation_scores(card: ModelMetadata) -> dict[str, str]:
    if made := card.adaptation:  # Its history can be its parent's, at another hospital.
        kept = next(each for each in made.candidates if each.method == made.method)
        return {"Validation AUROC": score(kept.auroc), "Validation AUPRC": score(None)}
    chosen = card.history[card.chosen_epoch - 1]
    scores = {"Validation AUROC": chosen.auroc, "Validation AUPRC": chosen.auprc}
    return {name: "too few outcomes" if card.unjudged else score(value) for name, value in scores.items()}
