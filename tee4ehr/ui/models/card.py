"""The tab "This model": its card."""

import streamlit as st

from drift.text import count
from tee4ehr.analysis import card as cards
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.evaluation import Scores, recognition_key, stored_scores
from tee4ehr.analysis.validation.wording import performance_rows
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.figures.card import calibration_figure, precision_recall_figure, roc_figure
from tee4ehr.figures.learning import loss_curves, score_curves
from tee4ehr.training.models import Model
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.results import check_match
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal, score
from tee4ehr.ui.models.scoring import (
    INTERVALS,
    MEASURES,
    NO_TOOLBAR,
    of_whom,
    scored_embeddings,
)
from tee4ehr.ui.models.validation import stays_and_inputs, text_table, validation_parts


def model_card(page: Page, model: Model, cohort: Cohort) -> None:
    card = model.card
    source = [f"The risk comes from {card.risk_source}."] * card.has_risk
    learnt = "was adapted on" if card.adaptation else "learnt from"
    caveat(
        f"**{literal(model.name)}** {learnt} {card.stays['train']:,}{' simulated' * card.simulated} records of "
        f"{literal(card.cohort)}. {literal(' '.join([*card.caveats, *source]))}",
        literal(" ".join(cards.description(model))),
    )
    reads = check_match(model, cohort)
    with page.plain_errors():
        stays_and_inputs(model, cohort)
        if reads:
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
    key = " ".join([embedded.key, *recognition_key(model, cohort)])
    if risk := _risk_card(model, cohort, embedded, key):
        if risk.model:
            _curves(risk)
        st.info(literal(risk.verdict), icon=":material/balance:")
        if risk.model:
            validation_parts(model, cohort, embedded, risk, key)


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
    charts = {
        "calibration": ("Are its risks right?", calibration_figure(risk.both)),
        "roc": ("Does it rank well?", roc_figure(risk.both)),
        "precision-recall": (
            "How many alarms are right?",
            precision_recall_figure(risk.both, risk.positives / risk.patients),
        ),
    }
    for column, (key, (question, figure)) in zip(st.columns(len(charts)), charts.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            st.markdown(f"**{question}**")
            st.plotly_chart(figure, key=key, config=NO_TOOLBAR)
    text_table(performance_rows(risk.both))
    caveat(
        "With 95% intervals.",
        f"{INTERVALS} The dotted line is the ideal in the first chart, and chance in the others.",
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
