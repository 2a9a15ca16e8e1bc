"""The pieces of the Attention page."""

from functools import partial

import streamlit as st

from drift.small_counts import FEW
from drift.text import count
from tee4ehr.analysis.attention import FEWEST_PATTERNS, MOST_PATTERNS, NO_EVENTS, USUAL, Attention, View
from tee4ehr.analysis.grouping.describing import outcome_rates, outcome_sentence
from tee4ehr.analysis.grouping.subgroups import EVERYONE_ELSE, REST, Outcomes, Subgroup, everyone_else
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import words_for
from tee4ehr.api.results.comparison import GroupComparison
from tee4ehr.ui.common.new_subgroup_dialog import new_subgroup_button
from tee4ehr.ui.common.selections import Selections, selections
from tee4ehr.ui.common.sharing import download_button, keep_number
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.subgroups import choosable, in_words, opening_pair
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import literal
from tee4ehr.workspace import content_key

PARTS = {
    "ordering": "Matrices",
    "links": "What brings on what",
    "who": "Who they are",
    "orders": "Who orders what",
    "trust": "Does it repeat?",
}
UNITS = {
    "auto": "Panels, merged if they cover little",
    "exact": "Exact panels",
    "merged": "Near-identical panels merged",
    "labs": "Single labs",
}


def require_events(results: Prepared) -> None:
    if not results.attention.patterns:
        st.info(f"{NO_EVENTS} Import the cohort again with the lab tests as events, and train on that.")
        link("Data", "Go to Data")
        st.stop()


def choose_pair(page: Page, results: Prepared, picked: Selections) -> tuple[Subgroup, Subgroup]:
    groups = choosable(page, results)
    names, defaults = {key: group.title for key, group in groups.items()}, opening_pair(groups)
    choose = partial(picked.choose, spell=str, pinned=True)
    left, right, aside = st.columns([3, 3, 1.7])
    with left, st.container(gap="xxsmall"):
        first = groups[choose("First subgroup", "first", names, defaults[0])]
        _introduce(results, first)
    with right, st.container(gap="xxsmall"):
        key = choose("Second subgroup", "second", {REST: EVERYONE_ELSE} | names, defaults[1])
        second = everyone_else(first, results.embeddings) if key == REST else groups[key]
        _introduce(results, second)
    with aside, st.container(gap=None):
        st.space(26)  # the lists' labels
        new_subgroup_button(page, results, picked)
    if not len(second):
        st.info("The first subgroup holds everyone, so there is nobody else. Choose another subgroup.")
        st.stop()
    return first, second


def choose_part(page: Page) -> str:
    if page.cohort is None:
        return "ordering"
    picked = selections(page.cohort)
    part = picked.hold("part", list(PARTS), "ordering", str)
    st.segmented_control(
        "Show",
        list(PARTS),
        format_func=lambda key: PARTS[key],
        key="part",
        required=True,
        label_visibility="collapsed",
        on_change=picked.changed,
        args=("part",),
    )
    return part


def choose_view(results: Prepared, picked: Selections) -> View:
    config = results.model.card.recipe.architecture
    with st.popover("Options", icon=":material/tune:"):
        chosen: dict[str, object] = {
            "unit": picked.choose("Rows and columns", "rows", UNITS, "auto", spell=str)
        }
        keep_number("patterns", FEWEST_PATTERNS, MOST_PATTERNS, USUAL.patterns)
        chosen["patterns"] = st.slider(
            "How many of the commonest", FEWEST_PATTERNS, MOST_PATTERNS, key="patterns"
        )
        if config.tee:
            keep_number("epsilon", 0.25, 5.0, USUAL.epsilon)
            label = "Extra attention starts at this many times an even share (ε)"
            chosen["epsilon"] = st.slider(label, 0.25, 5.0, step=0.25, key="epsilon")
            for key, usual, most in (
                ("layer", "Last", config.layers - 1),
                ("head", "Mean of all", config.heads),
            ):
                options = {"0": usual} | {str(number): str(number) for number in range(1, most + 1)}
                chosen[key] = int(picked.choose(key.capitalize(), key, options, "0", spell=str)) or None
    return View.model_validate(chosen)


def counts(page: Page, results: Prepared, view: View) -> Attention | None:
    """None while they are being made, behind a progress bar."""
    if view == USUAL:
        return results.attention
    study = page.study
    return with_progress(
        "attention",
        content_key("attention", results.embeddings.key, view.model_dump()),
        "Reading the model's attention",
        lambda progress: study.attention_counts(view, progress=progress),
    )


def comparison(
    page: Page, results: Prepared, pair: tuple[Subgroup, Subgroup], view: View
) -> GroupComparison | None:
    study = page.study
    groups = [(group.name, group.origin, group.descriptive, group.rows.tolist()) for group in pair]
    return with_progress(
        "comparison",
        content_key("comparison", results.embeddings.key, view.model_dump(), groups),
        "Resampling the patients",
        lambda progress: study.compare(*pair, progress=progress, **dict(view)),
    )


def offer_report(found: GroupComparison) -> None:
    small = min(map(len, found.comparison.groups)) < FEW
    download_button(
        "Report",
        found.report_html,
        "comparison.html",
        "text/html",
        disabled=small,
        help=f"A report needs {FEW} in each subgroup."
        if small
        else "One file that opens offline, and names no patient.",
    )


def _introduce(results: Prepared, group: Subgroup) -> None:
    read, cohort = group.within(results.embeddings.rows), results.cohort
    label = cohort.settings.outcome_label
    outcome = outcome_sentence(outcome_rates(cohort, read).iloc[0], label)
    size, rates = f"**{count(len(read), words_for(cohort).stay)}**", Outcomes.among(cohort, read.rows)
    brief = rates.sentence(label) if rates.known else ""
    if rates.known == len(read) > 0:
        brief = f"{rates.positive:,} {label} ({rates.positive / rates.known:.1%})"
    more = " ".join(filter(None, [literal(outcome) + "." * bool(outcome), in_words(results, read)]))
    st.markdown(" · ".join(filter(None, [size, literal(brief)])), help=more)
