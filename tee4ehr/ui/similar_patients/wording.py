"""Words and tables that the page's pieces share."""

import pandas as pd
import streamlit as st

from drift.text import capitalised
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.patient.answer import interval
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.words import words_for, yes_or_no
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common.sharing import csv_button
from tee4ehr.ui.common.text import literal

SIMILARITY = (
    "Pattern similarity is the cosine between two {0.stay}s' counts of each {0.lab}: "
    "1 for the same mix, 0 for none in common."
)


def text_table(table: pd.DataFrame, name: str, figures: pd.DataFrame | None = None) -> None:
    """Unlike a data grid, it wraps long cells. Where it rounds numbers, the download holds the `figures`."""
    st.table(table.map(literal).rename(columns=literal), hide_index=True, border="horizontal")
    csv_button(table if figures is None else figures, name)


def has_outcomes(cohort: Cohort) -> bool:
    return cohort.manifest.outcome_rate is not None


def facts_line(name: str, facts: dict[str, str]) -> str:
    return " · ".join(
        [f"**{literal(name)}**", *(literal(f"{label}: {value}") for label, value in facts.items())]
    )


def outcome_text(outcome: float, hour: float | None) -> str:
    return yes_or_no(outcome) + (f", at hour {hour:.0f}" if outcome == 1 and pd.notna(hour) else "")


def how_it_ended(patient: Patient) -> str:
    """How and when a stay of the cohort ended, in Markdown."""
    cohort = patient.cohort
    end = f"The record ends at {patient.last_hour:.0f} {words_for(cohort).time_unit}."
    if not has_outcomes(cohort):
        return end
    outcome = outcome_text(cohort.outcomes[patient.row], patient.facts.get("outcome_hour"))
    return f"{literal(capitalised(cohort.settings.outcome_label))}: **{outcome}**. {end}"


def span(outcomes: Outcomes) -> str:
    """The 95% interval of a rate."""
    ends = interval(outcomes)
    return f"{ends[0]:.0%} to {ends[1]:.0%}" if ends else "–"


def hours_between(first: float, last: float) -> str:
    ends = list(dict.fromkeys([f"{first:.0f}", f"{last:.0f}"]))
    return f"hour{'s' * (len(ends) - 1)} {'–'.join(ends)}"
