"""What is selected on the map, by a loop or from a list, and its profile beside the map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from drift.errors import InputError
from drift.text import count
from tee4ehr.analysis.grouping import loops
from tee4ehr.analysis.grouping.profile import Line, profile
from tee4ehr.analysis.grouping.subgroups import (
    DOUBTS,
    LONGEST_NAME,
    Outline,
    Subgroup,
    fitting_name,
    free_name,
    middle_stay,
)
from tee4ehr.analysis.lookup import stay_key
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.subgroup_store import Subgroups
from tee4ehr.analysis.words import words_for
from tee4ehr.figures.colouring import SUBGROUPS, Colouring
from tee4ehr.figures.profile import profile_figure
from tee4ehr.ui.common.access import guarded
from tee4ehr.ui.common.results import describe
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.sharing import kept, opaque
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.subgroups import subgroups
from tee4ehr.ui.common.text import as_field, literal
from tee4ehr.ui.patient_map.values import common_values

KEY, NOTHING = "selection", "none"
NAME, REFUSAL = "subgroup-name", "subgroup-refusal"
LOOP = "Your loop"


@dataclass(frozen=True)
class Selected:
    spelled: str
    """As in the address."""
    group: Subgroup


def map_key(results: Prepared, method: str) -> str:
    return f"{results.embeddings.key}/{method}"


def choose(
    results: Prepared,
    picked: Selections,
    groups: dict[str, Subgroup],
    clusters: Sequence[Subgroup] | None,
    colouring: Colouring,
) -> Selected | None:
    """All that has a label or a colour is listed, so a keyboard needs no loop. It waits for the `clusters`."""
    if clusters is None:
        return None
    listed = (*clusters, *_levels(results, colouring))
    offered = {opaque((each.origin, each.name), results.cohort.fingerprint): each for each in listed}
    offered |= groups
    drawn = {
        text: group
        for text in {picked.choices.get(KEY), kept(KEY)}
        if text and (group := _inside(results, text)) is not None
    }
    chosen = picked.hold(KEY, [NOTHING, *drawn, *offered], NOTHING, str)
    offered = {text: group for text, group in drawn.items() if text == chosen} | offered
    st.selectbox(
        "Select",
        [NOTHING, *offered],
        format_func=lambda key: offered[key].title if key in offered else "Nobody",
        key=KEY,
        on_change=picked.changed,
        args=(KEY,),
    )
    return None if chosen == NOTHING else Selected(chosen, offered[chosen].within(results.embeddings.rows))


def looped(chart: dict[str, Any], this_map: str) -> str:
    """A chart's selection, as in the address."""
    shapes = [Outline(this_map, tuple(lasso["x"]), tuple(lasso["y"])) for lasso in chart["lasso"]]
    boxes = [(box["x"], box["y"]) for box in chart["box"]]
    shapes += [Outline(this_map, (x1, x2, x2, x1), (y1, y1, y2, y2)) for (x1, x2), (y1, y2) in boxes]
    return f"{opaque(this_map)}.{loops.spelled(shapes)}" if shapes and chart["points"] else NOTHING


def show(page: Page, results: Prepared, picked: Selections, selected: Selected | None) -> None:
    if selected is None:
        st.caption(":material/lasso_select: Or drag a loop round some dots.")
        return
    group, store = selected.group, subgroups(page)
    with st.container(gap="xxsmall"):
        st.markdown(describe(results, group), help=DOUBTS.get(group.verdict))
        if sections := _profile(results, group, results.embeddings.key, group.rows.tobytes()):
            others = len(results.embeddings.rows) - len(group)
            st.caption(
                f"**These** vs {count(others, 'other')}",
                help="Values are means over the stays, in the hours that the model reads, with the top and bottom "
                "1% drawn in. Values and orders are those that differ most. This describes, and is no test.",
                width="content",
            )
            st.plotly_chart(profile_figure(sections), key="profile", config={"displayModeBar": False})
    if not group.key:
        usual = _usual_name(store, group)
        with st.form("keeping", clear_on_submit=True, border=False):
            with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
                st.text_input("Name this subgroup", key=NAME, placeholder=usual, max_chars=LONGEST_NAME)
                st.form_submit_button("Keep", type="primary", on_click=_keep, args=(store, picked, group))
            if refusal := st.session_state.pop(REFUSAL, None):
                st.error(literal(refusal))
    if len(group):
        middle = stay_key(results.cohort, middle_stay(group, results.embeddings))
        link("Similar patients", f"Open a typical {words_for(results.cohort).stay}", {"stay": middle})


def _levels(results: Prepared, colouring: Colouring) -> list[Subgroup]:
    levels = [] if colouring.title == SUBGROUPS else colouring.levels
    return [
        Subgroup(name, results.embeddings.rows[level.members], origin=name, descriptive=colouring.by_orders)
        for level in levels
        if level.members.any() and (name := f"{colouring.title}: {level.name}")
    ]


def _inside(results: Prepared, text: str) -> Subgroup | None:
    """Everyone inside the loops, whether drawn or not. None, unless they are of one of these maps."""
    tag, _, rest = text.partition(".")
    for method, places in results.maps.items():
        this_map = map_key(results, method)
        if tag == opaque(this_map) and (shapes := loops.read(rest, this_map)):
            rows = results.embeddings.rows[np.any([shape.holds(places) for shape in shapes], axis=0)]
            outline = shapes[0] if len(shapes) == 1 else None  # one outline would misrepresent several shapes
            return Subgroup(LOOP, rows, outline, "Drawn on the map", descriptive=True) if len(rows) else None
    return None


@st.cache_resource(max_entries=32, show_spinner=False)
def _profile(_results: Prepared, _group: Subgroup, *identity: object) -> dict[str, list[Line]]:
    return profile(_results, common_values(_results), _group)


def _usual_name(store: Subgroups, group: Subgroup) -> str:
    names = [other.name for other in store.all().values()]
    taken = {name.casefold() for name in names}
    numbered = next(f"Group {n}" for n in range(1, len(taken) + 2) if f"group {n}" not in taken)
    return numbered if group.name == LOOP else free_name(fitting_name(group.name, numbered), names)


@guarded
def _keep(store: Subgroups, picked: Selections, group: Subgroup) -> None:
    try:
        name = st.session_state[NAME].strip() or _usual_name(store, group)
        picked.note_saved(store.add(replace(group, name=name)))
        picked.set(KEY, NOTHING)
    except InputError as error:
        st.session_state[REFUSAL] = error.worded(as_field)
