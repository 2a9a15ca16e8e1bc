"""The part of the Attention page that it opens on: C and I of both subgroups, and the key to their panels."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tee4ehr.analysis.attention import USUAL, Attention
from tee4ehr.analysis.attention.patterns import ALIKE
from tee4ehr.analysis.comparison import Comparison
from tee4ehr.analysis.comparison.resampling import FEWEST
from tee4ehr.analysis.comparison.sentences import UNSTEADY
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.trust import stored_doubt
from tee4ehr.api.results.attention import remedy
from tee4ehr.figures.attention import frequency_figure, interaction_figure
from tee4ehr.ui.attention import cells
from tee4ehr.ui.attention.clicks import clickable
from tee4ehr.ui.attention.headline import headline
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.results import training_note
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.sharing import csv_button
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal


def show_matrices(
    page: Page, results: Prepared, picked: Selections, counted: Attention, compared: Comparison
) -> None:
    _frequency(compared)
    _interaction(page, results, compared)
    headline(compared)
    with st.container(horizontal=True):
        cells.behind_a_cell(page, results, picked, counted, compared)
        csv_button(compared.differences.table(), "cells", label="Download all cells")
    with fold(f"Key to the {compared.words.panel}s, which cover {counted.coverage:.0%} of the events", "key"):
        _key(results, counted, compared)


def _frequency(compared: Comparison) -> None:
    words, mark = compared.words, "a clear difference" if compared.descriptive else "more than chance"
    with st.container(gap="xxsmall"):
        st.markdown(
            f"**How often does one {words.panel} follow another?** Pairs per {words.stay}. "
            f":gray[• {mark}. Faded: few {words.patient}s.]",
            help=f"Click a cell for its {words.stay}s. Faded cells rest on under {FEWEST} {words.patient}s.\n\n"
            f"The event frequency matrix C: the number of pairs of an earlier and a later {words.panel}, at any "
            f"distance in time, divided by the number of {words.stay}s. Intervals are 95%, from resampling people.",
        )
        _draw("frequency", frequency_figure(compared.differences, words))


def _interaction(page: Page, results: Prepared, compared: Comparison) -> None:
    found, words = compared.differences, compared.words
    if not results.model.card.recipe.architecture.tee:
        st.caption(
            "This model has no event encoder, and so no attention to show. The counts are the records' own."
        )
        return
    with st.container(gap="xxsmall"):
        st.markdown(
            f"**Which earlier {words.panel}s does the model look back at?** Share of pairs. :gray[× none.]",
            help=f"The event interaction matrix I: the share of pairs in which the later {words.panel} gives the "
            f"earlier one more than ε times an even share of its attention ({compared.view.text()}).",
        )
        if found.repeats and (doubt := stored_doubt(page.workspace, results.model, results.cohort)):
            st.warning(doubt)
        _draw("interaction", interaction_figure(found, words, note=not found.repeats))
        if found.repeats:
            caveat("It shows what tends to follow what, not why.", compared.attention_note())
        else:
            caveat(
                UNSTEADY, remedy(results.model) + " Choose it under Options." * USUAL.repeats(results.model)
            )


def _draw(name: str, figure: go.Figure) -> None:
    clickable(figure, name, lambda point: cells.open_cell(point["customdata"]))


def _key(results: Prepared, counted: Attention, compared: Comparison) -> None:
    patterns, panel = counted.patterns, compared.words.panel
    meaning = {
        "merged": f"Near-identical {panel}s, with at least {ALIKE:.0%} of their items in common, count as one.",
        "labs": f"A {panel} counts for each {compared.words.lab} that it holds.",
    }.get(patterns[0].unit, f"Each {panel} is the exact set of items recorded at one time.")
    st.markdown(f"{meaning} These are the {len(patterns)} commonest.")
    table = pd.DataFrame(
        {
            "No.": range(1, len(patterns) + 1),
            panel.capitalize(): [pattern.name for pattern in patterns],
            "Share of events": [f"{pattern.share:.1%}" for pattern in patterns],
        }
    )
    st.table(
        table.assign(**{panel.capitalize(): table.iloc[:, 1].map(literal)}),
        hide_index=True,
        border="horizontal",
    )
    csv_button(table, "panels")
    st.caption(training_note(results, "subgroups by risk or from its map differ in outcome by construction"))
