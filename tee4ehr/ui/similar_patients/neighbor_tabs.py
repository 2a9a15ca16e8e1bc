"""The tabs about the neighbors: their course beside the patient's, what happened to them, and why these."""

import numpy as np
import pandas as pd
import streamlit as st

from tee4ehr.analysis.lookup import stay_key
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.incidence import incidence
from tee4ehr.analysis.patient.likeness import compare_traits
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.summary import amount, readings, static_facts
from tee4ehr.analysis.patient.trajectories import trajectories
from tee4ehr.figures.neighbors import SIDE_BY_SIDE, neighbors_figure
from tee4ehr.figures.rasters import MOST_LABS
from tee4ehr.figures.similar import course_figure, incidence_figure, traits_figure
from tee4ehr.ui.common.parts import choose_part
from tee4ehr.ui.common.results import training_note
from tee4ehr.ui.common.sharing import csv_button, keep, keep_several, toolbar
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.neighbor_tables import alike_in, figures, listed, note_shown
from tee4ehr.ui.similar_patients.patient_picker import open_stay
from tee4ehr.ui.similar_patients.wording import SIMILARITY, facts_line, how_it_ended, text_table

NO_NEIGHBORS = "This shows once there are neighbors."
COURSE, NOBODY = "Their course", "none"


def their_course(question: Question, found: Answer) -> None:
    cohort, words, course = question.results.cohort, question.words, trajectories(found)
    if course.reason:
        st.markdown(
            f"No values to draw, so here are the {words.panel}s of this {words.patient} and the nearest."
        )
        _rasters(question, found)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"This {words.patient}'s values, beside those of the similar {words.stay}s.", width="stretch"
        )
        neighbor = _choose_neighbor(found)
        with st.popover("Other values", type="tertiary"):
            titles = {each.name: each.title for each in cohort.settings.variables}
            offered = {*course.choices, *keep_several("charts", titles)}
            chosen = st.multiselect(
                "Draw these",
                sorted(offered, key=titles.__getitem__),
                format_func=titles.__getitem__,
                key="charts",
                placeholder="Those that matter most",
                width=320,
            )
    if chosen:
        course = trajectories(found, chosen)
    other = None if neighbor is None else Patient.at(cohort, int(found.found["row"].iloc[neighbor]))
    if other is not None:
        facts = facts_line(f"Neighbor {other.id}", static_facts(other))
        st.markdown(f"{facts} · {how_it_ended(other)} Their latest values are below.")
    st.plotly_chart(course_figure(course, question.future, neighbor), key="course", config=toolbar("course"))
    if other is not None:
        _beside(question, other)
    csv_button(course.table, "course")


def what_happened(question: Question, found: Answer) -> None:
    note_shown(found)
    curves, stay = incidence(found), question.words.stay
    if curves.reason:
        st.caption(literal(curves.reason))
    else:
        st.markdown(f"The following days for the similar {stay}s, beside everyone who was there then.")
        st.plotly_chart(incidence_figure(curves), key="incidence", config=toolbar("what-happened"))
        if curves.notes:
            first, *rest = map(literal, curves.notes)
            if rest:
                caveat(first, " ".join(rest))
            else:
                st.caption(first)
    text_table(listed(found), "neighbors", figures(found))
    with st.container(horizontal=True, vertical_alignment="center"):
        _choose_neighbor(found)
        note = training_note(question.results, f"a similar risk is part of what makes {stay}s similar")
        caveat("Nearest first.", f"They are alike in {alike_in(found)}. {note}")


def why_these(question: Question, found: Answer) -> None:
    words = question.words
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Where this {words.patient} and the similar {words.stay}s agree, and differ.", width="stretch"
        )
        view = choose_part("view", {"traits": "Traits", "orders": f"{words.lab.capitalize()}s over time"})
    if view == "orders":
        _rasters(question, found)
        return
    note_shown(found)
    compared = compare_traits(found)
    st.plotly_chart(traits_figure(compared), key="traits", config=toolbar("why-these"))
    with st.container(horizontal=True, vertical_alignment="center"):
        caveat(
            "This compares the records, and doesn't decompose the model's distance.",
            f"They are alike in {alike_in(found)}.",
        )
        csv_button(compared.table, "why-these")


def draw_rasters(question: Question, found: Answer, start: int, key: str) -> None:
    (figure, drawn), words = neighbors_figure(found, start, question.future), question.words
    st.plotly_chart(figure, key=key, config=toolbar("similar-stays"))
    ordered = np.count_nonzero(sum(raster.marks.sum(axis=0) for raster in drawn))
    if ordered > MOST_LABS:
        st.caption(f"The {MOST_LABS} commonest of these {words.stay}s' {ordered} {words.lab}s are shown.")


def _rasters(question: Question, found: Answer) -> None:
    note_shown(found)
    neighbors = len(found.found)
    starts = list(range(0, neighbors, SIDE_BY_SIDE))
    draw_rasters(question, found, keep("from", starts, 0, str), "rasters")
    if len(starts) > 1:
        st.segmented_control(
            "Neighbors shown",
            starts,
            format_func=lambda start: f"{start + 1}–{min(start + SIDE_BY_SIDE, neighbors)}",
            key="from",
            required=True,
        )
    caveat("The paper's Figure 3.", SIMILARITY.format(question.words))


def _choose_neighbor(found: Answer) -> int | None:
    """Their place in the table. The choice is of a stay, so that a new search puts nobody else in its place."""
    note_shown(found)
    keys = [stay_key(found.pool.cohort, row) for row in found.found["row"]]
    labels = {NOBODY: "Open a neighbor"} | {
        key: f"{rank}. {name}"
        for rank, (key, name) in enumerate(zip(keys, found.found["patient_id"], strict=True), 1)
    }
    chosen = keep("neighbor", labels, NOBODY, str)
    st.selectbox(
        "Open a neighbor beside the patient",
        list(labels),
        format_func=labels.__getitem__,
        key="neighbor",
        label_visibility="collapsed",
        width=190,
        on_change=lambda: st.session_state.update(tab=COURSE),
    )
    return None if chosen == NOBODY else keys.index(chosen)


def _beside(question: Question, other: Patient) -> None:
    model, own = question.results.model, f"This {question.words.patient}"
    st.button("Find those like this neighbor", on_click=open_stay, args=(other.cohort, other.row))
    ours, theirs = (readings(model, each, question.hour) for each in (question.patient, other))
    both = ours.merge(theirs, "outer", ["vital", "name", "unit"]).sort_values(
        "vital", ascending=False, kind="stable"
    )
    table = pd.DataFrame(
        {
            "Latest value": both["name"],
            own: both["latest_x"],
            "Neighbor": both["latest_y"],
            "Unit": both["unit"],
        }
    )
    shown = table.assign(
        **{name: table[name].map(amount, na_action="ignore").fillna("–") for name in (own, "Neighbor")}
    )
    text_table(shown, "side-by-side", table)
