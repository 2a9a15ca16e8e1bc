"""The report's captions, cut down for the page."""

import streamlit as st

from tee4ehr.ui.common.text import caveat, literal


def explained(caption: str, more: str = "") -> None:
    """Its first sentence, with the others and the Markdown `more` behind it."""
    first, stop, rest = caption.partition(". ")
    if behind := f"{literal(rest)}\n\n{more}".strip():
        caveat(literal(first + stop), behind)
    else:
        st.caption(literal(first))
