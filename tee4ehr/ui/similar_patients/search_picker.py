"""How many neighbors, alike in what, and within which filters."""

import math

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drift.tables import Filter
from tee4ehr.analysis.neighbors import Search, admission_columns
from tee4ehr.analysis.patient.pool import MATCHES, matches
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common.sharing import keep, keep_number, keep_several, opaque
from tee4ehr.ui.common.text import literal

MOST_NEIGHBORS = 50
LABEL = "Number and filters"


def choose_search(results: Prepared, patient: Patient, notices: DeltaGenerator) -> Search:
    """A filter that can't apply stays chosen, for the next patient, and a notice says so."""
    cohort, kinds = results.cohort, matches(results.model)
    with st.popover(LABEL, icon=":material/tune:"):
        keep_number("k", 1, MOST_NEIGHBORS, 10)
        k = st.slider("Neighbors", 1, MOST_NEIGHBORS, key="k")
        keep("match", kinds, "both", str)
        match = st.segmented_control(
            "Alike in",
            kinds,
            format_func=MATCHES.__getitem__,
            key="match",
            required=True,
            help="The ordering pattern is which labs were ordered, and when, without their results. Physiology is "
            "the state that the model reads from the results, in the light of those orders.",
        )
        same = _columns(cohort, "The same as this patient in", "same", numeric=False)
        ranges = [
            _range(cohort, name) for name in _columns(cohort, "Within a range of", "ranges", numeric=True)
        ]
    unknown = [name for name in same if pd.isna(patient.facts[name])]
    backwards = [name for name, low, high in ranges if low > high]
    for names, why in (
        (unknown, "is unknown for this patient"),
        (backwards, "has a range that runs backwards"),
    ):
        for name in names:
            notices.warning(f"**{_title(cohort, name)}** {why}, so that filter is not applied.")
    return Search(
        k,
        match or "both",
        tuple(name for name in same if name not in unknown),
        tuple(str(Filter(name, low=low, high=high)) for name, low, high in ranges if low <= high),
    )


def active_filters(cohort: Cohort, patient: Patient, search: Search) -> list[str]:
    """In words: all that narrows the search."""
    title = cohort.settings.column_title
    return [
        *[f"Alike in {MATCHES[search.match].lower()} only"] * (search.match != "both"),
        *(f"{title(name)}: {patient.facts[name]}" for name in search.same),
        *(each.text(title(each.column)) for each in search.conditions(cohort)),
    ]


def _columns(cohort: Cohort, label: str, key: str, *, numeric: bool) -> list[str]:
    names = [
        name
        for name in admission_columns(cohort)
        if pd.api.types.is_numeric_dtype(cohort.patients[name]) == numeric
        and cohort.patients[name].notna().any()
    ]
    keep_several(key, names)
    if not names:
        return []
    return st.pills(
        label, names, selection_mode="multi", format_func=lambda name: _title(cohort, name), key=key
    )


def _range(cohort: Cohort, name: str) -> tuple[str, float, float]:
    values = cohort.patients[name]
    low, high, ends = float(math.floor(values.min())), float(math.ceil(values.max())), []
    for column, (end, default) in zip(st.columns(2), {"from": low, "to": high}.items(), strict=True):
        key = f"{end}-{opaque(name)}"
        keep_number(key, low, high, default)
        ends.append(
            column.number_input(f"{_title(cohort, name)} {end}", low, high, step=1.0, format="%g", key=key)
        )
    return name, ends[0], ends[1]


def _title(cohort: Cohort, name: str) -> str:
    return literal(cohort.settings.column_title(name))
