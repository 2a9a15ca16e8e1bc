"""The pieces of the Patient map page."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from drift.errors import InputError
from tee4ehr.analysis.maps import FIRST_METHOD, METHODS
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.subgroups import LONGEST_NAME, Outline, Subgroup, checked_name, middle_stay
from tee4ehr.analysis.words import CLINICAL, likeness, words_for
from tee4ehr.figures.colouring import Colouring, by_column, by_outcome, by_risk, by_subgroup
from tee4ehr.figures.patient_map import patient_map
from tee4ehr.ui.jobs import job_button
from tee4ehr.ui.results import describe, dots, training_note
from tee4ehr.ui.selections import Selections
from tee4ehr.ui.shell import Page, link
from tee4ehr.ui.text import count, literal

CHART, NAME, REFUSAL, DRAWN = "map-chart", "subgroup-name", "subgroup-refusal", "map-drawn"
NOT_COLOURS = ("patient_id", "person_id", "outcome")
TOOLBAR = {"displayModeBar": True, "displaylogo": False, "modeBarButtonsToRemove": ["autoScale2d"]}


def introduction(results: Prepared) -> None:
    note = training_note(results, "the map separates outcomes partly because it was taught to")
    if short := len(results.cohort) - len(results.embeddings.rows):
        window = results.cohort.settings.window
        note += f" Not shown: {count(short, 'stay')} that ended or had the outcome within {window:g} hours."
    stay = words_for(results.cohort).stay
    st.caption(
        f"Each dot is one {stay}. Those close together are alike in {likeness(results.model, results.cohort)}; "
        f"long distances mean nothing. {note}"
    )


def choose_method(picked: Selections) -> str:
    return picked.choose("Layout", "method", METHODS, FIRST_METHOD, "Two ways to flatten the same embedding.")


def choose_colouring(results: Prepared, picked: Selections) -> Colouring:
    """A link can make the choice: `?colour=COLUMN`."""
    cohort, rows = results.cohort, results.embeddings.rows
    options = {"outcome": "Outcome", "risk": "Predicted risk", "subgroups": "Your subgroups"}
    if not results.model.card.has_risk:
        del options["risk"]
    if cohort.manifest.outcome_rate is None:
        del options["outcome"]
    columns = {f"column:{name}": name for name in cohort.patients if name not in NOT_COLOURS}
    options |= {key: cohort.settings.column_title(name) for key, name in columns.items()}
    if options.get("column:end_hour") == "end_hour":
        options["column:end_hour"] = f"Length of record ({words_for(cohort).time_unit})"
    if linked := st.query_params.pop("colour", None):
        picked.choices["colour"] = linked if linked in options else f"column:{linked}"

    default = next(key for key in ("outcome", "risk", "column:end_hour") if key in options)
    match picked.choose("Colour by", "colour", options, default):
        case "outcome":
            return by_outcome(cohort.outcomes[rows], cohort.settings.outcome_label)
        case "risk":
            return by_risk(results.embeddings.risk)
        case "subgroups":
            return by_subgroup(rows, list(picked.subgroups.values()))
        case key:
            return by_column(cohort.patients[columns[key]].iloc[rows], options[key])


def offer_umap(page: Page, results: Prepared) -> None:
    st.info(
        "The UMAP map isn't drawn yet. That is done once, in the background. "
        "The first one on a computer takes a few minutes."
    )
    job_button(
        page, "Draw the UMAP map", ["prepare", results.model.name, results.cohort.name, "--umap"], key="umap"
    )


def draw_map(results: Prepared, picked: Selections, method: str, colouring: Colouring) -> None:
    this_map = f"{results.embeddings.key}/{method}"
    groups = [*picked.subgroups.values(), *_unnamed(picked, (this_map, colouring.title, *picked.subgroups))]
    outlined = [group for group in groups if group.outline and group.outline.map == this_map]
    st.plotly_chart(
        patient_map(dots(results, method), colouring, outlined),
        key=CHART,
        on_select=lambda: _lassoed(picked, this_map),
        selection_mode=("lasso", "box"),
        config=TOOLBAR,
    )


def name_selection(results: Prepared, picked: Selections) -> None:
    if picked.lassoed is None:
        another = "another" if picked.subgroups else "a"
        st.info(f"Drag a loop round some dots to make {another} subgroup.", icon=":material/lasso_select:")
        return
    with st.form("selection", clear_on_submit=True):
        st.markdown(f"Selected: {describe(results, picked.lassoed)}")
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_input(
                "Name this subgroup", key=NAME, placeholder=_free_name(picked), max_chars=LONGEST_NAME
            )
            st.form_submit_button("Keep", type="primary", on_click=_keep, args=(picked,))
        if refusal := st.session_state.pop(REFUSAL, None):
            st.error(literal(refusal))
    middle = middle_stay(picked.lassoed, results.embeddings)
    link("Similar patients", "Open a typical one of these", {"stay": str(middle)})


def list_subgroups(results: Prepared, picked: Selections) -> None:
    if picked.subgroups:
        link(
            "Attention",
            "Compare lab ordering" if words_for(results.cohort) == CLINICAL else "Compare their events",
        )
    for name, group in reversed(picked.subgroups.items()):
        with st.container(border=True, horizontal=True, wrap=False, gap="xxsmall"):
            st.markdown(f"**{literal(name)}**  \n{describe(results, group)}", width="stretch")
            st.button(
                ":material/delete:",
                key=f"delete-{name}",
                help="Delete this subgroup",
                type="tertiary",
                on_click=picked.forget,
                args=(name,),
            )


def _unnamed(picked: Selections, view: tuple[str, ...]) -> list[Subgroup]:
    """The selection to outline. The chart shows its own lasso until it is redrawn, and then forgets it.

    To outline a selection at once would itself redraw the chart, and undo the user's zoom.
    """
    last_view, drawn = st.session_state.get(DRAWN, (None, None))
    if view != last_view or CHART not in st.session_state or drawn is not None:
        drawn = picked.lassoed
    st.session_state[DRAWN] = view, drawn
    return [] if drawn is None else [drawn]


def _lassoed(picked: Selections, this_map: str) -> None:
    selection = st.session_state[CHART]["selection"]
    rows = np.unique([point["customdata"] for point in selection["points"]]).astype(np.int64)
    picked.lassoed = Subgroup("Selected", rows, _outline(selection, this_map)) if len(rows) else None


def _outline(selection: dict[str, Any], this_map: str) -> Outline | None:
    """None for a selection of several shapes, which one outline would misrepresent."""
    match selection["lasso"], selection["box"]:
        case [lasso], []:
            return Outline(this_map, tuple(lasso["x"]), tuple(lasso["y"]))
        case [], [{"x": [left, right], "y": [low, high]}]:
            return Outline(this_map, (left, right, right, left), (low, low, high, high))
    return None


def _free_name(picked: Selections) -> str:
    taken = {name.casefold() for name in picked.subgroups}
    return next(f"Group {n}" for n in range(1, len(taken) + 2) if f"group {n}" not in taken)


def _keep(picked: Selections) -> None:
    if picked.lassoed is None:
        return
    try:
        name = checked_name(st.session_state[NAME].strip() or _free_name(picked), picked.subgroups)
    except InputError as error:
        st.session_state[REFUSAL] = str(error)
    else:
        picked.keep(replace(picked.lassoed, name=name))
