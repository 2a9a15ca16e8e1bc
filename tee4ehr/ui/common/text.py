"""Wording that pages share, and how users' text gets into Markdown."""

import math
import re
import string

import streamlit as st

from drift.errors import InputError, Option
from tee4ehr.cohort import Cohort

WORD_JOINER = "\u2060"
PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Streamlit finds links, emoji, icons and arrows after Markdown's escapes are gone.
FOUND_LATER = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
FIELDS = {
    "map": "the lists under “Columns”",
    "window": "“Observation window”",
    "test": "“Hold out for the test”",
}
"""The options whose field on a page isn't called as they are."""


def as_field(option: Option) -> str:
    return FIELDS.get(option.name, f"“{option.name.replace('_', ' ').capitalize()}”")


def literal(text: object) -> str:
    """Text that Markdown shows as it is, on one line: no emphasis, link, image, formula or icon."""
    if isinstance(text, InputError):
        text = text.worded(as_field)
    line = FOUND_LATER.sub(WORD_JOINER, " ".join(str(text).split()))
    return PUNCTUATION.sub(r"\\\g<0>", line)


def caveat(line: str, more: str) -> None:
    """One line of Markdown, with the rest behind a mark that the mouse or the keyboard opens."""
    st.caption(line, help=more, width="content")


def score(value: float | None) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:.3f}"


def outcome_sentence(cohort: Cohort) -> str:
    outcomes = cohort.patients["outcome"]
    if not outcomes.count():
        return "No outcome is known."
    label = literal(cohort.settings.outcome_label)
    return f"{outcomes.sum():,.0f} of {outcomes.count():,} ({outcomes.mean():.1%}) {label}."
