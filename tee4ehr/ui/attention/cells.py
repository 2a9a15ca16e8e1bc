"""From a cell of the matrices to its lag curves and the stays behind it."""

import numpy as np
import streamlit as st

from tee4ehr.analysis.attention import Attention
from tee4ehr.analysis.comparison import Comparison
from tee4ehr.analysis.comparison.differences import stays_behind
from tee4ehr.analysis.grouping.describing import headings
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.lookup import stay_key
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.ui.attention.links import links_of, show_cell
from tee4ehr.ui.common import access, audit
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.sharing import keep, show_table
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.subgroups import subgroups
from tee4ehr.ui.common.text import literal

CELL, CHOICE, CLOSED = "cell", "cell-choice", "closed"


def behind_a_cell(
    page: Page, results: Prepared, picked: Selections, counted: Attention, compared: Comparison
) -> None:
    """A click on a cell opens this, as does the button, and a link that holds a cell."""
    found, size = compared.differences, len(counted.patterns)
    titles = {str(cell): found.title(divmod(cell, size)) for cell in range(size * size)}
    later, earlier = found.clearest
    clearest = (later * size + earlier,)
    st.button("Open a cell", icon=":material/group:", type="tertiary", on_click=open_cell, args=clearest)

    @access.dialog("Behind a cell", width="large", on_dismiss=lambda: open_cell(CLOSED))
    def dialog() -> None:
        state = st.session_state
        if (chosen := keep(CELL, [CLOSED, *titles], CLOSED, str)) == CLOSED:
            st.rerun()
        state[CHOICE], cell = chosen, int(chosen)
        st.selectbox(
            "Cell",
            titles,
            format_func=lambda key: titles[key],
            key=CHOICE,
            on_change=lambda: open_cell(state[CHOICE]),
        )
        curves, stays = st.columns([3, 2], gap="medium")
        with stays:
            _stays(page, results, picked, counted, compared, cell)
        with curves, page.plain_errors():
            if links := links_of(page, results, compared):
                show_cell(links, divmod(cell, size), "cell-curves")

    if keep(CELL, [CLOSED, *titles], CLOSED, str) != CLOSED:
        dialog()


def open_cell(cell: object) -> None:
    st.session_state[CELL] = str(cell)


def _stays(
    page: Page, results: Prepared, picked: Selections, counted: Attention, compared: Comparison, number: int
) -> None:
    cell, words, groups = divmod(number, len(counted.patterns)), compared.words, compared.groups
    stays = stays_behind(counted, results.cohort, cell, np.union1d(*(group.rows for group in groups)))
    if stays.empty:
        st.info(f"No {words.stay} of these subgroups has that pair.")
        return
    audit.note("listed behind a cell", stays["patient_id"])
    members = [stays["row"].isin(group.rows) for group in groups]
    shares = (
        f"**{member.sum():,}** of {len(group):,} in {literal(group.name)} ({member.sum() / len(group):.0%})"
        for member, group in zip(members, groups, strict=True)
    )
    st.markdown(f"{words.stay.capitalize()}s with this pair: {' and '.join(shares)}.")
    outcome = f"Outcome: {results.cohort.settings.outcome_label}"
    table = stays.drop(columns="row").assign(outcome=stays["outcome"].map({0: "No", 1: "Yes"}))
    table = table.set_axis(["Id", "Pairs", "With extra attention", outcome], axis=1)
    if not compared.differences.repeats:
        table = table.drop(columns="With extra attention")
    table = table.assign(**dict(zip(headings(compared.names), members, strict=True))).dropna(
        axis=1, how="all"
    )
    choice = show_table(
        table, "stays", key=f"stays-{number}", on_select="rerun", selection_mode="single-row", height=250
    )
    rows = [place for place in choice["selection"]["rows"] if place < len(stays)]
    with st.container(horizontal=True, vertical_alignment="center"):
        label = f"Open the chosen {words.stay}" if rows else f"Open the {words.stay} with most pairs"
        link(
            "Similar patients",
            label,
            {"stay": stay_key(results.cohort, stays["row"].iloc[rows[0] if rows else 0])},
        )
        if st.button("Keep them as a subgroup"):
            title = compared.differences.title(cell)
            origin = f"{title}, in {' or '.join(compared.names)}"
            picked.note_saved(
                subgroups(page).find_or_add(Subgroup(title, np.sort(stays["row"]), None, origin, True))
            )
            open_cell(CLOSED)
            st.rerun()
