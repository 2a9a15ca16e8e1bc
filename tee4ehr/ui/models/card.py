"""The tab "This model": its card."""

import streamlit as st

from drift.text import capitalised, count
from tee4ehr.analysis import card as cards
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.evaluation import Scores, stored_scores
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.figures.card import calibration_figure, precision_recall_figure, roc_figure
from tee4ehr.figures.learning import loss_curves, score_curves
from tee4ehr.training.minimum_events import TOO_FEW
from tee4ehr.training.models import Model
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.results import check_match
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal, score
from tee4ehr.ui.models.scoring import (
    INTERVALS,
    MEASURES,
    interval_text,
    of_whom,
    plain_table,
    scored_embeddings,
)

CHARTS = {
    "roc": ("Does it rank well?", roc_figure),
    "precision-recall": ("How many alarms are right?", precision_recall_figure),
    "calibration": ("Are its risks right?", calibration_figure),
}
NO_TOOLBAR = {"displayModeBar": False}


def model_card(page: Page, model: Model, cohort: Cohort) -> None:
    card = model.card
    caveat(
        f"**{literal(model.name)}** learnt from {card.stays['train']:,}{' simulated' * card.simulated} records of "
        f"{literal(card.cohort)}. {literal(' '.join(card.caveats))}",
        literal(" ".join(cards.description(model))),
    )
    if check_match(model, cohort):
        with page.plain_errors():
            _results(page, model, cohort)
    with fold("How it learnt", "learning") as opened:
        if opened:
            _learning(model)


def _results(page: Page, model: Model, cohort: Cohort) -> None:
    embedded, scores = (
        scored_embeddings(page, model, cohort, "evaluate"),
        stored_scores(page.workspace, model, cohort),
    )
    if embedded is None or scores is None:
        return
    _scores(scores, cohort)
    if risk := _risk_card(model, cohort, embedded, embedded.key):
        st.info(literal(risk.verdict), icon=":material/balance:")
        if risk.model:
            _curves(risk)
        if risk.strata:
            with fold("Does it work for everyone?", "groups"):
                _strata(risk, cohort)


def _scores(scores: Scores, cohort: Cohort) -> None:
    shown = {field: text for field, text in MEASURES.items() if getattr(scores, field) is not None}
    with st.container(border=True, gap="xsmall"):
        st.caption(
            f"On {count(scores.patients, words_for(cohort).stay)} of {literal(cohort.name)} that it never saw"
            f"{of_whom(scores.positives, scores.patients, cohort)}. "
            + "None of its scores applies to them."
            * (not shown)
        )
        with st.container(horizontal=True):
            for field, (label, meaning) in shown.items():
                st.metric(label, score(getattr(scores, field)), help=meaning, width="content")


def _curves(risk: cards.RiskCard) -> None:
    for column, (key, (question, draw)) in zip(st.columns(len(CHARTS)), CHARTS.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            st.markdown(f"**{question}**")
            st.plotly_chart(draw(risk), key=key, config=NO_TOOLBAR)
    both = {"The model": risk.model, "Boosted trees": risk.trees}
    plain_table(
        [
            {"Risk from": name, "AUROC": each.auroc.text(), "AUPRC": each.auprc.text()}
            for name, each in both.items()
            if each
        ]
    )
    caveat(
        "With 95% intervals.",
        f"{INTERVALS} The dotted line is chance in the first two charts, and the ideal in the third.",
    )


def _strata(risk: cards.RiskCard, cohort: Cohort) -> None:
    outcome = literal(capitalised(cohort.settings.outcome_label))
    plain_table(
        [
            {
                "Group": literal(f"{row.fact}: {row.level}"),
                "Stays": f"{row.patients:,}",
                outcome: f"{row.positives:,} ({row.positives / row.patients:.1%})",
                "Mean predicted risk": f"{row.mean_risk:.1%}",
                "AUROC": interval_text(row.auroc, "too few"),
                "AUPRC": interval_text(row.auprc, "too few"),
            }
            for row in risk.strata
        ]
    )
    caveat(
        "Compare groups by AUROC, and by how near the mean risk is to the rate.",
        f"AUPRC rises with the outcome's rate. {capitalised(TOO_FEW)}.",
    )


def _learning(model: Model) -> None:
    card = model.card
    left, right = st.columns(2, gap="medium")
    left.plotly_chart(loss_curves(card.history), key="loss", config=NO_TOOLBAR)
    if any(epoch.auroc is not None for epoch in card.history):
        right.plotly_chart(score_curves(card.history), key="validation", config=NO_TOOLBAR)
    notes = [
        f"Epoch {card.chosen_epoch} was kept. Preset: {card.preset}.",
        *([f"Variant: {card.variant}."] if card.variant else []),
        f"Seed: {card.seed}.",
        *(f"Left out {count(stays, 'stay')}: {reason}." for reason, stays in card.left_out.items()),
        card.credit,
    ]
    st.caption(literal(" ".join(notes)))


@st.cache_resource(max_entries=16, show_spinner="Working out the intervals")
def _risk_card(_model: Model, _cohort: Cohort, _embedded: Embeddings, key: str) -> cards.RiskCard | None:
    return cards.risk_card(_model, _cohort, _embedded)
