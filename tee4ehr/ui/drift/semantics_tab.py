"""Step 3 on the Drift page: what moved toward the outcome, the explorer, and the clusters."""

from functools import partial
from typing import Any

import streamlit as st

from drift.figures import semantics as step3
from drift.report import wording
from drift.result import Result
from drift.semantics.explorer import Dated, Explorer
from drift.text import count
from tee4ehr.analysis.monitoring.requests import Request
from tee4ehr.ui.common import audit
from tee4ehr.ui.common.parts import switch
from tee4ehr.ui.common.sharing import keep, opaque, pick, show_table
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.drift.captions import explained
from tee4ehr.ui.drift.data_picker import Data
from tee4ehr.ui.drift.findings import chart

SIMILARITY = st.column_config.NumberColumn("Similarity", format="%.2f")
TOKENS: dict[str, Any] = {"token": "Code or value", "similarity": SIMILARITY, "together": "Rows with both"}
PATIENTS: dict[str, Any] = {
    "row": "Row",
    "similarity": SIMILARITY,
    "has_token": "Has it",
    "tokens": "Codes and values",
}


def shifts(result: Result) -> None:
    found = result.semantics
    assert found is not None
    for note in found.notes:
        st.info(literal(note))
    comparisons = {
        f"{each.after} against {each.before} ({embedding.method})": each
        for embedding in found.embeddings
        for each in embedding.comparisons
    }
    if not comparisons:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        comparison = comparisons[
            pick(
                wording.suited(result, "What moved toward the outcome, and away from it"),
                "moved",
                comparisons,
            )
        ]
        chapters = bool(comparison.chapters) and switch("By ICD chapter", "by-chapter")
    chart(step3.shift_figure(comparison, chapters=chapters), "shifts")
    explained(wording.suited(result, wording.SHIFTS))
    show_table(step3.shift_table(comparison, chapters=chapters), "drift-shifts")
    chart(step3.similarity_timeline(result, comparison, chapters=chapters), "similarity")


def explorer(page: Page, data: Data, result: Result) -> None:
    key = Request(subject=data.subject, options=result.options).key
    with page.plain_errors():
        frame = data.frame
        tokens = with_progress(
            "explorer",
            f"{key} explorer",
            "Listing the codes and values",
            lambda _: Explorer.of(frame, result.options),
        )
        if tokens is None:
            return
        keep("token", tokens.names, None, partial(opaque, secret=data.subject.fingerprint))
        name = st.selectbox(
            wording.suited(result, "Follow a code or value through time"),
            tokens.names,
            index=None,
            key="token",
            placeholder="Type a code or a word",
        )
        if name and (
            dated := with_progress(
                "dated", f"{key} dated {name}", "Learning what goes together", lambda _: tokens.date(name)
            )
        ):
            _nearest(page, data, result, dated)


def clusters(result: Result) -> None:
    clustering = result.semantics.clustering if result.semantics else None
    assert clustering is not None
    st.caption(wording.CLUSTERS)
    left, right = st.columns([1, 2], gap="large")
    with left:
        chart(step3.silhouette_figure(clustering), "silhouette")
    with right:
        chart(step3.cluster_shares(result, clustering), "clusters")
    show_table(step3.cluster_table(clustering), "drift-clusters")


def _nearest(page: Page, data: Data, result: Result, dated: Dated) -> None:
    descriptive = wording.suited(result, wording.DESCRIPTIVE)
    explained(
        wording.Caption(
            f"Its nearest codes and values in each {result.noun}, by {dated.method}.", descriptive
        )
    )
    chart(step3.explorer_heatmap(dated), "explorer")
    period = pick(
        "Nearest in",
        "nearest",
        dated.similarity.index,
        format_func=lambda label: f"{label} ({count(dated.rows[label], 'row')})",
    )
    tokens, patients = (table[table["period"] == period] for table in (dated.tokens, dated.patients))
    left, right = st.columns(2)
    with left:
        show_table(tokens[list(TOKENS)], "nearest-codes", column_config=TOKENS)
    with right:
        numbered = patients.assign(row=patients["row"] + 1)[list(PATIENTS)]
        if data.subject.kind == "cohort" and page.cohort is not None:
            audit.note("listed near a code", page.cohort.patients["patient_id"].iloc[patients["row"]])
        else:
            audit.note("listed near a code", [f"row {row}" for row in numbered["row"]], data.title)
        show_table(numbered, "nearest-patients", column_config=PATIENTS)
        st.caption("The nearest patients. The table's first row is 1.")
