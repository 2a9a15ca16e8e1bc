"""The top of the Drift page: four verdicts, and the sentences with their evidence."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from drift.figures.shares import evidence_figure
from drift.report import report_html
from drift.report.wording import GUARANTEE, TOPICS
from drift.result import Finding, Result
from tee4ehr.ui.drift_choices import Data
from tee4ehr.ui.text import count, literal

CHART = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
MARKS = {
    "changed": ":orange[:material/change_circle: **Changed**]",
    "no evidence": ":material/check_circle: **No evidence of change**",
    "too few data": ":gray[:material/help: **Too few data**]",
    "not run": ":gray[:material/remove: **Not run**]",
}


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=f"drift-{key}", config=CHART)


def report_button(data: Data, result: Result) -> None:
    st.download_button(
        "Report",
        partial(report_html, result, name=data.title, simulated=data.simulated, credit=data.credit),
        "drift-report.html",
        "text/html",
        icon=":material/download:",
        on_click="ignore",
        help="One file that opens offline. It holds no patient's row and no count from 1 to 4.",
    )


def verdicts(result: Result) -> None:
    for column, (topic, verdict) in zip(st.columns(len(TOPICS)), result.verdicts, strict=True):
        with column.container(border=True, gap=None, height="stretch", key=f"drift-verdict-{topic}"):
            st.markdown(TOPICS[topic].title, help=TOPICS[topic].meaning)
            st.markdown(MARKS[verdict])


def sentences(result: Result) -> None:
    with st.container(gap="xsmall", key="drift-sentences"):
        for line, (sentence, places) in enumerate(zip(result.summary, result.summary_findings, strict=True)):
            if not places:
                st.markdown(literal(sentence))
                continue
            opened = st.expander(literal(sentence), key=f"drift-sentence-{line}", on_change="rerun")
            if opened.open:
                with opened:
                    _behind(result, [result.findings[place] for place in places], f"evidence-{line}")
    st.caption(f"{'Open a sentence for its evidence. ' * bool(result.findings)}{GUARANTEE}")


def all_findings(result: Result) -> None:
    if not result.findings:
        st.info("There are no findings.")
        return
    st.caption(f"{count(len(result.findings), 'finding')}, strongest first. Tick one for its evidence.")
    rows = [
        (each.period, each.kind.replace("_", " ").capitalize(), each.shape, each.text)
        for each in result.findings
    ]
    picked = st.dataframe(
        pd.DataFrame(rows, columns=["When", "Kind", "Shape", "Finding"]),
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row",
        key=f"drift-findings-{hash(result.summary)}",
    )
    for place in picked["selection"]["rows"]:
        _evidence(result, result.findings[place], "finding")


def _behind(result: Result, findings: Sequence[Finding], key: str) -> None:
    place = 0
    if len(findings) > 1:
        label = f"{count(len(findings), 'finding')} behind this sentence"
        place = st.selectbox(
            label,
            range(len(findings)),
            format_func=lambda place: findings[place].text,
            key=f"drift-{key}-choice",
        )
    _evidence(result, findings[place], key)


def _evidence(result: Result, finding: Finding, key: str) -> None:
    st.markdown(literal(finding.text))
    if figure := evidence_figure(result, finding):
        chart(figure, key)
    facts = [f"Shape: {finding.shape}."] if finding.shape else []
    if (p := finding.p_adjusted) is not None:
        facts.append(
            f"p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}, corrected for all the tests of this analysis."
        )
    st.caption(literal(" ".join(facts)))
