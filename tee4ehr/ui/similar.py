"""The pieces of the Similar patients page."""

import numpy as np
import pandas as pd
import streamlit as st

from drift.errors import InputError
from tee4ehr.analysis.lookup import find_stay, opening_stay
from tee4ehr.analysis.maps import FIRST_METHOD
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.rasters import rasters
from tee4ehr.analysis.subgroups import Outcomes
from tee4ehr.figures.labels import capitalised
from tee4ehr.figures.patient_map import locator
from tee4ehr.figures.rasters import MOST_LABS, raster_figure
from tee4ehr.ui.results import dots, training_note
from tee4ehr.ui.selections import Selections
from tee4ehr.ui.text import literal

SEARCH, REFUSAL, CHART = "patient-search", "patient-refusal", "locator"
SIDE_BY_SIDE = 5
ROLES = {"train": "Trained on", "val": "Used to tune", "test": "Held out", "": "Never seen"}
ROLE_SENTENCES = {
    "train": ":orange[**The model was trained on this stay**], so it has seen this outcome.",
    "val": "Not trained on, but used to tune the model.",
    "test": "Held out: the model never saw this stay.",
    "": "The model never saw this stay.",
}
SIMILARITY = (
    "Pattern similarity is the cosine between two stays' counts of each lab: "
    "1 for the same mix of labs, 0 for none in common."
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
        "Patient id", key=SEARCH, icon=":material/search:", on_change=_search, args=(results, picked)
    )
    if refusal:
        st.error(literal(refusal))
    return picked.stay


def describe_stay(results: Prepared, row: int) -> None:
    cohort, embeddings = results.cohort, results.embeddings
    risk = embeddings.risk[np.searchsorted(embeddings.rows, row)]
    lines = [f"{literal(capitalised(cohort.settings.outcome_label))}: **{_answer(cohort.outcomes[row])}**"]
    if results.model.card.has_risk:
        lines.append(f"Predicted risk: **{risk:.0%}**")
    st.markdown("  \n".join([*lines, ROLE_SENTENCES[results.roles[row]]]))


def what_happened(results: Prepared, found: pd.DataFrame) -> None:
    label = results.cohort.settings.outcome_label
    near = Outcomes.among(results.cohort, found["row"].to_numpy())
    everyone = Outcomes.among(results.cohort, results.embeddings.rows)
    with st.container(border=True, gap="xxsmall"):
        st.markdown(f"Among the {len(found)} most similar stays")
        st.subheader(literal(near.sentence(label)), anchor=False)
        st.caption(f"A rough guide, from so few. In the whole cohort: {literal(everyone.sentence(label))}.")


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
    cohort = results.cohort
    starts = range(0, len(found), SIDE_BY_SIDE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**What was ordered, and when**", help=SIMILARITY, width="stretch")
        start = st.segmented_control(
            "Neighbors shown",
            starts,
            default=0,
            required=True,
            format_func=lambda start: f"Neighbors {start + 1}–{min(start + SIDE_BY_SIDE, len(found))}",
            label_visibility="collapsed",
        )
    shown = found.reset_index(drop=True).iloc[start or 0 :].head(SIDE_BY_SIDE)
    headings = [_heading(results, row, "", "This patient")] + [
        _heading(results, other, f"{rank + 1}. ", f"Pattern similarity {_similarity(similarity)}")
        for rank, other, similarity in zip(
            shown.index, shown["row"], shown["pattern_similarity"], strict=True
        )
    ]
    drawn = rasters(cohort, row, shown["row"].tolist())
    hours = max(cohort.readout_hours()[[row, *shown["row"]]].max(), 1.0)
    st.plotly_chart(
        raster_figure(drawn, headings, cohort.settings.events, hours),
        key="rasters",
        config={"displaylogo": False, "modeBarButtons": [["toImage"]]},
    )
    ordered = np.count_nonzero(sum(raster.marks.sum(axis=0) for raster in drawn))
    if ordered > MOST_LABS:
        st.caption(f"The {MOST_LABS} commonest of these stays' {ordered} labs are shown.")


def list_neighbors(results: Prepared, found: pd.DataFrame) -> None:
    settings = results.cohort.settings
    table = {
        "No.": range(1, len(found) + 1),
        "Patient": [literal(each) for each in found["patient_id"]],
        literal(capitalised(settings.outcome_label)): [
            _answer(each) for each in results.cohort.outcomes[found["row"]]
        ],
        "Predicted risk": [f"{each:.0%}" for each in found["risk"]] if results.model.card.has_risk else "–",
        "Pattern similarity": [_similarity(each) for each in found["pattern_similarity"]],
        "Distance": [f"{each:.2f}" for each in found["distance"]],
        "For the model": [ROLES[each] for each in results.roles[found["row"]]],
    }
    st.subheader("The most similar stays", anchor=False)
    st.table(pd.DataFrame(table), hide_index=True, border="horizontal")
    note = training_note(results, "a similar risk is part of what makes stays similar")
    st.caption(f"Nearest first, by lab ordering and measurements together. {SIMILARITY} {note}")


def _heading(results: Prepared, row: int, rank: str, last_line: str) -> list[str]:
    cohort = results.cohort
    label = capitalised(cohort.settings.outcome_label)
    outcome = f"{label if len(label) <= 19 else 'Outcome'}: {_answer(cohort.outcomes[row])}"
    return [rank + cohort.patients["patient_id"].iloc[row], outcome, last_line, ROLES[results.roles[row]]]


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
