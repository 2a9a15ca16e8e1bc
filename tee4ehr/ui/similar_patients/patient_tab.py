"""The tab about the patient alone: their latest values, their risk by hour, and their diagnoses."""

from html import escape

import pandas as pd
import streamlit as st

from drift.style import BAND, VERMILION
from tee4ehr.analysis.patient.summary import amount, at_a_glance, diagnoses, readings, with_unit
from tee4ehr.figures.patient import risk_figure
from tee4ehr.ui.common.parts import switch
from tee4ehr.ui.common.sharing import csv_button, toolbar
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.similar_patients.computing import of_patient
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.wording import hours_between, text_table

MOVERS = 5
UNUSUAL = 1.645
"""The normal score beyond which a value is among the highest or lowest 5%."""
BLOCK = f"line-height: 1.5; padding: 3px 0; border-bottom: 1px solid {BAND}"


def this_patient(question: Question) -> None:
    values, (left, right) = of_patient(question, readings), st.columns([2, 3], gap="large")
    with left:
        _at_a_glance(question, values)
    if not values.empty:
        with left:
            everything = switch("All values", "values")
        if everything:
            _all_values(values)
    if (
        any(each.diagnoses for each in question.patient.settings.columns.values())
        and not question.patient.new
    ):
        _diagnoses(question)
    if not question.empty:
        with right:  # last, because its first use loads the network
            _risk(question)


def _at_a_glance(question: Question, values: pd.DataFrame) -> None:
    if values.empty:
        st.info("No value was known by this hour.")
        return
    shown = at_a_glance(values, question.patient.last_hour if question.hour is None else question.hour)
    for vital, part in shown.groupby("vital", sort=False):
        title = f"<b>Latest {'vitals' if vital else 'labs'},</b> the rarest first"
        st.html(f'<div style="{BLOCK}">{title}{"".join(_reading(row) for _, row in part.iterrows())}</div>')
    st.caption("An arrow marks the highest or lowest 5% among these patients, which may still be normal.")


def _reading(row: pd.Series) -> str:
    """A line of HTML: the name at the left, the value at the right."""
    arrow = "↑" if row["score"] > UNUSUAL else "↓" if row["score"] < -UNUSUAL else ""
    value = escape(f"{with_unit(amount(row['latest']), row['unit'])} {arrow}".strip())
    name = escape(row["name"]) + f" (hour&nbsp;{row['hour']:.0f})" * row["old"]
    return (
        f'<div style="display: flex; justify-content: space-between; gap: 0.5em"><span>{name}</span>'
        f'<b style="white-space: nowrap; color: {VERMILION if arrow else "inherit"}">{value}</b></div>'
    )


def _all_values(values: pd.DataFrame) -> None:
    values = values.sort_values("vital", ascending=False, kind="stable")
    table = pd.DataFrame(
        {
            "Measured": values["name"],
            "Latest": values["latest"].map(amount),
            "Unit": values["unit"],
            "At hour": values["hour"].round(1),
            "Lowest": values["lowest"].map(amount),
            "Highest": values["highest"].map(amount),
            "Times": values["readings"],
        }
    )
    text_table(table, "values", values.drop(columns="score"))


def _risk(question: Question) -> None:
    if not question.results.model.card.has_risk:
        st.caption("This model was trained without outcomes, so it gives no risk.")
        return
    with st.spinner("Working out the risk"):
        from tee4ehr.analysis.patient.course import movers, risk_course

        course, moved = of_patient(question, risk_course), of_patient(question, movers)
    hour = course["hour"].iloc[-1] if question.hour is None else question.hour
    course = course[[not question.patient.empty(question.results.model, each) for each in course["hour"]]]
    st.markdown("**The risk by hour**")
    figure = risk_figure(course if question.future else course[course["hour"] <= hour], hour, question.words)
    st.plotly_chart(figure, key="risk", config=toolbar("risk"))
    lines = [
        f":{'red' if row['change'] > 0 else 'blue'}[**{100 * row['change']:+.1f}**] "
        f"{literal(row['name'])} {literal(row['values'])}, {hours_between(row['first_hour'], row['last_hour'])}"
        for _, row in moved.head(MOVERS).iterrows()
    ]
    with st.container(gap="xxsmall"):
        caveat(
            "Points added or taken off, against leaving each out",
            "The risk with these observations, less the risk without. That describes the model, and no cause. A "
            "value that lasts can be missed, since its other readings stand in for those left out. In a "
            "very long stay, only the variables that were observed most are tried.",
        )
        st.markdown("  \n".join(lines))
        csv_button(moved.drop(columns="positions"), "risk-movers")


def _diagnoses(question: Question) -> None:
    if not question.future:
        st.caption(f"Discharge diagnoses show with this {question.words.patient}'s future.")
    elif (listed := diagnoses(question.patient)).empty:
        st.caption(f"No diagnosis is recorded for this {question.words.stay}.")
    else:
        st.markdown(":violet-badge[Known only at discharge] The model never reads diagnoses.")
        text_table(listed.rename(columns=str.capitalize), "diagnoses")
