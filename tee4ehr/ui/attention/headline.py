"""What a comparison found, in a few lines, with the whole list one click away."""

import pandas as pd
import streamlit as st

from tee4ehr.analysis.comparison import DESCRIPTIVE, Comparison
from tee4ehr.analysis.grouping.describing import smd_text, worded
from tee4ehr.ui.common.sharing import csv_button
from tee4ehr.ui.common.text import literal

MEASURES = (
    "One correction covers the patients' traits, their outcome, each variable's results, how many get each test "
    "and how often, and the cells of the matrices."
)
EFFECT = "The difference in standard deviations, of ranks for a number. 0.2 is small, and 0.8 is large."


def headline(compared: Comparison, *, largest: bool = True) -> None:
    """Without the `largest` differences, those too are behind the click."""
    hint = " ".join([*[DESCRIPTIVE] * compared.descriptive, MEASURES, literal(compared.hours_note())])
    lines = "  \n".join(map(literal, compared.headline()))
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal(compared.verdict())}**", help=hint, width="content")
            if compared.found.ranked:
                with st.popover("All differences", type="tertiary"):
                    if not largest:
                        st.markdown(lines)
                    _all(compared.findings_table())
        if largest and lines:
            st.markdown(lines)
        if notes := compared.group_notes():
            st.caption(literal(" ".join(notes)))


def _all(table: pd.DataFrame) -> None:
    st.caption("The largest first. Those that say much the same as another are indented under it.")
    grouped = table.sort_values(["family", "leads"], ascending=[True, False], kind="stable")
    shown = {
        "Difference": grouped["sentence"].where(grouped["leads"], "  ↳ " + grouped["sentence"]),
        "Size": grouped["effect"].abs().map(smd_text),
    }
    columns = {"Size": st.column_config.TextColumn(help=EFFECT, width=90, alignment="right")}
    st.dataframe(pd.DataFrame(shown), hide_index=True, column_config=columns, width=660)
    csv_button(worded(table, "effect"), "differences")
