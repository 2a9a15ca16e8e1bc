"""The report's captions, cut down for the page."""

import streamlit as st

from drift.report.wording import Caption
from tee4ehr.ui.common.text import caveat, literal


def explained(caption: str, more: str = "") -> None:
    """The line of a `Caption`, with the rest and the Markdown `more` behind it."""
    line, rest = (caption.line, caption.more) if isinstance(caption, Caption) else (caption, "")
    if behind := f"{literal(rest)}\n\n{more}".strip():
        caveat(literal(line), behind)
    else:
        st.caption(literal(line))
