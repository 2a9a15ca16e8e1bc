"""The Drift page's findings in words, and the evidence of each."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from drift.figures.shares import evidence_figure
from drift.records.findings import Finding
from drift.report import report_html
from drift.result import Result
from tee4ehr.ui.common.sharing import ZOOM, download_button, keep, opaque, show_table, toolbar
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.drift.data_picker import Data
from tee4ehr.ui.drift.model_scores import patients_behind


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=f"drift-{key}", config=toolbar(f"drift-{key}", *ZOOM))


def report_button(data: Data, result: Result) -> None:
    result = result.model_copy(update={"report_cautions": data.report_cautions})
    download_button(
        "Report",
        partial(report_html, result, name=data.title, simulated=data.simulated, credit=data.credit),
        "drift-report.html",
        "text/html",
        help="One file that opens offline. It holds no patient's row and nothing that rests on 1 to 4 people.",
    )


def bullets(lines: Sequence[str]) -> None:
    st.markdown("\n".join(f"- {literal(line)}" for line in lines))


def all_findings(page: Page, data: Data, result: Result) -> None:
    """Strongest first."""
    rows = [
        (each.period, each.kind.replace("_", " ").capitalize(), each.shape, each.text, each.p_adjusted)
        for each in result.findings
    ]
    table = pd.DataFrame(rows, columns=["When", "Kind", "Shape", "Finding", "Corrected p"])
    by_text = {finding.text: finding for finding in result.findings}
    keep("evidence", by_text, None, partial(opaque, secret=data.subject.fingerprint))
    chosen = st.selectbox("Evidence of", list(by_text), None, key="evidence", placeholder="Choose a finding")
    if chosen is not None:
        evidence(page, data, result, by_text[chosen], "finding")
    show_table(
        table if result.ordered else table.drop(columns="Shape").rename(columns={"When": "Group"}),
        "drift-findings",
    )


def evidence(page: Page, data: Data, result: Result, finding: Finding, key: str) -> None:
    st.markdown(literal(finding.text))
    patients_behind(page, data, result, finding, key)
    if figure := evidence_figure(result, finding):
        chart(figure, key)
    facts = [f"Shape: {finding.shape}."] if finding.shape and len(result.labels) > 2 else []
    if (p := finding.p_adjusted) is not None:
        facts.append(
            f"p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}, corrected for all the tests of this analysis."
        )
    st.caption(literal(" ".join(facts)))
