"""The pieces of the Patient map page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import streamlit as st

from drift.text import count
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD, METHODS
from tee4ehr.analysis.grouping.areas import named_areas
from tee4ehr.analysis.grouping.clusters import suggested_clusters
from tee4ehr.analysis.grouping.subgroups import REST, Subgroup
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, likeness, words_for
from tee4ehr.api.requests import PrepareRequest
from tee4ehr.figures.colouring import (
    Colouring,
    by_choice,
    by_patient_column,
    by_subgroup,
    by_value,
    colour_choices,
    column_titles,
)
from tee4ehr.figures.patient_map import patient_map
from tee4ehr.ui.common.jobs import job_button
from tee4ehr.ui.common.results import dots, training_note
from tee4ehr.ui.common.selections import SIDES, Selections
from tee4ehr.ui.common.sharing import ZOOM, opaque, toolbar
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.subgroups import opening_pair
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import caveat
from tee4ehr.ui.patient_map import selection
from tee4ehr.ui.patient_map.selection import Selected, map_key
from tee4ehr.ui.patient_map.values import stay_means
from tee4ehr.workspace import content_key

CHART, DRAWN, LOOPED = "map-chart", "map-drawn", "map-looped"
TOOLBAR = toolbar("patient-map", "lasso2d", "select2d", *ZOOM) | {"displayModeBar": True}
LABELS = {"areas": "Areas", "clusters": "Clusters", "none": "None"}
LABELS_HINT = (
    "**Areas** are the crowded parts of this map, named after the order or trait that most sets each apart. "
    "**Clusters** are found in the orders and values themselves, are checked by resampling, and take some seconds. "
    "Your subgroups are always labelled."
)


def introduction(results: Prepared) -> None:
    stay, window = words_for(results.cohort).stay, results.model.horizon(results.cohort)
    line = f"Each dot is a {stay}. Close ones are alike in {likeness(results.model, results.cohort)}."
    line += " The model was trained on the outcome." * results.model.card.supervised
    more = training_note(results, "the map separates outcomes partly because it was taught to")
    if short := len(results.cohort) - len(results.embeddings.rows):
        line += f" {short:,} left out."
        more += f" Left out: {count(short, stay)} that ended or had the outcome within {window:g} hours."
    caveat(line, f"Long distances mean nothing. {more}")


def choose_method(picked: Selections) -> str:
    return picked.choose("Layout", "method", METHODS, FIRST_METHOD, spell=str)


def choose_labels(picked: Selections) -> str:
    return picked.choose("Labels", "labels", LABELS, "areas", LABELS_HINT, spell=str)


def clusters(results: Prepared, labelled: str, method: str) -> list[Subgroup] | None:
    """What is labelled besides the subgroups. None while it is being found, behind a progress bar."""
    if labelled != "clusters":
        return areas(results, method) if labelled == "areas" else []
    with Page.plain_errors():
        found = with_progress(
            "clusters",
            content_key("clusters", results.embeddings.key),
            "Finding the clusters",
            lambda progress: suggested_clusters(results, progress=progress),
        )
        return None if found is None else [each.group for each in found.clusters]
    return []


def areas(results: Prepared, method: str) -> list[Subgroup]:
    return _areas(results, method, results.embeddings.key)


def choose_colouring(results: Prepared, picked: Selections, groups: dict[str, Subgroup]) -> Colouring:
    rows, titles = results.embeddings.rows, column_titles(results)
    options = colour_choices(results) | {"subgroups": "Your subgroups", "pair": "The two subgroups compared"}
    columns = {f"column:{name}": name for name in titles}
    options |= {key: titles[name] for key, name in columns.items()}
    variables = results.cohort.settings.variables if words_for(results.cohort) == CLINICAL else ()
    measured = {f"value:{each.name}": number for number, each in enumerate(variables)}
    options |= dict(
        sorted(
            ((key, f"Mean {variables[n].title}") for key, n in measured.items()),
            key=lambda pair: pair[1].casefold(),
        )
    )

    default = next(key for key in ("outcome", "risk", "column:end_hour") if key in options)
    groups = {key: replace(group, name=group.title) for key, group in groups.items()}
    match picked.choose("Colour by", "colour", options, default, spell=_spelled):
        case "outcome" | "risk" as name:
            return by_choice(results, name)
        case "subgroups":
            return by_subgroup(rows, list(groups.values())[2:])
        case "pair":
            keys = zip(SIDES, opening_pair(groups), ([], [REST]), strict=True)
            pair = [
                picked.hold(side, [*groups, *more], usual, str, pinned=True) for side, usual, more in keys
            ]
            return by_subgroup(rows, [groups[key] for key in dict.fromkeys(pair) if key != REST])
        case key if key in measured:
            return by_value(results, stay_means(results), measured[key])
        case key:
            return by_patient_column(results, columns[key])


def offer_umap(page: Page, results: Prepared) -> None:
    st.info(
        "The UMAP map isn't drawn yet. That is done once, in the background. "
        "The first one on a computer takes a few minutes."
    )
    request = PrepareRequest(model=results.model.name, cohort=results.cohort.name, umap=True)
    job_button(page, "Draw the UMAP map", request, key="umap")


def draw_map(
    results: Prepared,
    picked: Selections,
    groups: dict[str, Subgroup],
    method: str,
    colouring: Colouring,
    found: Sequence[Subgroup],
    selected: Selected | None,
) -> None:
    this_map, drawn, own = map_key(results, method), dots(results, method), list(groups.values())[2:]
    view = this_map, colouring.title, [(each.key, each.name) for each in (*own, *found)]
    marked, version = _marked(selected, view)
    found = [each for each in found if not any(np.array_equal(each.rows, other.rows) for other in own)]
    own = [
        each if each.outline and each.outline.map == this_map else replace(each, outline=None) for each in own
    ]
    if marked is not None and marked.outline and marked.outline.map == this_map and not marked.key:
        own.append(marked)
    st.plotly_chart(
        patient_map(drawn, colouring, own, found, marked).update_layout(meta=version),
        key=CHART,
        on_select=lambda: _lassoed(picked, this_map),
        selection_mode=("lasso", "box"),
        config=TOOLBAR,
    )
    if colouring.note:
        st.caption(colouring.note)
    if drawn.sample_note:
        caveat(drawn.sample_note, "A loop still takes everyone inside it, and the counts are of all.")


def _spelled(option: str) -> str:
    return opaque(option) if ":" in option else option


@st.cache_resource(max_entries=8, show_spinner=False)
def _areas(_results: Prepared, method: str, key: str) -> list[Subgroup]:
    return named_areas(_results, method)


def _marked(selected: Selected | None, view: object) -> tuple[Subgroup | None, int]:
    """The selection that the figure must show, and a number that changes whenever the chart must be redrawn.

    The chart shows its own loop until it is redrawn, and then forgets it. To mark that loop at once would itself
    redraw the chart, and undo the user's zoom.
    """
    state, spelled = st.session_state, selected.spelled if selected else selection.NOTHING
    last_view, marked, version = state.get(DRAWN, (None, selection.NOTHING, 0))
    shown = state.get(LOOPED, marked) if marked == selection.NOTHING else marked
    if view != last_view or CHART not in state or spelled != shown:
        marked, version = spelled, version + 1
        state.pop(LOOPED, None)
    state[DRAWN] = view, marked, version
    return selected.group if selected and marked != selection.NOTHING else None, version


def _lassoed(picked: Selections, this_map: str) -> None:
    st.session_state[LOOPED] = selection.looped(st.session_state[CHART]["selection"], this_map)
    picked.set(selection.KEY, st.session_state[LOOPED])
