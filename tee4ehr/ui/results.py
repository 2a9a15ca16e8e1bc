"""The stored results that the map, attention and similar-patients pages read, and their shared wording."""

from dataclasses import replace

import streamlit as st

from tee4ehr.analysis.maps import FIRST_METHOD, stored_maps
from tee4ehr.analysis.prepare import Prepared, stored_prepared
from tee4ehr.analysis.subgroups import Outcomes, Subgroup
from tee4ehr.figures.patient_map import Dots
from tee4ehr.ui.jobs import job_button
from tee4ehr.ui.shell import Page, link
from tee4ehr.ui.text import count, literal


class _NotStoredError(Exception):
    """Raised, not returned, so that the cache forgets it."""


def require_results(page: Page) -> Prepared:
    """The results of the chosen model on the chosen cohort. Without them the page says what to do, and ends."""
    if page.cohort is None:
        st.info("There is no cohort yet. Download or import one first.")
        link("Data", "Go to Data")
        st.stop()
    if page.model is None:
        st.info("This page shows what a model sees in a cohort. Choose a model in the sidebar, or train one.")
        link("Models", "Go to Models")
        st.stop()
    names = (page.model.name, page.cohort.name)
    results = None
    with page.plain_errors():
        try:
            results = _load(page, page.workspace.root, names, page.model.fingerprint, page.cohort.fingerprint)
        except _NotStoredError:
            st.info(
                f"The model **{literal(names[0])}** hasn't read the cohort **{literal(names[1])}** yet. "
                "That is done once, in the background, and takes a minute or two for 10,000 stays."
            )
            job_button(page, "Prepare the map and attention", ["prepare", *names], key="prepare")
    if results is None:
        st.stop()
    # A map can be added after the rest was cached.
    return replace(results, maps=results.maps | stored_maps(page.workspace, results.embeddings))


def dots(results: Prepared, method: str) -> Dots:
    rows, places = results.embeddings.rows, results.maps.get(method, results.maps[FIRST_METHOD])
    return Dots(places, rows, results.cohort.patients["patient_id"].to_numpy()[rows])


def describe(results: Prepared, group: Subgroup) -> str:
    """A subgroup's size and outcome rate, as two lines of Markdown."""
    share = len(group) / len(results.embeddings.rows)
    outcomes = Outcomes.among(results.cohort, group.rows).sentence(results.cohort.settings.outcome_label)
    return f"**{count(len(group), 'stay')}** ({share:.0%} of all)  \n{literal(outcomes)}"


def training_note(results: Prepared, consequence: str) -> str:
    """Says whether the model has seen the outcome, and of how many of these stays."""
    if not results.model.card.supervised:
        return "The model was trained without the outcome."
    roles = results.roles[results.embeddings.rows]
    trained = int((roles == "train").sum())
    where = f"of {trained:,} of these {len(roles):,} stays" if trained else "of other stays"
    return f"**The model was trained on the outcome** {where}, so {consequence}."


@st.cache_resource(max_entries=4, show_spinner=False)
def _load(_page: Page, *identity: object) -> Prepared:
    assert _page.model is not None and _page.cohort is not None
    results = stored_prepared(_page.workspace, _page.model, _page.cohort)
    if results is None:
        raise _NotStoredError
    return results
