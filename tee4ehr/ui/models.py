"""The pieces of the Models page."""

import pandas as pd
import streamlit as st

from tee4ehr.analysis.evaluation import Scores, stored_scores
from tee4ehr.cohort import Cohort
from tee4ehr.figures.learning import loss_curves, score_curves
from tee4ehr.training.models import Model
from tee4ehr.training.recipes import Recipe
from tee4ehr.ui import shelf
from tee4ehr.ui.jobs import job_button
from tee4ehr.ui.shell import Page
from tee4ehr.ui.text import count, literal, score
from tee4ehr.workspace.jobs import start_job

TRAINING = "train"
MEASURES = {
    "auroc": (
        "Outcome AUROC",
        "How often a stay with the outcome gets a higher risk than one without. Chance is 0.5.",
    ),
    "auprc": ("Outcome AUPRC", "Average precision. Chance is the share of stays with the outcome."),
    "next_event_auroc": ("Next labs AUROC", "How well it foresees which labs come next. Chance is 0.5."),
    "pattern_similarity": (
        "Neighbors' lab match",
        "10nn-ps: how alike the labs of a stay with the outcome and its ten nearest stays are. 1 is the same mix.",
    ),
    "neighbor_auroc": (
        "Neighbors' AUROC",
        "The outcome AUROC of a vote among the 50 nearest training stays. Chance is 0.5.",
    ),
}
NO_TOOLBAR = {"displayModeBar": False}


def model_details(page: Page, model: Model, cohort: Cohort) -> None:
    card = model.card
    window = f"the first {card.window:g} hours" if card.window else "the whole"
    st.markdown(
        f"**{literal(model.name)}** reads {window} of a stay. It learnt from "
        f"{count(card.stays['train'], 'simulated stay' if card.simulated else 'stay')} of "
        f"**{literal(card.cohort)}**, with {card.stays['val']:,} more for validation and "
        f"{card.stays['test']:,} kept for the test."
    )
    if scores := stored_scores(page.workspace, model, cohort):
        _scores(scores, cohort)
    else:
        job_button(page, "Score it on this cohort", ["evaluate", model.name, cohort.name], key="evaluate")
    left, right = st.columns(2, gap="medium")
    left.plotly_chart(loss_curves(card.history), key="loss", config=NO_TOOLBAR)
    right.plotly_chart(score_curves(card.history), key="validation", config=NO_TOOLBAR)
    notes = [
        f"Epoch {card.chosen_epoch} was kept. Preset: {card.preset}. Seed: {card.seed}.",
        *(f"Left out {count(stays, 'stay')}: {reason}." for reason, stays in card.left_out.items()),
        card.credit,
    ]
    st.caption(literal(" ".join(notes)))


def model_table(page: Page) -> None:
    models = shelf.models(page.workspace)
    for message in models.damaged:
        st.warning(literal(message))
    if not models.items:
        st.info("There is no model yet. Open **Train a model** above.")
        return
    rows = [
        {
            "Model": literal(name),
            "Trained on": literal(model.card.cohort + " (simulated)" * model.card.simulated),
            "Training stays": f"{model.card.stays['train']:,}",
            "Epochs": str(len(model.card.history)),
            "Validation AUROC": score(model.card.history[model.card.chosen_epoch - 1].auroc),
            "Validation AUPRC": score(model.card.history[model.card.chosen_epoch - 1].auprc),
        }
        for name, model in models.items.items()
    ]
    st.table(pd.DataFrame(rows), hide_index=True, border="horizontal")
    st.caption(
        "Choose the model to use in the sidebar. A model of simulated patients isn't offered for real ones."
    )


def train_form(page: Page, cohort: Cohort, *, busy: bool) -> None:
    with st.form("train-form"):
        st.markdown(
            f"Train on the {count(int(cohort.eligible.sum()), 'usable stay')} of **{literal(cohort.name)}**, "
            "then draw its map. That takes a few minutes for 10,000 stays, and goes on if you leave this page."
        )
        wide, middle, last = st.columns([2, 1, 1])
        name = wide.text_input("Name of the new model").strip()
        epochs = middle.number_input("Epochs", 1, 1000, Recipe().epochs, help="Passes through the stays.")
        seed = last.number_input("Seed", 0, 2**32 - 1, 0, help="The same seed gives the same model.")
        st.caption(
            "Some stays are set aside for validation and the test, and one person's stays are kept together. "
            "The finished model appears in the sidebar's list."
        )
        submitted = st.form_submit_button("Train", type="primary", disabled=busy)
    if submitted:
        with page.plain_errors():
            shelf.check_new_name(page.workspace, "model", name)
            train = ["train", cohort.name, f"--name={name}", f"--epochs={epochs}", f"--seed={seed}"]
            start_job(page.workspace, TRAINING, f"Train {name}", [train, ["prepare", name, cohort.name]])
            st.rerun()


def _scores(scores: Scores, cohort: Cohort) -> None:
    with st.container(border=True, gap="xsmall"):
        st.caption(
            f"On {count(scores.patients, 'stay')} of {literal(cohort.name)} that it never saw, of whom "
            f"{scores.positives:,} ({scores.positives / scores.patients:.1%}) "
            f"{literal(cohort.settings.outcome_label)}. Higher is better, and 1 is the most."
        )
        for column, (field, (label, meaning)) in zip(
            st.columns(len(MEASURES)), MEASURES.items(), strict=True
        ):
            column.metric(label, score(getattr(scores, field)), help=meaning)
