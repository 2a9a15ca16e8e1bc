"""The wizard's fields for how the files are opened, and for which of their rows count."""

import streamlit as st

from tee4ehr.ui.data.import_wizard.state import Wizard

KEPT = {"voided": "Voided results", "unlisted": "Visits that the patient table lacks"}
SPELLINGS = {
    "encoding": ("Encoding", "Recognised"),
    "time_zone": ("Time zone", "Such as Europe/Berlin"),
    "time_format": ("Time format", "Recognised"),
}


def show_reading(wizard: Wizard) -> None:
    """For a format whose columns are known."""
    if taken := [option for option in SPELLINGS if option in wizard.takes]:
        with st.expander("How the files are written"), st.container(horizontal=True):
            for option in taken:
                label, hint = SPELLINGS[option]
                st.text_input(
                    label, getattr(wizard.options, option) or "", placeholder=hint, **wizard.widget(option)
                )


def show_rows(wizard: Wizard) -> None:
    options = wizard.options
    with st.expander("Encoding, sheet, and which rows count"):
        with st.container(horizontal=True):
            st.text_input(
                "Encoding", options.encoding or "", placeholder="Recognised", **wizard.widget("encoding")
            )
            st.text_input(
                "Sheet", options.sheet or "", placeholder="The workbook's table", **wizard.widget("sheet")
            )
            st.multiselect(
                "Keep",
                list(KEPT),
                options.keep,
                KEPT.__getitem__,
                placeholder="Neither",
                **wizard.widget("keep"),
            )
        with st.container(horizontal=True):
            st.multiselect(
                "Where",
                options.where,
                options.where,
                accept_new_options=True,
                placeholder="Such as Class=Inpatient or Age=18..",
                help="Only rows that meet all of these conditions are imported.",
                **wizard.widget("where", str(options.where)),
            )
            st.multiselect(
                "Missing",
                options.missing,
                options.missing,
                accept_new_options=True,
                placeholder="Further codes for no value, such as -1",
                **wizard.widget("missing", str(options.missing)),
            )
