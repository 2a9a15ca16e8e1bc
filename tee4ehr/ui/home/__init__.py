"""The pieces of the home screen."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from drift.text import count
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD
from tee4ehr.analysis.grouping.subgroups import suggested_pair
from tee4ehr.analysis.highlights import (
    Highlight,
    drift_highlight,
    ordering_highlight,
    risk_highlight,
    stored_changes,
)
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.simulated import TRUTHS
from tee4ehr.figures.colouring import by_choice, by_subgroup, colour_choices
from tee4ehr.figures.glances import matrices_glance, timeline_glance
from tee4ehr.figures.patient_map import Dots, patient_map
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.results import check_match, map_button
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.text import literal, outcome_sentence
from tee4ehr.ui.patient_map import areas

MAP_HEIGHT = 440
WHOLE_CARD_IS_ITS_LINK = """<style>
[class*="st-key-card-"] {position: relative}
[class*="st-key-card-"]:hover {border-color: #1B87C9}
[class*="st-key-card-"] :has(a) {position: static}
[class*="st-key-card-"] a::after {content: ""; position: absolute; inset: 0; z-index: 1}
</style>"""


def what_is_loaded(page: Page) -> None:
    cohort = page.cohort
    if cohort is None:
        st.info("There is no cohort yet. Download public data, or import your own.")
        link("Data", "Go to Data")
        return
    size = count(len(cohort), words_for(cohort).stay)
    st.markdown(f"**{literal(cohort.settings.title or cohort.name)}** · {size}. {outcome_sentence(cohort)}")


def pictures(page: Page) -> None:
    """From stored results alone. Where one isn't stored, its place says what to do."""
    if (cohort := page.cohort) is None:
        return
    st.html(WHOLE_CARD_IS_ITS_LINK)
    with page.plain_errors():
        results = page.study.prepared() if page.model and check_match(page.model, cohort) else None
        left, right = st.columns(2)
        with left:
            if results:
                _map(results)
                link("Similar patients", f":primary[Who was like this {words_for(cohort).patient}?]")
            else:
                _next_step(page)
        with right:
            _matrices(results)
            _timeline(page, cohort, results)


def planted_truths(page: Page) -> None:
    if page.cohort is not None and page.cohort.settings.simulated:
        with fold("What was planted in this simulated hospital?", "planted"):
            st.markdown("\n".join(f"- {literal(sentence)}" for sentence in TRUTHS.sentences))


def _next_step(page: Page) -> None:
    with st.container(border=True, height="stretch"):
        st.subheader("Next: the map", anchor=False)
        st.markdown("A model reads the cohort once, in the background. The map then opens by itself.")
        map_button(page, key="prepare")


def _map(results: Prepared) -> None:
    """It names no stay, so it is nothing for the audit log."""
    dots, choices = Dots.of(results, FIRST_METHOD, webgl=False), list(colour_choices(results))
    blank = np.full(len(dots.rows), "", dtype=object)
    colouring = by_choice(results, choices[-1]) if choices else by_subgroup(dots.rows, [])
    figure = patient_map(
        replace(dots, ids=blank, notes=blank),
        colouring,
        clusters=areas(results, FIRST_METHOD),
        height=MAP_HEIGHT,
    )
    figure.update_traces(customdata=None, text=None).update_layout(showlegend=bool(choices))
    usual = Highlight(f"Each dot is a {dots.words.stay}", "Close ones are alike.")
    query = {"colour": choices[-1]} if choices else {}
    _card("Patient map", "See the map", replace(risk_highlight(results) or usual, query=query), figure)


def _matrices(results: Prepared | None) -> None:
    if results and (found := ordering_highlight(results)):
        figure = matrices_glance(results, suggested_pair(results.embeddings), found.cell)
        _card("Attention", "Compare the two groups", found, figure)
    elif results:
        _card(
            "Attention",
            "Choose two groups",
            Highlight("What follows what?", "There is too little for a first comparison."),
        )
    else:
        waiting = Highlight("What follows what?", "The matrices come with the map.", {"part": "orders"})
        _card("Attention", "Meanwhile, see who orders what", waiting)


def _timeline(page: Page, cohort: Cohort, results: Prepared | None) -> None:
    changes = stored_changes(page.workspace, cohort, results)
    if changes and (found := drift_highlight(changes)):
        _card("Drift", "Open the timeline", found, timeline_glance(changes))
    else:
        text = (
            "There is too little to tell." if changes else "The timeline shows here once Drift has drawn it."
        )
        _card("Drift", "Open Drift", Highlight("What changed over time?", text))


def _card(page: str, invitation: str, highlight: Highlight, figure: go.Figure | None = None) -> None:
    name = page.lower().replace(" ", "-")
    with st.container(border=True, gap="xxsmall", key=f"card-{name}"):
        st.markdown(f"**{literal(highlight.headline)}**  \n:small[{literal(highlight.text)}]")
        if figure is not None:
            st.plotly_chart(figure, key=f"glance-{name}", config={"staticPlot": True})
        link(page, f":primary[{invitation}]", highlight.query)
