"""The saved subgroups, beside the map."""

import streamlit as st

from tee4ehr.analysis.grouping import overlaps
from tee4ehr.analysis.grouping.subgroups import DOUBTS, LONGEST_NAME, Subgroup
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, words_for
from tee4ehr.ui.common.results import describe
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.sharing import csv_button
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.subgroups import in_words, subgroups
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.patient_map import selection

MOST_OVERLAPS = 3
TO_DELETE = "subgroup-to-delete"


def list_subgroups(page: Page, results: Prepared, picked: Selections) -> None:
    store = subgroups(page)
    for problem in store.problems():
        st.warning(literal(problem))
    saved = list(store.all().values())
    if not saved:
        return
    link(
        "Attention",
        "Compare lab ordering" if words_for(results.cohort) == CLINICAL else "Compare their events",
    )
    read = [group.within(results.embeddings.rows) for group in saved]
    shared = overlaps(read).sort_values("in_both", ascending=False)
    for whole, group in zip(reversed(saved), reversed(read), strict=True):
        with st.container(border=True, gap="xxsmall"):
            with st.container(horizontal=True, wrap=False, gap="xxsmall"):
                heading = f"**{literal(group.title)}**  \n{describe(results, group)}"
                st.markdown(heading, width="stretch")
                _menu(page, results, picked, whole)
            own = shared[(shared["first"] == group.name) | (shared["second"] == group.name)]
            others = [
                f"{row.in_both:,} with {literal(row.first if row.second == group.name else row.second)}"
                for row in own.head(MOST_OVERLAPS).itertuples()
            ] + ["some with others"] * (len(own) > MOST_OVERLAPS)
            shares = f"Shares {', '.join(others)}." * bool(others)
            more = " ".join(filter(None, [in_words(results, group), shares, DOUBTS.get(group.verdict)]))
            caveat(literal(group.origin) or "Details", more)
    if len(shared):
        csv_button(shared, "overlaps", label="Download the overlaps")
    if page.workspace.read_only:
        st.caption("The demo keeps these only in this tab.")


def _menu(page: Page, results: Prepared, picked: Selections, group: Subgroup) -> None:
    with st.popover("Edit", type="tertiary", key=f"edit-{group.key}"), page.plain_errors():
        with st.form(f"rename-{group.key}", border=False):
            name = st.text_input("New name", group.name, max_chars=LONGEST_NAME, key=f"name-{group.key}")
            renamed = st.form_submit_button("Rename", key=f"renamed-{group.key}")
        ids = results.cohort.patients[["patient_id"]].iloc[group.rows]
        csv_button(ids, f"ids-{group.key}", label="Download the ids")
        _delete(page, picked, group)
        if renamed:
            subgroups(page).rename(group.key, name)
            st.rerun()


def _delete(page: Page, picked: Selections, group: Subgroup) -> None:
    """The first click only asks."""
    state, key = st.session_state, group.key
    if state.get(TO_DELETE) != key:
        st.button(
            "Delete this subgroup",
            key=f"delete-{key}",
            icon=":material/delete:",
            type="tertiary",
            on_click=lambda: state.update({TO_DELETE: key}),
        )
        return
    st.warning(f"Delete **{literal(group.name)}** for good? Its patients stay in the cohort.")
    with st.container(horizontal=True):
        st.button("Cancel", key=f"spare-{key}", on_click=state.pop, args=(TO_DELETE, None))
        if st.button("Delete", key=f"confirm-{key}", type="primary"):
            subgroups(page).delete(key)
            picked.deleted(key)
            if picked.choices.get(selection.KEY) == key:
                picked.set(selection.KEY, selection.NOTHING)
            st.rerun()
