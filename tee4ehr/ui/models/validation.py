"""The card's parts that say whether a model holds on this cohort."""

from functools import partial

import pandas as pd
import streamlit as st

from tee4ehr.analysis.card import RiskCard
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.validation import Choices, Validation, group_columns, usual_threshold, wording
from tee4ehr.analysis.validation.against import Against
from tee4ehr.analysis.validation.flow import flow
from tee4ehr.analysis.validation.inputs import Input, input_screen
from tee4ehr.analysis.validation.score_in_use import score_columns
from tee4ehr.cohort import Cohort, Column
from tee4ehr.figures.card import calibration_figure, roc_figure
from tee4ehr.figures.report.card import card_html
from tee4ehr.figures.validation import decision_figure, inputs_figure
from tee4ehr.training.minimum_events import TOO_FEW
from tee4ehr.training.models import Model
from tee4ehr.ui.common.access import fragment
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.sharing import download_button, keep, keep_number, show_table
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.models.scoring import NO_TOOLBAR, plain_table

NONE = ""
"""In a list of columns, the choice of none."""


def stays_and_inputs(model: Model, cohort: Cohort) -> None:
    """They need no scores, and show why a cohort is refused."""
    with fold("Which stays are scored?", "flow") as opened:
        if opened:
            text_table(wording.flow_rows(flow(model, cohort)))
    with fold("Are its inputs like training's?", "inputs") as opened:
        if opened:
            inputs = _inputs(model, cohort, model.fingerprint, cohort.fingerprint)
            caveat(wording.input_summary(inputs), wording.SPREADS)
            st.plotly_chart(inputs_figure(inputs), key="input-spreads", config=NO_TOOLBAR)
            show_table(pd.DataFrame(wording.input_rows(inputs)), "inputs")


def validation_parts(model: Model, cohort: Cohort, embedded: Embeddings, risk: RiskCard, key: str) -> None:
    offered = _score_columns(cohort, cohort.fingerprint)
    against = NONE
    if offered:
        st.markdown("**Does it beat the score in use?**")
        usual = offered[0] if cohort.settings.columns.get(offered[0], Column()).score else NONE
        against = _column("Score in use", "score", cohort, offered, usual, "None")
    if compared := _validation(model, cohort, embedded, key, against).against:
        _show_against(compared)
    st.markdown("**What would its alerts do?**")
    _alerts(model, cohort, embedded, risk, key, against)


def text_table(rows: wording.Rows) -> None:
    plain_table([{title: literal(cell) for title, cell in row.items()} for row in rows])


def _column(label: str, key: str, cohort: Cohort, names: list[str], usual: str, none: str) -> str:
    keep(key, [NONE, *names], usual)
    title = cohort.settings.column_title
    return st.selectbox(
        label, [NONE, *names], format_func=lambda name: title(name) or none, key=key, width=320
    )


def _show_against(against: Against) -> None:
    st.info(literal(against.verdict), icon=":material/balance:")
    if against.gain:
        both = against.both
        left, right = st.columns(2)
        left.plotly_chart(calibration_figure(both), key="against-calibration", config=NO_TOOLBAR)
        right.plotly_chart(roc_figure(both), key="against-roc", config=NO_TOOLBAR)
        text_table(wording.performance_rows(both))
    caveat(
        literal(f"{wording.among_both(against)} {against.assumed[0]}"), literal(" ".join(against.assumed[1:]))
    )


@fragment()
def _alerts(
    model: Model, cohort: Cohort, embedded: Embeddings, risk: RiskCard, key: str, against: str
) -> None:
    """All that the slider changes, so that a move redraws nothing else."""
    keep_number("threshold", 0.1, 99.9, round(100 * usual_threshold(model), 1))
    percent = st.slider("Alert from a risk of", 0.1, 99.9, step=0.1, format="%.1f%%", key="threshold")
    threshold, shown = round(percent / 100, 3), st.container()
    with fold("Does it work for everyone?", "groups") as opened:
        by = _column("Groups by", "by", cohort, group_columns(cohort), NONE, "Sex, age and unit")
        validation = _grouped(_validation(model, cohort, embedded, key, against), key, against, by)
        found, compared = validation.at(threshold), validation.against
        if opened:
            st.markdown(literal(" ".join(wording.gap_sentences(found.groups))))
        if opened and found.groups:
            text_table(wording.group_rows(found.groups))
            text_table(wording.group_rows(found.groups, alerts=True))
            caveat(
                wording.GAPS,
                f"A dash stands for too few: {TOO_FEW}. Sicker groups get more alerts by design.",
            )
    with shown:
        title = compared.title if compared else ""
        st.plotly_chart(
            decision_figure(validation.curve, threshold, title), key="decision", config=NO_TOOLBAR
        )
        text_table(wording.decision_rows(found.decision, found.paired, title))
        caveat(
            wording.NET_BENEFIT, literal(wording.score_alerts_note(compared)) if compared else wording.USUAL
        )
    report = partial(card_html, model, cohort, risk, validation, threshold)
    download_button("Report", report, "model-card.html", "text/html", key="card-report")


@st.cache_resource(max_entries=16, show_spinner="Reading the inputs")
def _inputs(_model: Model, _cohort: Cohort, model: str, cohort: str) -> list[Input]:
    return input_screen(_model, _cohort)


@st.cache_resource(max_entries=16, show_spinner=False)
def _score_columns(_cohort: Cohort, cohort: str) -> list[str]:
    return score_columns(_cohort)


@st.cache_resource(max_entries=16, show_spinner=False)
def _validation(_model: Model, _cohort: Cohort, _embedded: Embeddings, key: str, against: str) -> Validation:
    return Validation(_model, _cohort, _embedded, Choices(_model, _cohort, against or None))


@st.cache_resource(max_entries=16, show_spinner=False)
def _grouped(_validation: Validation, key: str, against: str, by: str) -> Validation:
    return _validation.by(by) if by else _validation
