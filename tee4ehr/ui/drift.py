"""The pieces of the Drift page."""

import streamlit as st

from drift.detection.wording import METRICS, drifted
from drift.figures import feature_heatmap, timeline
from drift.figures.detection import MOST_FEATURES
from drift.result import Result
from tee4ehr.ui.text import literal

CHART = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
BANDS = {
    "shuffle": "Grey is what chance alone gives at each period's size. Where nothing changes, "
    "fewer than 1 in 20 timelines have any point above it.",
    "2sd": "Grey ends 2 SD above each metric's own mean. That marks periods that stand out from the others, "
    "and is no test: it can miss a lasting change, and mark chance.",
}


def summary(result: Result) -> None:
    changed = result.detection is not None and any(drifted(result.detection))
    first, *others = map(literal, result.summary)
    st.info("  \n".join([f"**{first}**", *others]), icon=f":material/{'timeline' if changed else 'info'}:")


def metrics(result: Result) -> None:
    if result.detection is None or not any(result.detection.references):
        return
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(BANDS[result.options.rule])
        normalised = st.toggle("Scale 0 to 1", help="Each metric from its lowest value to its highest.")
    chart.plotly_chart(timeline(result, normalised=normalised), key="drift-timeline", config=CHART)


def features(result: Result) -> None:
    if result.detection is None or not result.detection.by_feature:
        return
    st.header("Which columns differ, and when", anchor=False)
    total = len(result.detection.by_feature)
    shown = f" These are the {MOST_FEATURES} of {total:,} that differ most." if total > MOST_FEATURES else ""
    st.caption(
        f"A grey cell is within its band. A blank counts as a value, so changes in recording show too.{shown}"
    )
    st.plotly_chart(feature_heatmap(result), key="drift-heatmap", config=CHART)


def method(result: Result) -> None:
    with st.expander("What was read, and what the five metrics mean"):
        st.markdown("\n".join(f"- {literal(remark)}" for remark in result.remarks))
        st.markdown("\n".join(f"- **{metric.title}.** {metric.meaning}" for metric in METRICS.values()))
