"""The stored results that the map, attention and similar-patients pages read, and their shared wording."""

from contextlib import suppress
from functools import partial

import streamlit as st

from drift.errors import InputError
from drift.text import count
from tee4ehr.analysis.first_model import first_model_name, usual_options
from tee4ehr.analysis.grouping.subgroups import Outcomes, Subgroup
from tee4ehr.analysis.prepare import Prepared, stored_prepared
from tee4ehr.analysis.words import mismatches, words_for
from tee4ehr.api.requests import PrepareRequest, TrainRequest
from tee4ehr.cohort import Cohort
from tee4ehr.figures.patient_map import MOST_WITHOUT_WEBGL, Dots
from tee4ehr.training.models import Model
from tee4ehr.ui.common import audit
from tee4ehr.ui.common.jobs import job_button, open_subject, start, topic_of
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.common.webgl import ask_browser, has_webgl
from tee4ehr.workspace.jobs import find_job

PREPARE = "Prepare the map and attention"
TRAIN_AND_MAP = "Train a model and open its map"


def require_results(page: Page) -> Prepared:
    """The results of the chosen model on the chosen cohort. Without them the page says what to do, and ends."""
    if page.cohort is None:
        st.info("There is no cohort yet. Download or import one first.")
        link("Data", "Go to Data")
        st.stop()
    results = None
    with page.plain_errors():
        if page.model is None:
            st.info("This cohort has no model yet.")
        elif check_match(page.model, page.cohort) and (results := page.study.prepared()) is None:
            st.info(f"**{literal(page.model.name)}** hasn't read **{literal(page.cohort.name)}** yet.")
            request = PrepareRequest(model=page.model.name, cohort=page.cohort.name)
            job_button(page, PREPARE, request, key="prepare")
        if results is None and _reader(page) is None:
            map_button(page)
    if results is None:
        st.stop()
    if len(results.embeddings.rows) > MOST_WITHOUT_WEBGL:
        ask_browser()
    return results


def map_button(page: Page, key: str = "to-map") -> None:
    """From the chosen cohort to its open map. Where no chosen model can read it, one is trained first."""
    cohort, model = page.cohort, _reader(page)
    if cohort is None:
        return
    to_map = partial(open_subject, name="Patient map")
    if model is None:
        name, options = first_model_name(page.workspace, cohort), usual_options(cohort)
        request = TrainRequest(cohort=cohort.name, name=name, options=options)
        job_button(page, TRAIN_AND_MAP, request, key=key, topic=f"map of {cohort.name}", then=to_map)
    elif page.study.prepared() is None:
        job_button(page, PREPARE, PrepareRequest(model=model.name, cohort=cohort.name), key=key, then=to_map)
    else:
        link("Patient map", ":primary[Open the map]")


def _reader(page: Page) -> Model | None:
    """The chosen model, if it reads enough of the chosen cohort."""
    with suppress(InputError):
        if page.model and page.cohort and (page.model.is_own(page.cohort) or page.model.match(page.cohort)):
            return page.model
    return None


def start_preparing(page: Page, model: Model, cohort: Cohort) -> None:
    """Starts the job that the pages offer, unless it is running or has nothing to do."""
    workspace, request = page.workspace, PrepareRequest(model=model.name, cohort=cohort.name)
    job = find_job(workspace, topic_of(request))
    if not (job and job.status().state == "running") and stored_prepared(workspace, model, cohort) is None:
        start(page, topic_of(request), PREPARE, request)


def check_match(model: Model, cohort: Cohort) -> bool:
    """Says what the model can't read of another cohort, and whether it reads enough."""
    try:
        sentences = mismatches(model, cohort)
    except InputError as error:
        st.error(f"{literal(error)} Choose another model, or train one on this cohort.")
        return False
    opening = f"**{literal(model.name)}** was trained on another cohort. " * (not model.is_own(cohort))
    if sentences and model.card.inputs.reads_lacking and not model.is_native(cohort):
        match, variables = model.match(cohort), len(model.card.inputs.variables)
        caveat(
            f"{opening}It finds {variables - len(match.missing)} of its {variables} variables here.",
            literal(" ".join(match.sentences)),
        )
        opening, sentences = "", [each for each in sentences if each not in match.sentences]
    if sentences:
        st.warning(opening + literal(" ".join(sentences)))
    return True


def dots(results: Prepared, method: str) -> Dots:
    drawn = Dots.of(results, method, webgl=has_webgl())
    audit.note(audit.MAP, drawn.ids.tolist())
    return drawn


def describe(results: Prepared, group: Subgroup) -> str:
    """A subgroup's size and, where the cohort has outcomes, their rate, as lines of Markdown."""
    cohort, share = results.cohort, len(group) / len(results.embeddings.rows)
    size = f"**{count(len(group), words_for(cohort).stay)}** ({share:.0%} of all)"
    if cohort.manifest.outcome_rate is None:
        return size
    return f"{size}  \n{literal(Outcomes.among(cohort, group.rows).sentence(cohort.settings.outcome_label))}"


def training_note(results: Prepared, consequence: str) -> str:
    """Says how many of these stays the model was trained on, and whether on their outcome."""
    card, roles = results.model.card, results.roles[results.embeddings.rows]
    trained, stays = int((roles == "train").sum()), f"{words_for(results.cohort).stay}s"
    these = f"{trained:,} of these {len(roles):,} {stays}" if trained else f"other {stays}"
    if card.supervised:
        return f"**The model was trained on the outcome** of {these}, so {consequence}."
    probe = " Only the predicted risk learnt from outcomes." if card.has_risk else ""
    return f"The embedding was learnt from {these}, without any outcome.{probe}"
