"""Above the tabs: who the patient is, what happened to those like them, and the model's risk."""

import numpy as np
import streamlit as st

from drift.text import count, some
from tee4ehr.analysis.patient.answer import Answer, answer
from tee4ehr.analysis.patient.likeness import unmatched_values
from tee4ehr.analysis.patient.summary import amount, static_facts, with_unit
from tee4ehr.analysis.words import two_places
from tee4ehr.api.study import Study
from tee4ehr.training.minimum_events import too_few
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.similar_patients import search_picker
from tee4ehr.ui.similar_patients.computing import pool_for, trust_in
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.wording import facts_line, how_it_ended, span

ROLES = {
    "train": ":orange[The model was trained on this {stay}]",
    "val": "Used to tune the model",
    "test": "The model never saw this {stay}",
    "": "The model never saw this {stay}",
}


def who(question: Question) -> None:
    """The patient's facts, the switch for their future, and the filters in force."""
    patient, words, cohort = question.patient, question.words, question.results.cohort
    name = f"{'New ' + words.patient if patient.new else words.patient.capitalize()} {patient.id}"
    with st.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
        st.markdown(facts_line(name.removesuffix(" new patient"), static_facts(patient)), width="stretch")
        if question.hour is not None and (not patient.new or question.hour < patient.last_hour):
            st.toggle(f"Show this {words.patient}'s future", key="future")
    if question.future and not patient.new:
        st.markdown(
            f":violet-badge[{'In the end' if question.hour is None else 'Known only later'}] {how_it_ended(patient)}"
        )
    if filters := search_picker.active_filters(cohort, patient, question.search):
        st.markdown(" ".join(f":blue-badge[:material/filter_alt: {literal(each)}]" for each in filters))


def what_happened(study: Study, question: Question) -> Answer | None:
    """There is no answer for an empty record, while the cohort is being read, or where no stay passes the filters."""
    stay = question.words.stay
    if question.empty:
        when = "" if question.hour is None else f" by hour {question.hour:g}"
        if question.future and question.patient.empty(question.results.model, None):
            when = " at every hour"
        st.warning(
            f"**This record is empty{when}:** the model has nothing to read, so there is no risk and no match."
        )
        return None
    if (pool := pool_for(study, question)) is None:
        return None
    found = answer(pool, question.patient, question.search)
    neighbors, risk = st.columns([5, 2])
    with neighbors, st.container(gap=None):
        if found.found.empty:
            st.warning(f"No other {stay} passes the filters. Widen them under **{search_picker.LABEL}**.")
        else:
            _outcomes(question, found)
    if pool.model.card.has_risk:
        with risk, st.container(gap=None):
            _risk(question, pool.position(question.patient).risk)
    return None if found.found.empty else found


def verdict(found: Answer) -> None:
    """How far to lean on the answer, in a line."""
    _unmatched(found)
    if (ready := trust_in(found)) is None:
        return
    if (checked := ready[0]) is None:
        st.caption("There are too few held-out patients to check this answer on.")
    elif not checked.close_match(found.found):
        st.warning(
            "**No close match.** 95% of held-out patients have a nearer neighbor, so don't lean on these."
        )
    elif checked.too_few:
        st.caption(too_few("the held-out patients"))
    elif checked.auroc is not None:
        caveat(
            f"Such answers had the risks in the right order for {checked.auroc:.0%} of pairs of held-out patients.",
            "A pair is one patient with the outcome and one without, so this is the AUROC, and 50% is chance. The "
            f"same search, with the same filters, was made for {checked.scored.known:,} patients with a known "
            "outcome that the model never saw. There is more under **Research**.",
        )


def _unmatched(found: Answer) -> None:
    if not (unmatched := unmatched_values(found)):
        return
    first, *others = unmatched
    theirs = " to ".join(dict.fromkeys(amount(end(first.values[1:])) for end in (np.nanmin, np.nanmax)))
    line = f"{first.name} is {with_unit(first.text(0), first.unit)}, against their {theirs}."
    if others:
        line += f" Also {some([each.name for each in others], 3)}."
    st.markdown(f":orange[**Unlike every neighbor:**] {literal(line)}")


def _outcomes(question: Question, found: Answer) -> None:
    near, everyone, similar = found.near, found.everyone, f"similar {question.words.stay}"
    if not near.known:
        st.subheader(
            f"Pattern similarity {two_places(found.found['pattern_similarity'].mean())}", anchor=False
        )
        st.markdown(
            f":small[The mean of {count(len(found.found), similar)}; 1 is the same mix. No outcome is known.]"
        )
        return
    label = literal(found.pool.cohort.settings.outcome_label)
    st.header(f"{near.positive} of {count(near.known, similar)} {label}", anchor=False)
    then = "" if question.hour is None else f" there at hour {question.hour:g}"
    unknown = len(found.found) - near.known
    more = f"; unknown for {unknown} more" * bool(unknown)
    known = " with a known outcome" * (everyone.known < len(found.others))
    unfiltered = ", unfiltered," * bool(found.search.same or found.search.where)
    st.markdown(
        f"**{near.positive / near.known:.0%}** (95% interval {span(near)}{more}), against{unfiltered} "
        f"{everyone.positive / everyone.known:.0%} of all {everyone.known:,}{known}{then}."
    )


def _risk(question: Question, risk: float) -> None:
    results, patient = question.results, question.patient
    card, role = results.model.card, "" if patient.new else results.roles[patient.row]
    st.header(
        f"Predicted risk {'<1%' if risk < 0.005 else '>99%' if risk >= 0.995 else f'{risk:.0%}'}",
        anchor=False,
        help=f"The model's own estimate for “{literal(card.outcome_label)}”. It comes from {card.risk_source}. "
        f"What moved it is under **This {question.words.patient}**.",
    )
    notes = [ROLES[role].format(stay=question.words.stay)]
    if card.outcome_label != results.cohort.settings.outcome_label:
        notes.append(f"Of “{literal(card.outcome_label)}”")
    if card.unjudged:
        notes.append(":orange[Unchecked:] there were too few outcomes to judge this model")
    st.caption(f"{'. '.join(notes)}.")
