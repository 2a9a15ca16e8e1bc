"""The tab "Adapt"."""

import streamlit as st

from drift.tables import filter_rows
from tee4ehr.api.requests import AdaptRequest
from tee4ehr.api.results.adapting import AdaptedModel
from tee4ehr.api.study import Study
from tee4ehr.cohort import Cohort
from tee4ehr.figures.adapting import methods_figure
from tee4ehr.training.models import Model
from tee4ehr.training.models.adaptation import TITLES
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.jobs import READ_ONLY, start
from tee4ehr.ui.common.sharing import show_table, toolbar
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.models.train_form import TRAINING, held_out_conditions

COLUMNS = {
    "method": "In cross-validation",
    "auroc": "AUROC",
    "observed_expected": "Observed / expected",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "verdict": "Verdict",
}
RULE = (
    "Untouched, recalibrated, fine-tuned and retrained are compared by cross-validation on the training stays. "
    "A method gives way only if a more complex one predicts better beyond chance, or if its risks are too high "
    "or too low. Stays that the model learnt from are left out."
)


def adapt_tab(page: Page, model: Model, cohort: Cohort, *, busy: bool) -> None:
    if model.card.adaptation and model.is_own(cohort):
        _comparison(AdaptedModel(Study(page.workspace, model, cohort)))
    elif reason := model.why_not_adaptable(cohort):
        st.info(literal(reason))
    elif page.workspace.read_only:
        st.info(READ_ONLY)
    else:
        _form(page, model, cohort, busy=busy)


def _comparison(found: AdaptedModel) -> None:
    st.plotly_chart(methods_figure(found.adaptation), key="adaptation", config=toolbar("adaptation"))
    caveat(literal(found.choice), RULE)
    st.markdown(literal(found.result))
    table = found.table.round(3).replace({"method": TITLES}).rename(columns=COLUMNS)
    show_table(table, "adaptation", hide_index=True)


def _form(page: Page, model: Model, cohort: Cohort, *, busy: bool) -> None:
    with st.form("adapt-form"):
        caveat(
            f"Fits the model **{literal(model.name)}** to the cohort **{literal(cohort.name)}**, as simply as will do.",
            RULE,
        )
        name = st.text_input("Name of the adapted model").strip()
        only = st.text_area(
            "Only these stays",
            height=68,
            placeholder="All, or such as: admitted=2024-03..",
            help="One condition a line. After a watch's finding, take the stays since it began, "
            "as earlier ones dilute the change.",
        )
        with st.expander("More choices"):
            test = held_out_conditions()
        submitted = st.form_submit_button("Adapt", type="primary", disabled=busy)
    if submitted:
        catalog.check_new_name(page.workspace, "model", name)
        where = [line.strip() for line in only.splitlines() if line.strip()]
        for conditions in (where, test):
            filter_rows(cohort.patients, conditions)
        request = AdaptRequest(
            model=model.name, cohort=cohort.name, name=name, where=tuple(where), test=tuple(test)
        )
        start(page, page.own(TRAINING), f"Adapt {model.name} as {name}", request)
        st.rerun()
