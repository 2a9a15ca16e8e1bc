"""Fields for conditions on the columns of a patient table."""

import pandas as pd
import streamlit as st

from drift.tables import Filter, as_text
from tee4ehr.analysis.grouping import ID_COLUMNS
from tee4ehr.analysis.grouping.describing import column_title
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common.text import literal

MOST_AS_LEVELS = 7


def filterable(cohort: Cohort, table: pd.DataFrame) -> list[str]:
    hidden = {*ID_COLUMNS, *cohort.settings.lists}
    return [name for name in table if name not in hidden and table[name].notna().any()]


def filter_fields(label: str, cohort: Cohort, table: pd.DataFrame, key: str = "") -> list[Filter]:
    """A choice of columns, and a field for each. Returns those that are filled in."""
    chosen = st.multiselect(
        label,
        filterable(cohort, table),
        format_func=lambda name: column_title(cohort, name),
        key=f"{key}columns",
    )
    filters = [filter_field(table[name], literal(column_title(cohort, name)), key) for name in chosen]
    return [each for each in filters if is_filled(each)]


def is_filled(condition: Filter) -> bool:
    return bool(condition.values) or condition.low is not None or condition.high is not None


def filter_field(column: pd.Series, title: str, key: str) -> Filter:
    name, ends = str(column.name), ("from", "to")
    if pd.api.types.is_datetime64_any_dtype(column):
        first, last = column.min().date(), column.max().date()
        with st.container(horizontal=True):
            days = [
                st.date_input(f"{title} {end}", None, first, last, key=f"{key}{end}-{name}") for end in ends
            ]
        return Filter(name, (), *(pd.Timestamp(day) if day else None for day in days))
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_AS_LEVELS:
        with st.container(horizontal=True):
            low, high = (
                st.number_input(
                    f"{title} {end}",
                    value=None,
                    format="%g",
                    placeholder=f"{hint:g}",
                    key=f"{key}{end}-{name}",
                )
                for end, hint in zip(ends, (column.min(), column.max()), strict=True)
            )
        return Filter(name, (), low, high)
    counts = as_text(column).fillna("").value_counts().to_dict()
    words = {"": "Not recorded"} | ({"1": "Yes", "0": "No"} if name == "outcome" else {})
    values = st.multiselect(
        title,
        list(counts),
        format_func=lambda value: f"{words.get(value, value)} ({counts[value]:,})",
        key=f"{key}is-{name}",
    )
    return Filter(name, tuple(values))
