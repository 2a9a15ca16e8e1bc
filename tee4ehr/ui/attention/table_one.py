"""The part of the Attention page that says who is in the two subgroups."""

import streamlit as st

from tee4ehr.analysis.comparison import Comparison
from tee4ehr.analysis.grouping.describing import readable, worded
from tee4ehr.analysis.grouping.profile import trait_lines
from tee4ehr.figures.ordering import ordering_figure
from tee4ehr.figures.profile import profile_figure
from tee4ehr.ui.attention.headline import headline
from tee4ehr.ui.common.sharing import csv_button, toolbar
from tee4ehr.ui.common.text import literal

SMD = "Standardised difference"
MOST_TRAITS = 6


def show_table_one(comparison: Comparison) -> None:
    if lines := trait_lines(comparison.table_one, most=MOST_TRAITS):
        st.markdown("**Where do they differ most?** The **first** vs the second.")
        st.plotly_chart(profile_figure({"": lines}, letters=90), key="traits", config=toolbar("traits"))
    headline(comparison, largest=False)
    st.markdown(
        "**Table 1**",
        help="The standardised difference is that of the means, in standard deviations. Below 0.1 it is usually "
        "called negligible. With no overlap, each group has one value.",
    )
    table = readable(comparison.table_one, comparison.names)
    # Unlike a grid, this table wraps long names, so its last column stays in view.
    shown = table.rename(columns={SMD: "Std. diff."}).map(literal).rename(columns=literal)
    st.table(shown, hide_index=True, border="horizontal")
    with st.container(horizontal=True):
        csv_button(table, "table-1")
        csv_button(comparison.outcomes, "outcomes", label="Download the outcome rates")
    st.markdown(f"**Who gets each {comparison.words.lab}, and how often?** Most different first.")
    st.plotly_chart(ordering_figure(comparison), key="ordering", config=toolbar("ordering-rates"))
    csv_button(worded(comparison.ordering, "smd", "share_smd"), "ordering-rates")
