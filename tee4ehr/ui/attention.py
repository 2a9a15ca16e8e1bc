"""The pieces of the Attention page."""

import numpy as np
import pandas as pd
import streamlit as st

from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.subgroups import EVERYONE_ELSE, Subgroup, everyone_else, suggested_pair
from tee4ehr.analysis.words import words_for
from tee4ehr.figures.attention import Side, frequency_figure, interaction_figure
from tee4ehr.ui.results import describe, training_note
from tee4ehr.ui.selections import Selections
from tee4ehr.ui.shell import link
from tee4ehr.ui.text import count, literal

TOOLBAR = {"displaylogo": False, "modeBarButtons": [["toImage"]]}


def choose_pair(results: Prepared, picked: Selections) -> tuple[Subgroup, Subgroup]:
    """Opens on the two newest subgroups, on the only one and everyone else, or on a suggested pair."""
    suggested = {group.name: group for group in suggested_pair(results.embeddings)}
    groups = picked.subgroups | suggested
    names = {name: name for name in groups}
    defaults = [*list(picked.subgroups)[-2:], EVERYONE_ELSE] if picked.subgroups else list(suggested)

    left, right, aside = st.columns([3, 3, 2])
    with left:
        first = groups[picked.choose("First subgroup", "first", names, defaults[0])]
        st.markdown(describe(results, first))
    with right:
        name = picked.choose("Second subgroup", "second", names | {EVERYONE_ELSE: EVERYONE_ELSE}, defaults[1])
        second = everyone_else(first, results.embeddings) if name == EVERYONE_ELSE else groups[name]
        st.markdown(describe(results, second))
    with aside:
        st.space("small")
        link("Patient map", "Draw your own on the map")
        if overlap := first.overlap(second):
            st.caption(f"In both subgroups: {count(overlap, words_for(results.cohort).stay)}.")
    if not len(second):
        st.info("The first subgroup holds everyone, so there is nobody else. Choose another subgroup.")
        st.stop()
    return first, second


def side(results: Prepared, group: Subgroup) -> Side:
    return Side(group.name, results.attention.aggregate(group.rows))


def headline(results: Prepared, first: Side, second: Side) -> None:
    ours, theirs = first.matrices.frequency, second.matrices.frequency
    cell = np.unravel_index(np.abs(ours - theirs).argmax(), ours.shape)
    if ours[cell] != theirs[cell]:
        stay = words_for(results.cohort).stay
        later, earlier = (literal(results.attention.patterns[number].short) for number in cell)
        st.markdown(
            f":blue-background[**Largest difference**] {earlier} followed by {later}: **{ours[cell]:,.1f}** pairs "
            f"per {stay} in {literal(first.name)}, **{theirs[cell]:,.1f}** in {literal(second.name)}."
        )


def frequencies(results: Prepared, first: Side, second: Side) -> None:
    words = words_for(results.cohort)
    st.markdown(
        f"**How often does one {words.panel} follow another?** Pairs per {words.stay}.",
        help=f"The event frequency matrix C: the number of pairs of an earlier and a later {words.panel}, at any "
        f"distance in time, divided by the number of {words.stay}s in the subgroup.",
    )
    figure = frequency_figure(results.attention.patterns, first, second, words)
    st.plotly_chart(figure, key="frequency", config=TOOLBAR)


def interactions(results: Prepared, first: Side, second: Side) -> None:
    words = words_for(results.cohort)
    if not results.model.card.recipe.architecture.tee:
        st.info(
            f"This model has no event encoder (TEE), so it has no attention between {words.panel}s to show. "
            "The counts above come from the records alone."
        )
        return
    st.markdown(
        f"**Which earlier {words.panel}s does the model look back at?** "
        "Share of pairs given extra attention; × no pairs.",
        help=f"The event interaction matrix I: the share of pairs in which the later {words.panel} gives the "
        "earlier one more than an even share of its attention (ε = 1; last layer, mean of the heads). "
        "Point at a cell for the number of pairs behind it.",
    )
    figure = interaction_figure(results.attention.patterns, first, second, words)
    st.plotly_chart(figure, key="interaction", config=TOOLBAR)


def key(results: Prepared, first: Side, second: Side) -> None:
    patterns, panel = results.attention.patterns, words_for(results.cohort).panel
    st.subheader(f"Key to the {panel}s", anchor=False)
    within = " and ".join(
        f"{each.matrices.coverage:.0%} in {literal(each.name)}"
        for each in (first, second)
        if np.isfinite(each.matrices.coverage)
    )
    st.markdown(
        f"Each {panel} is the exact set of items recorded at one time. These {len(patterns)} commonest ones cover "
        f"**{results.attention.coverage:.0%}** of the cohort's events" + (f": {within}." if within else ".")
    )
    table = pd.DataFrame(
        {
            "No.": range(1, len(patterns) + 1),
            panel.capitalize(): [literal(pattern.name) for pattern in patterns],
            "Share of events": [f"{pattern.share:.1%}" for pattern in patterns],
        }
    )
    st.table(table, hide_index=True, border="horizontal")
    note = training_note(results, "subgroups by risk or from its map differ in outcome by construction")
    caution = "Attention shows what the model uses, not what causes what. "
    shown = results.model.card.recipe.architecture.tee
    st.caption(f"Differences are descriptive, and cells with few pairs are noisy. {caution * shown}{note}")
