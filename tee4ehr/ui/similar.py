"""The pieces of the Similar patients page."""

import numpy as np
import pandas as pd
import streamlit as st

from drift.errors import InputError
from tee4ehr.analysis.lookup import find_stay, opening_stay
from tee4ehr.analysis.maps import FIRST_METHOD
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.rasters import rasters
from tee4ehr.analysis.subgroups import Outcomes
from tee4ehr.analysis.words import CLINICAL, likeness, words_for
from tee4ehr.figures.labels import capitalised
from tee4ehr.figures.patient_map import locator
from tee4ehr.figures.rasters import MOST_LABS, raster_figure
from tee4ehr.ui.results import ROLES, dots, training_note
from tee4ehr.ui.selections import Selections
from tee4ehr.ui.text import literal

SEARCH, REFUSAL, CHART = "patient-search", "patient-refusal", "locator"
SIDE_BY_SIDE = 5
ROLE_SENTENCES = {
    "train": ":orange[**The model was trained on this {stay}**]{outcome}.",
    "val": "Not trained on, but used to tune the model.",
    "test": "Held out: the model never saw this {stay}.",
    "": "The model never saw this {stay}.",
}
SIMILARITY = (
    "Pattern similarity is the cosine between two {0.stay}s' counts of each {0.lab}: "
    "1 for the same mix, 0 for none in common."
)


def choose_stay(results: Prepared, picked: Selections) -> int:
    """A link can make the choice by row, which keeps the id out of the address: `?stay=ROW`."""
    linked = st.query_params.pop("stay", "")
    if linked.isdecimal() and len(linked) < 12:
        picked.stay = int(linked)
    if picked.stay is None or picked.stay not in results.embeddings.rows:
        picked.stay = opening_stay(results)

    refusal = st.session_state.pop(REFUSAL, None)
    if refusal is None:
        st.session_state[SEARCH] = results.cohort.patients["patient_id"].iloc[picked.stay]
    st.text_input(
        f"{words_for(results.cohort).patient.capitalize()} id",
        key=SEARCH,
        icon=":material/search:",
        on_change=_search,
        args=(results, picked),
    )
    if refusal:
        st.error(literal(refusal))
    return picked.stay


def describe_stay(results: Prepared, row: int) -> None:
    cohort, embeddings = results.cohort, results.embeddings
    risk = embeddings.risk[np.searchsorted(embeddings.rows, row)]
    lines = []
    if _has_outcomes(results):
        lines.append(
            f"{literal(capitalised(cohort.settings.outcome_label))}: **{_answer(cohort.outcomes[row])}**"
        )
    if results.model.card.has_risk:
        lines.append(f"Predicted risk: **{risk:.0%}**")
    told = results.model.card.has_risk and np.isfinite(cohort.outcomes[row])
    role = ROLE_SENTENCES[results.roles[row]].format(
        stay=words_for(cohort).stay, outcome=", so it has seen this outcome" if told else ""
    )
    st.markdown("  \n".join([*lines, role]))


def what_happened(results: Prepared, found: pd.DataFrame) -> None:
    label = results.cohort.settings.outcome_label
    near = Outcomes.among(results.cohort, found["row"].to_numpy())
    everyone = Outcomes.among(results.cohort, results.embeddings.rows)
    with st.container(border=True, gap="xxsmall"):
        st.markdown(f"Among the {len(found)} most similar {words_for(results.cohort).stay}s")
        if _has_outcomes(results):
            st.subheader(literal(near.sentence(label)), anchor=False)
            st.caption(
                f"A rough guide, from so few. In the whole cohort: {literal(everyone.sentence(label))}."
            )
        else:
            st.subheader(
                f"Pattern similarity {_similarity(found['pattern_similarity'].mean())}", anchor=False
            )
            st.caption("On average; 1 is the same mix. This cohort records no outcome.")


def draw_locator(results: Prepared, picked: Selections, row: int, found: pd.DataFrame) -> None:
    figure = locator(dots(results, picked.choices.get("method", FIRST_METHOD)), row, found["row"].tolist())
    st.plotly_chart(
        figure,
        key=CHART,
        on_select=lambda: _clicked(picked),
        selection_mode="points",
        config={"displayModeBar": False, "scrollZoom": True},
    )


def draw_rasters(results: Prepared, row: int, found: pd.DataFrame) -> None:
    cohort, words = results.cohort, words_for(results.cohort)
    starts = range(0, len(found), SIDE_BY_SIDE)
    with st.container(horizontal=True, vertical_alignment="center"):
        what = "was ordered" if words == CLINICAL else "happened"
        st.markdown(f"**What {what}, and when**", help=SIMILARITY.format(words), width="stretch")
        start = st.segmented_control(
            "Neighbors shown",
            starts,
            default=0,
            required=True,
            format_func=lambda start: f"Neighbors {start + 1}–{min(start + SIDE_BY_SIDE, len(found))}",
            label_visibility="collapsed",
        )
    shown = found.reset_index(drop=True).iloc[start or 0 :].head(SIDE_BY_SIDE)
    headings = [_heading(results, row, "", f"This {words.patient}")] + [
        _heading(results, other, f"{rank + 1}. ", f"Pattern similarity {_similarity(similarity)}")
        for rank, other, similarity in zip(
            shown.index, shown["row"], shown["pattern_similarity"], strict=True
        )
    ]
    drawn = rasters(Patient.at(cohort, row), cohort, shown["row"].tolist(), cohort.settings.window)
    hours = max(cohort.readout_hours()[[row, *shown["row"]]].max(), 1.0)
    st.plotly_chart(
        raster_figure(drawn, headings, cohort.settings.events, hours, words),
        key="rasters",
        config={"displaylogo": False, "modeBarButtons": [["toImage"]]},
    )
    ordered = np.count_nonzero(sum(raster.marks.sum(axis=0) for raster in drawn))
    if ordered > MOST_LABS:
        st.caption(f"The {MOST_LABS} commonest of these {words.stay}s' {ordered} {words.lab}s are shown.")


def list_neighbors(results: Prepared, found: pd.DataFrame) -> None:
    cohort, words = results.cohort, words_for(results.cohort)
    table = pd.DataFrame({"No.": range(1, len(found) + 1)})
    table[words.patient.capitalize()] = [literal(each) for each in found["patient_id"]]
    if _has_outcomes(results):
        outcome = literal(capitalised(cohort.settings.outcome_label))
        table[outcome] = [_answer(each) for each in cohort.outcomes[found["row"]]]
    if results.model.card.has_risk:
        table["Predicted risk"] = [f"{each:.0%}" for each in found["risk"]]
    table["Pattern similarity"] = [_similarity(each) for each in found["pattern_similarity"]]
    table["Distance"] = [f"{each:.2f}" for each in found["distance"]]
    table["For the model"] = [ROLES[each] for each in results.roles[found["row"]]]
    st.subheader(f"The most similar {words.stay}s", anchor=False)
    st.table(table, hide_index=True, border="horizontal")
    note = training_note(results, f"a similar risk is part of what makes {words.stay}s similar")
    st.caption(f"Nearest first, by {likeness(results.model, cohort)}. {SIMILARITY.format(words)} {note}")


def _heading(results: Prepared, row: int, rank: str, similarity: str) -> list[str]:
    cohort = results.cohort
    label = capitalised(cohort.settings.outcome_label)
    outcome = f"{label if len(label) <= 19 else 'Outcome'}: {_answer(cohort.outcomes[row])}"
    facts = [outcome, similarity] if _has_outcomes(results) else [similarity]
    return [rank + cohort.patients["patient_id"].iloc[row], *facts, ROLES[results.roles[row]]]


def _has_outcomes(results: Prepared) -> bool:
    return results.cohort.manifest.outcome_rate is not None


def _answer(outcome: float) -> str:
    return "unknown" if np.isnan(outcome) else "yes" if outcome else "no"


def _similarity(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:.2f}"


def _search(results: Prepared, picked: Selections) -> None:
    if st.session_state[SEARCH].strip():
        try:
            picked.stay = find_stay(results, st.session_state[SEARCH])
        except InputError as error:
            st.session_state[REFUSAL] = str(error)


def _clicked(picked: Selections) -> None:
    if points := st.session_state[CHART]["selection"]["points"]:
        picked.stay = int(points[-1]["customdata"])
