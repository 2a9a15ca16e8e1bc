"""The methods behind the Drift page's findings, in the paper's order. Only the open tab is drawn."""

from functools import partial

import pandas as pd
import streamlit as st

from drift.detection.wording import METRICS
from drift.figures import characterization as step2
from drift.figures import feature_heatmap, timeline
from drift.figures.case_mix import case_mix_figure, performance_figure, split_figure
from drift.figures.detection import MOST_FEATURES
from drift.figures.shares import profile_figure
from drift.prepared import MIN_PERIOD_ROWS
from drift.records.characterization import Characterization
from drift.report import wording
from drift.result import Result
from tee4ehr.ui.common.parts import fold, kept_tabs, switch
from tee4ehr.ui.common.sharing import csv_button, keep, pick
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.drift.captions import explained
from tee4ehr.ui.drift.data_picker import Data, result_of
from tee4ehr.ui.drift.findings import all_findings, bullets, chart
from tee4ehr.ui.drift.model_scores import model_scores
from tee4ehr.ui.drift.semantics_tab import clusters, explorer, shifts

REFERENCES = {"first": "The first period", "previous": "The period before"}
RULES = {"shuffle": "What chance gives", "2sd": "Mean + 2 SD"}


def methods(page: Page, data: Data, result: Result) -> None:
    found = result.characterization
    tabs: dict[str, list[object]] = {
        "Findings": [result.findings and partial(all_findings, page, data)],
        "Detection": [result.detection and partial(detection, page, data)],
        "Columns": [result.detection and partial(heatmap, page, data), result.profiles and columns],
        "Outcome": [
            found and outcome,
            case_mix if result.case_mix or result.performance else None,
            found and found.codes and partial(diagnoses, found),
        ],
        "Codes and values": [result.semantics and partial(step_3, page, data)],
        "Model": [result.model and model_scores],
        "In words": [in_words],
    }
    offered = {title: parts for title, each in tabs.items() if (parts := list(filter(callable, each)))}
    for tab, parts in zip(kept_tabs("tab", list(offered)), offered.values(), strict=True):
        if tab.open:
            with tab:
                for draw in parts:
                    draw(result)


def step_3(page: Page, data: Data, result: Result) -> None:
    shifts(result)
    if result.semantics and result.semantics.clustering:
        _heading("Clusters of patients")
        clusters(result)
    with fold("Explore any code or value", "explore") as opened:
        if opened:
            explorer(page, data, result)


def detection(page: Page, data: Data, result: Result) -> None:
    if shown := _detected(page, data, result):
        normalised = switch(
            "Scale 0 to 1", "scaled", help="Each metric from its lowest value to its highest."
        )
        chart(timeline(shown, normalised=normalised), "timeline")
        meanings = "\n".join(f"- **{metric.title}.** {metric.meaning}" for metric in METRICS.values())
        explained(wording.suited(result, wording.BANDS[shown.options.rule]), meanings)
        csv_button(_by_period(shown), "drift-by-period")


def heatmap(page: Page, data: Data, result: Result) -> None:
    shown = _detected(page, data, result)
    if shown and shown.detection and (total := len(shown.detection.by_feature)):
        most = f"These are the {MOST_FEATURES} of {total:,} that differ most. " * (total > MOST_FEATURES)
        _heading(
            wording.suited(result, "Which columns differ, and when"),
            wording.Caption(most.strip(), wording.HEATMAP) if most else wording.HEATMAP,
        )
        chart(feature_heatmap(shown), "heatmap")


def _detected(page: Page, data: Data, result: Result) -> Result | None:
    """Step 1 with the chosen reference and band, once it is there."""
    labels = {each.label: each.label for each in result.periods if each.tested_rows >= MIN_PERIOD_ROWS}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        references = (REFERENCES if result.ordered else {"first": "The rest"}) | labels
        reference = pick("Compare with", "reference", references, format_func=references.__getitem__)
        rule = pick("Band", "band", RULES, str, format_func=RULES.__getitem__)
    shown: Result | None = result
    if (reference, rule) != (result.options.reference, result.options.rule):
        options = result.options.model_copy(update={"reference": reference, "rule": rule, "steps": (1,)})
        shown = result_of(page, data, options, "drift-detection")
    if shown is None or shown.detection is None:
        return None
    if not any(shown.detection.references):
        st.info(
            f"Detection needs a column to compare, and two {result.noun}s of {MIN_PERIOD_ROWS} rows or more."
        )
        return None
    return shown


def columns(result: Result) -> None:
    changed = [finding.feature for finding in result.findings if finding.feature in result.profiles]
    names = list(dict.fromkeys([*changed, *result.profiles]))
    _heading(wording.suited(result, "Any column over time"))
    name = pick("Column", "column", names, format_func=result.options.title)
    chart(profile_figure(result, name), "column")


def outcome(result: Result) -> None:
    found = result.characterization
    assert found is not None
    chapter = None
    if found.chapters:
        keep("chapter", found.chapters, None)
        chapter = st.selectbox("ICD chapter", found.chapters, None, key="chapter", placeholder="All patients")
    profiles = (found.chapters[chapter] if chapter else found.overall).profiles
    explained(wording.suited(result, wording.DESCRIPTIVE))
    left, right = st.columns(2, gap="large")
    with left:
        _heading(wording.suited(result, "The outcome over time"))
        chart(step2.class_shares(result, chapter, small=True), "classes")
    if not profiles:
        return
    with right:
        _heading(wording.suited(result, "How far the average patient has moved"))
        chart(step2.centroid_figure(result, chapter), "centroids")
    _heading("Who has the outcome")
    variable = pick("Described by", "described", wording.most_informative(profiles))
    chart(step2.profile_figure(result, variable, chapter, small=True), "who")
    _heading("What goes with the outcome")
    method = pick("Measure", "measure", step2.METHODS, str, format_func=step2.METHODS.__getitem__)
    chart(step2.association_heatmap(result, method, chapter), "associations")


def case_mix(result: Result) -> None:
    if mix := result.case_mix:
        for split in mix.disagreements[:1]:
            st.warning(literal(split.text), icon=":material/balance:")
        _heading("Observed and expected", wording.adjusted_on(result))
        chart(case_mix_figure(result, small=True), "case-mix")
        if result.ordered:
            _heading("Each change, split in two")
            chart(split_figure(result, small=True), "splits")
        if mix.left_out:
            with fold("Columns that aren't adjusted on", "unadjusted"):
                bullets([f"{result.options.title(name)} {why}" for name, why in mix.left_out.items()])
    if result.performance:
        _heading("A model of the past", wording.trained_on(result))
        chart(performance_figure(result, small=True), "performance")


def diagnoses(found: Characterization, result: Result) -> None:
    courses = {(name, code): course for name, codes in found.codes.items() for code, course in codes.items()}
    _heading(wording.suited(result, "Any code over time"))
    picked = pick(
        "Code, by number or name",
        "code",
        sorted(courses, key=lambda key: -sum(courses[key].outcomes)),
        format_func=lambda key: f"{wording.code_title(result, *key)} · {result.options.title(key[0])}",
    )
    chart(step2.course_figure(result, courses[picked], small=True), "course")
    if not found.chapters:
        return
    _heading("By ICD chapter", wording.suited(result, wording.DESCRIPTIVE))
    views = ["Cases", "Outcome", *step2.METHODS.values()]
    view = pick("Show", "chapters", views)
    if method := next((name for name, title in step2.METHODS.items() if title == view), None):
        chart(step2.association_heatmap(result, method, of_chapters=True), "chapters")
    else:
        chart(step2.chapter_heatmap(result, cases=view == "Cases", small=True), "chapters")


def in_words(result: Result) -> None:
    bullets(result.summary)
    _heading("What was read")
    bullets(result.remarks)


def _by_period(result: Result) -> pd.DataFrame:
    shown = {"label", "rows", "outcome_rate", "outcome_mean", "expected_rate"}
    shown |= {"open_rows"} if result.options.still_open else set()
    table = pd.DataFrame([period.model_dump(include=shown) for period in result.periods])
    for name, signal in (result.detection.metrics if result.detection else {}).items():
        table[name], table[f"{name}_band"] = signal.values, signal.band
    return table.dropna(axis="columns", how="all")


def _heading(title: str, caption: str = "") -> None:
    st.subheader(title, anchor=False)
    if caption:
        explained(caption)
