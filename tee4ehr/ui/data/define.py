"""The form that makes a cohort from stored records: its criteria, its outcome and its window."""

from functools import partial

import streamlit as st

from tee4ehr.analysis.grouping.describing import column_title
from tee4ehr.analysis.importing.define import proposed
from tee4ehr.analysis.importing.summary import cautions, summary
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.filters import filter_field, filter_fields, filterable, is_filled
from tee4ehr.ui.common.parts import slug
from tee4ehr.ui.common.sharing import pick
from tee4ehr.ui.common.shell import Page, choose
from tee4ehr.ui.common.text import literal

SAME, COLUMN, LONG_STAY, READMISSION, KIDNEY, LIMIT = OUTCOMES = (
    "The same",
    "From a column",
    "A long stay",
    "A readmission",
    "Acute kidney injury",
    "A value past a limit",
)
SIGNS = {">": "Above", ">=": "At or above", "<": "Below", "<=": "At or below"}
NAME, MADE = "define-name", "define-made"


def define_form(page: Page) -> None:
    source = page.cohort
    if source is None:
        st.info("A question needs records. Download or import some first.")
        return
    if made := st.session_state.pop(MADE, None):
        st.success(f"The cohort **{literal(made)}** is made, and in use.")
    st.markdown(f"Another cohort from the records of **{literal(source.name)}**.")
    key = f"define-{source.name}-"
    where = [
        str(each)
        for each in filter_fields(
            "Choose stays by", source, source.records.patients.drop(columns=list(source.identifiers)), key
        )
    ]
    left, right = st.columns(2)
    with left:
        kind = pick("Outcome", "outcome", OUTCOMES, slug)
    window = right.number_input(
        "Observation window (hours)", 1e-3, None, source.task.window, 12.0, "%g", key=f"{key}window"
    )
    outcome = _outcome(kind, source, key)
    if kind != SAME and outcome is None:
        return
    if where or outcome or window != source.task.window:
        show_definition(_proposed(source, source.fingerprint, tuple(where), window, outcome))
    with st.form("define", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the cohort to make", key=NAME).strip()
        submitted = st.form_submit_button("Make it", type="primary")
    if submitted:
        catalog.check_new_name(page.workspace, "cohort", name)
        page.workspace.define(source, name, where=where, window=window, outcome=outcome)
        st.session_state[MADE] = name
        choose(name)
        st.rerun()


def show_definition(cohort: Cohort) -> None:
    """The flow of stays through the criteria, and what the outcome and the window make of them."""
    for step in cohort.flow:
        st.progress(step.stays / cohort.flow[0].stays, f"**{step.stays:,}** · {literal(step.criterion)}")
    st.markdown(literal(" ".join(summary(cohort))))
    for caution in _cautions(cohort, cohort.fingerprint):
        st.warning(literal(caution))


@st.cache_resource(show_spinner=False, max_entries=4)
def _proposed(
    _source: Cohort, fingerprint: str, where: tuple[str, ...], window: float | None, outcome: str | None
) -> Cohort:
    return proposed(_source, where, window, outcome)


@st.cache_data(show_spinner=False, max_entries=64)
def _cautions(_cohort: Cohort, fingerprint: str) -> list[str]:
    return cautions(_cohort)


def _outcome(kind: str, source: Cohort, key: str) -> str | None:
    """As `define` takes it, once its fields are filled in."""
    if kind == LONG_STAY:
        return f"long-stay:{st.number_input('Longer than (hours)', 1.0, None, 72.0, 24.0, '%g')}"
    if kind == READMISSION:
        return f"readmission:{st.number_input('Within (days of discharge)', 1.0, None, 30.0, 1.0, '%g')}"
    if kind == KIDNEY:
        st.caption(
            "KDIGO: creatinine rises by 0.3 mg/dL within 48 hours, or to 1.5 times the lowest of 7 days."
        )
        return "aki"
    if kind == LIMIT:
        titles = {
            each.name: each.title + f" ({each.unit})" * bool(each.unit) for each in source.settings.variables
        }
        first, second, third = st.columns([3, 2, 2])
        name = first.selectbox("Variable", list(titles), None, titles.__getitem__)
        sign = second.selectbox("Is", list(SIGNS), format_func=SIGNS.__getitem__)
        limit = third.number_input("Limit", value=None, format="%g")
        return None if name is None or limit is None else f"{name}{sign}{limit}"
    if kind == COLUMN:
        table, title = source.records.patients, partial(column_title, source)
        if name := st.selectbox("Column", filterable(source, table), None, title):
            condition = filter_field(table[name], literal(title(name)), f"{key}outcome-")
            return str(condition) if is_filled(condition) else None
    return None
