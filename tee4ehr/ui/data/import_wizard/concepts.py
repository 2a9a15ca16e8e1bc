"""The wizard's fields that correct which common test a variable is, and in which unit."""

import streamlit as st

from tee4ehr.analysis.importing import Preview
from tee4ehr.concepts import CONCEPTS
from tee4ehr.ui.data.import_wizard.state import Wizard

NONE = "None of these"


def show_concepts(wizard: Wizard, found: Preview) -> None:
    table = found.variables.set_index("name")
    matched = int((table["concept"] != "").sum())
    with st.expander(f"Common tests: {matched:,} of {len(table):,} variables"):
        first, second, third = st.columns(3)
        name = first.selectbox("Variable to correct", table.index, None, key=f"{wizard.id}-corrected")
        if name is None:
            return
        concept, unit, unit_is = table.loc[name, ["concept", "unit", "unit_is"]]
        with second:
            titles = {"": NONE} | {key: each.title for key, each in CONCEPTS.items()}
            _correction(wizard, "Concept", "concepts", name, titles, concept)
        if concept and unit_is != "stated":
            with third:
                units = {each: each for each in (unit, *CONCEPTS[concept].units) if each}
                _correction(wizard, "Its unit", "units", name, units, unit or None)


def _correction(
    wizard: Wizard, label: str, option: str, name: str, titles: dict[str, str], now: str | None
) -> None:
    key, chosen = f"{wizard.id}-{option}-{name}", getattr(wizard.options, option)
    st.session_state[key] = chosen[name] if chosen.get(name) in titles else now

    def changed() -> None:
        others = {each: value for each, value in chosen.items() if each != name}
        picked = st.session_state[key]
        wizard.choose(**{option: others if picked is None else others | {name: picked}})

    st.selectbox(label, list(titles), None, titles.__getitem__, key=key, on_change=changed)
