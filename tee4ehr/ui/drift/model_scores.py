"""What the Drift page adds for a cohort: the model's scores, and the way from a finding to its patients."""

import pandas as pd
import streamlit as st

from drift.figures.monitoring import model_figure
from drift.records.findings import Finding
from drift.report.wording import HELD_OUT, suited
from drift.result import Result
from tee4ehr.analysis.monitoring.finding_stays import compared_stays
from tee4ehr.training.minimum_events import too_few
from tee4ehr.ui.common.parts import switch
from tee4ehr.ui.common.sharing import show_table, toolbar
from tee4ehr.ui.common.shell import PAGES, Page
from tee4ehr.ui.common.subgroups import open_subgroups
from tee4ehr.ui.drift.captions import explained
from tee4ehr.ui.drift.data_picker import Data

PERCENT = st.column_config.NumberColumn(format="percent", step=0.001)
SCORE = st.column_config.NumberColumn(format="%.2f")
FORMATS = {
    "AUROC": SCORE,
    "AUROC, lower": SCORE,
    "AUROC, upper": SCORE,
    "Predicted": PERCENT,
    "Observed": PERCENT,
}


def model_scores(result: Result) -> None:
    assert result.model is not None
    if not result.model.spans:
        st.info(too_few("the held-out patients"))
        return
    st.plotly_chart(model_figure(result), key="drift-model", config=toolbar("model-by-period"))
    explained(suited(result, HELD_OUT))
    each = result.model.spans != result.model.periods and switch(
        "List each period alone" if result.ordered else "List the small groups too", "each"
    )
    rows = [
        (
            result.span_label(span),
            span.rows,
            span.outcomes,
            span.auroc,
            *(span.auroc_interval or (None, None)),
            *(None if rate is None else round(rate, 3) for rate in (span.predicted, span.observed)),
        )
        for span in (result.model.periods if each else result.model.spans)
    ]
    table = pd.DataFrame(
        rows,
        columns=[result.noun.capitalize(), "Held-out stays", "With the outcome", *FORMATS],
    )
    show_table(table, "model-by-period", column_config=FORMATS)


def patients_behind(page: Page, data: Data, result: Result, finding: Finding, key: str) -> None:
    """Two buttons that save the finding's two sides as subgroups, and open a page on them."""
    if data.subject.model is None:
        return
    with st.container(horizontal=True):
        to_map = st.button("These patients on the map", key=f"drift-{key}-map", icon=PAGES["Patient map"][1])
        to_attention = st.button(
            f"Their attention, {'before and after' if result.ordered else 'against the rest'}",
            key=f"drift-{key}-attention",
            icon=PAGES["Attention"][1],
        )
    if to_map or to_attention:
        with page.plain_errors():
            before, after = compared_stays(data.frame, result, finding)
            open_subgroups(page, before, after, "Patient map" if to_map else "Attention")
