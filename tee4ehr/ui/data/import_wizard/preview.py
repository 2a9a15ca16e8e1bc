"""The wizard's third step: what would be stored."""

import streamlit as st

from drift.tables.identifiers import in_words
from tee4ehr.analysis.importing import Preview
from tee4ehr.ui.common.parts import kept_tabs
from tee4ehr.ui.common.shell import simulated_mark
from tee4ehr.ui.common.text import literal


def show_preview(found: Preview) -> None:
    if found.simulated:
        simulated_mark()
    figures = {
        "Stays": f"{found.patients:,}",
        "Observations": f"{found.observations:,}",
        "Events": f"{found.events:,}",
        "Outcome rate": "Unknown" if found.outcome_rate is None else f"{found.outcome_rate:.1%}",
    }
    for cell, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        cell.metric(label, figure)
    period = [f"Admitted from {found.period[0]} to {found.period[1]}."] if found.period else []
    st.markdown(literal(" ".join([*period, *found.summary])))
    kept = found.settled.get("keep_identifiers", ())
    if left := {
        name: kind for name, kind in found.settled.get("identifiers", {}).items() if name not in kept
    }:
        st.info(
            f"Not stored, since they identify people: {literal(in_words(left))}.",
            icon=":material/shield_person:",
        )
    for caution in found.cautions:
        st.warning(literal(caution))
    variables, dropped, notes = kept_tabs(
        "part",
        [
            f"Variables ({len(found.variables):,})",
            f"Rows left out ({sum(found.dropped.values()):,})",
            f"Notes ({len(found.notes):,})",
        ],
    )
    table = found.variables.sort_values("stays", ascending=False).rename(
        columns=lambda name: name.replace("_", " ").capitalize()
    )
    table = table if table["Label"].any() else table.drop(columns="Label")
    variables.dataframe(table, hide_index=True, placeholder="", height=min(320, 38 + 35 * len(table)))
    with dropped:
        for reason, rows in found.dropped.items():
            st.markdown(f"**{rows:,}**: {literal(reason)}")
            if examples := found.examples.get(reason):
                st.caption("  \n".join(map(literal, examples)))
    notes.markdown("\n".join(f"- {literal(note)}" for note in found.notes))
