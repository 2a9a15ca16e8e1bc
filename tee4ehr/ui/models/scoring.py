"""What the model card and the models side by side share."""

import pandas as pd
import streamlit as st

from tee4ehr.analysis.embeddings import Embeddings, stored_embeddings
from tee4ehr.analysis.evaluation import scored_rows, stored_scores
from tee4ehr.analysis.evaluation.bootstrap import RESAMPLES, Interval
from tee4ehr.api.requests import EvaluateRequest
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model
from tee4ehr.ui.common.jobs import job_button
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import literal

MEASURES = {
    "observed_expected": (
        "Observed/expected",
        "Outcomes over the sum of the risks. Below 1 the risks are too high, and above 1 too low.",
    ),
    "brier": ("Brier score", "The mean squared gap between risk and outcome. Lower is better."),
    "auroc": (
        "Outcome AUROC",
        "How often a stay with the outcome gets a higher risk than one without. Chance is 0.5.",
    ),
    "auprc": ("Outcome AUPRC", "Average precision. Chance is the share of stays with the outcome."),
    "next_event_auroc": ("Next event AUROC", "How well it foresees what is recorded next. Chance is 0.5."),
    "next_event_accuracy": ("Next event accuracy", "How often its likeliest type is the one that came next."),
    "pattern_similarity": (
        "Neighbors' lab match",
        "10nn-ps: how alike the labs of a stay with the outcome and its ten nearest stays are. 1 is the same mix.",
    ),
    "neighbor_auroc": (
        "AUROC of 50 neighbors",
        "The outcome AUROC of a vote among the 50 nearest training stays. Chance is 0.5.",
    ),
}
NO_TOOLBAR = {"displayModeBar": False}
INTERVALS = f"Brackets, bands and bars are 95% intervals, from {RESAMPLES} resamples of people."


def scored_embeddings(page: Page, model: Model, cohort: Cohort, key: str) -> Embeddings | None:
    """The stored embeddings of a model that has been scored, or else a button that scores it."""
    embedded = stored_embeddings(page.workspace, model, cohort)
    if embedded and stored_scores(page.workspace, model, cohort):
        return embedded
    scored_rows(model, cohort)  # says so now if there is nothing to score
    request = EvaluateRequest(model=model.name, cohort=cohort.name)
    job_button(page, f"Score {model.name} on this cohort", request, key=key)
    return None


def of_whom(positives: int, patients: int, cohort: Cohort) -> str:
    if cohort.manifest.outcome_rate is None:
        return ""
    return f", of whom {positives:,} ({positives / patients:.1%}) {literal(cohort.settings.outcome_label)}"


def interval_text(interval: Interval | None, missing: str = "–") -> str:
    return interval.text() if interval else missing


def plain_table(rows: list[dict[str, str]]) -> None:
    st.table(pd.DataFrame(rows), hide_index=True, border="horizontal")
