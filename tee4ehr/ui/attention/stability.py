"""The part of the Attention page that asks whether the attention repeats between training runs."""

import streamlit as st

from drift.text import count
from tee4ehr.analysis.attention import USUAL
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.trust import stored_trust
from tee4ehr.analysis.words import words_for
from tee4ehr.api.requests import AnotherSeedRequest
from tee4ehr.figures.attention import trust_figure
from tee4ehr.ui.common.jobs import job_button
from tee4ehr.ui.common.sharing import csv_button, toolbar
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import caveat, literal, score
from tee4ehr.workspace import content_key

HEADINGS = {"compared_with": "Correlation with", "interaction": "Attention (I)", "removal": "Removal"}


def show_stability(page: Page, results: Prepared) -> None:
    workspace, model, cohort, words = page.workspace, results.model, results.cohort, words_for(results.cohort)
    study = page.study
    checked = with_progress(
        "trust",
        content_key("trust", str(workspace.root), results.embeddings.key, workspace.names("model")),
        "Reading the same stays with other networks",
        lambda progress: study.check_attention(progress=progress).stability,
    )
    if checked is None:
        return
    checked = stored_trust(workspace, model, cohort) or checked  # a job may have added a seed
    if not checked.sentences():
        st.info("This model has no attention or forecast to check, or the cohort is too small for it.")
        return
    first, *others = map(literal, checked.sentences())
    st.markdown(first)
    figure = trust_figure(checked.patterns, checked.own, words, repeats=USUAL.repeats(model))
    st.plotly_chart(figure, key="trust", config=toolbar("attention-check"))
    for sentence in others:
        st.markdown(sentence)
    caveat(
        f"On {count(checked.stays, words.stay)} of the whole cohort, at the usual settings.",
        "Removal is the later "
        f"{words.panel}'s predicted rate just after the earlier one, minus that rate without the earlier one. "
        "It is a check on the model: links are named from the records, under “What brings on what”.",
    )
    if checked.own.removal is None:
        st.caption("This model doesn't forecast when events come, so it has no removal check.")
    table = checked.table()
    shown = table.assign(compared_with=table["compared_with"].map(literal))
    shown[["interaction", "removal"]] = table[["interaction", "removal"]].map(score)
    st.table(shown.rename(columns=HEADINGS), hide_index=True, border="horizontal")
    with st.container(horizontal=True, vertical_alignment="center"):
        csv_button(table, "agreement")
        csv_button(checked.cells(), "removal", label="Download the matrices")
    if model.is_native(cohort) and not (workspace.read_only and checked.others):
        job_button(
            page,
            "Train another seed to compare with",
            AnotherSeedRequest(model=model.name, cohort=cohort.name),
            key="another-seed",
            primary=not checked.others,
        )
