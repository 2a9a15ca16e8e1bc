"""The models in the workspace, how good the chosen one is, and training a new one."""

import streamlit as st

from tee4ehr.ui.common import address
from tee4ehr.ui.common.erasing import delete_model_form, tell_what_went
from tee4ehr.ui.common.jobs import READ_ONLY, follow_and_open
from tee4ehr.ui.common.parts import fold, kept_tabs
from tee4ehr.ui.common.results import map_button
from tee4ehr.ui.common.shell import link, offered_models, start_page
from tee4ehr.ui.models.adapt import adapt_tab
from tee4ehr.ui.models.all_models import model_table
from tee4ehr.ui.models.card import model_card
from tee4ehr.ui.models.side_by_side import side_by_side
from tee4ehr.ui.models.train_form import TRAINING, train_form

page = start_page("Models")
with st.container():  # The tabs keep their place when a message comes or goes.
    tell_what_went()
    training = follow_and_open(page, TRAINING, "Models")
chosen, adapting, beside, every, new = kept_tabs(
    "tab", ["This model", "Adapt", "Side by side", "All models", "Train a model"]
)

with chosen, page.plain_errors():
    if page.cohort is None or (
        page.model is None and address.is_missing("model") and offered_models(page.workspace, page.cohort)
    ):
        st.info("Choose a cohort and a model in the sidebar first.")
    elif page.model is None:
        st.info("This cohort has no model yet.")
        if not training:
            map_button(page)
    elif chosen.open:
        model_card(page, page.model, page.cohort)

with adapting, page.plain_errors():
    if page.cohort is None or page.model is None:
        st.info("Choose a model in the sidebar first.")
    elif adapting.open:
        adapt_tab(page, page.model, page.cohort, busy=training)

with beside, page.plain_errors():
    if page.cohort is None or page.model is None:
        st.info("Choose a model in the sidebar first.")
    elif beside.open:
        side_by_side(page, page.model, page.cohort)

with every:
    model_table(page)
    if not page.workspace.read_only:
        with fold("Delete a model", "delete"):
            delete_model_form(page)

with new:
    if page.workspace.read_only:
        st.info(READ_ONLY)
    elif page.cohort is None:
        st.info("A model needs a cohort to learn from.")
        link("Data", "Download or import one")
    else:
        train_form(page, page.cohort, busy=training)
