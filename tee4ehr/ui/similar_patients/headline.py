"""The three cards at the top: the patient, their risk, and what happened to those like them."""

from html import escape

import pandas as pd
import streamlit as st

from drift.style import BAND, VERMILION
from drift.text import capitalised
from tee4ehr.analysis.patient.answer import Answer, answer
from tee4ehr.analysis.patient.summary import amount, at_a_glance, readings, static_facts, with_unit
from tee4ehr.analysis.patient.trust import Trust
from tee4ehr.analysis.words import two_places, yes_or_no
from tee4ehr.api.study import Study
from tee4ehr.figures.patient import risk_figure
from tee4ehr.training.minimum_events import too_few
from tee4ehr.ui.common.sharing import toolbar
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.similar_patients.computing import of_patient, pool_for, trust_in
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.wording import has_outcomes, hours_between, span

MOVERS = 3
UNUSUAL = 1.645
"""The normal score beyond which a value is among the highest or lowest 5%."""
BLOCK = f"font-size: 0.85rem; line-height: 1.3; padding: 3px 0; border-bottom: 1px solid {BAND}"
ROLES = {
    "train": ":orange[**The model was trained on this {stay}**]{outcome}.",
    "val": "Not trained on, but used to tune the model.",
    "test": "Held out: the model never saw this {stay}.",
    "": "The model never saw this {stay}.",
}


def patient_card(question: Question) -> None:
    patient, words = question.patient, question.words
    facts = " · ".join(f"{label}: {value}" for label, value in static_facts(patient).items())
    name = f"{'New ' + words.patient if patient.new else words.patient.capitalize()} {patient.id}"
    st.markdown(
        f"**{literal(name.removesuffix(' new patient'))}**",
        help="The latest vitals, then labs, the most unusual first. An old one says its hour. An arrow marks the "
        "highest or lowest 5% of the values that the model was trained on. The rest are under All values.",
    )
    now = patient.last_hour if question.hour is None else question.hour
    values = at_a_glance(of_patient(question, readings), now)
    parts = (part.iterrows() for _, part in values.groupby("vital", sort=False))
    blocks = [escape(facts), *("".join(_reading(row) for _, row in part) for part in parts)]
    if any(blocks):
        st.html("".join(f'<div style="{BLOCK}">{block}</div>' for block in blocks if block))
    if not patient.new:
        st.caption(_standing(question))


def risk_card(question: Question) -> None:
    card = question.results.model.card
    if not card.has_risk:
        st.caption("This model was trained without outcomes, so it gives no risk.")
        return
    with st.spinner("Working out the risk"):
        from tee4ehr.analysis.patient.course import movers, risk_course

        course, moved = of_patient(question, risk_course), of_patient(question, movers)
    hour = course["hour"].iloc[-1] if question.hour is None else question.hour
    risk = course.loc[course["hour"] == hour, "risk"].item()
    st.markdown(
        f"**Predicted risk {risk:.0%}** :small[:gray[({literal(card.outcome_label)})]]",
        help="Below the curve are the observations that moved it most, in percentage points: the risk with "
        "them, less the risk without. That describes the model, and no cause. In a very long stay, only the "
        "variables that were observed most are tried.",
    )
    if card.unjudged:
        st.caption(":orange[Unchecked:] there were too few outcomes to judge this model.")
    st.plotly_chart(risk_figure(course, hour, question.words), key="risk", config=toolbar("risk"))
    lines = [
        f":small[:{'red' if row['change'] > 0 else 'blue'}[**{100 * row['change']:+.1f}**] "
        f"{literal(row['name'])} {literal(row['values'])}, {hours_between(row['first_hour'], row['last_hour'])}]"
        for _, row in moved.head(MOVERS).iterrows()
    ]
    if lines:
        st.markdown("  \n".join([":small[:gray[What moved it most, in points:]]", *lines]))


def answer_card(study: Study, question: Question) -> tuple[Answer | None, Trust | None]:
    """There is no answer while the cohort is being read, or where no stay passes the filters."""
    pool, stay = pool_for(study, question), question.words.stay
    if pool is None:
        return None, None
    found = answer(pool, question.patient, question.search)
    if found.found.empty:
        st.warning(f"No other {stay} passes the filters. Widen them under **Number and filters**.")
        return None, None

    filtered = " that pass the filters" * bool(found.search.same or found.search.where)
    st.markdown(f"Among the {len(found.found)} most similar {stay}s{filtered}")
    label, near = literal(pool.cohort.settings.outcome_label), found.near
    if near.known:
        then = "All" if pool.hour is None else f"All still there at hour {pool.hour:g}"
        st.header(f"{near.positive} of {near.known} {label}", anchor=False)
        st.markdown(
            f"**{near.positive / near.known:.0%}**, with a 95% interval of {span(near)}  \n"
            f":small[{then}: {literal(found.everyone.sentence(pool.cohort.settings.outcome_label))}]"
        )
    else:
        st.subheader(
            f"Pattern similarity {two_places(found.found['pattern_similarity'].mean())}", anchor=False
        )
        st.caption("On average; 1 is the same mix. No outcome is recorded for them.")
    if (ready := trust_in(found)) is None:
        return found, None
    _verdict(found, ready[0])
    return found, ready[0]


def _verdict(found: Answer, checked: Trust | None) -> None:
    if checked is None:
        st.caption("There are too few held-out patients to check this answer on.")
    elif not checked.close_match(found.found):
        st.warning(
            "**No close match.** 95% of held-out patients have a nearer neighbor, so don't lean on these."
        )
    elif checked.too_few:
        st.caption(too_few("the held-out patients"))
    elif checked.auroc is not None:
        such = "such answers" + ", without filters," * bool(found.search.same or found.search.where)
        st.caption(
            f"On {checked.scored.known:,} held-out patients, {such} told the outcomes apart with an "
            f"AUROC of **{checked.auroc:.2f}** (0.5 is chance, 1 is perfect)."
        )


def _reading(row: pd.Series) -> str:
    """A line of HTML: the name at the left, the value at the right."""
    arrow = "↑" if row["score"] > UNUSUAL else "↓" if row["score"] < -UNUSUAL else ""
    value = escape(f"{with_unit(amount(row['latest']), row['unit'])} {arrow}".strip())
    name = escape(row["name"]) + f" (hour&nbsp;{row['hour']:.0f})" * row["old"]
    return (
        f'<div style="display: flex; justify-content: space-between; gap: 0.5em"><span>{name}</span>'
        f'<b style="white-space: nowrap; color: {VERMILION if arrow else "inherit"}">{value}</b></div>'
    )


def _standing(question: Question) -> str:
    """What the model knows of this stay, and how it ended."""
    results, patient = question.results, question.patient
    outcome = results.cohort.outcomes[patient.row]
    told = results.model.card.has_risk and pd.notna(outcome)
    role = ROLES[results.roles[patient.row]].format(
        stay=question.words.stay, outcome=", so it has seen this outcome" * bool(told)
    )
    if not has_outcomes(results.cohort):
        return role
    return f"{role} {literal(capitalised(results.cohort.settings.outcome_label))}: {yes_or_no(outcome)}."
