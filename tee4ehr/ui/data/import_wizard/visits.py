"""The wizard's choice of which kinds of visit count as stays."""

import streamlit as st

from tee4ehr.ui.data.import_wizard.state import Wizard
from tee4ehr.workspace.store import content_key


def show_visits(wizard: Wizard) -> None:
    counts = {each.kind: each.visits for each in wizard.visits}
    chosen = [each.kind for each in wizard.visits if each.stays]
    st.multiselect(
        "Visits that count as stays",
        list(counts),
        chosen,
        format_func=lambda kind: f"{kind}: {counts[kind]:,}",
        placeholder="Choose at least one kind",
        help="Each kind is shown with its number of visits.",
        **wizard.widget("visits", content_key("kinds", list(counts))),
    )
