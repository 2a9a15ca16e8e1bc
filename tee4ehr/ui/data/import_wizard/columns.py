"""The wizard's first step, for tables: the first rows, and which column is what."""

from pathlib import Path
from zoneinfo import available_timezones

import streamlit as st

from drift.errors import InputError
from drift.tables import as_text
from drift.text import count
from tee4ehr.readers.tables.layout import Layout, lay_out
from tee4ehr.readers.tables.roles import IDS, OF_ROWS, OF_STAYS, PATIENTS, parse_map
from tee4ehr.readers.tables.table import Table
from tee4ehr.ui.common import audit
from tee4ehr.ui.common.parts import kept_tabs
from tee4ehr.ui.common.sharing import opaque
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.data.import_wizard.outcome import outcome_values
from tee4ehr.ui.data.import_wizard.state import Wizard
from tee4ehr.workspace.store import Workspace

ROLES = {
    "patient_id": ("Stay", "The id of the admission or encounter."),
    "person_id": ("Person", "Rows that have only this are linked to admissions by time."),
    "time": ("Time", "When it was sampled or given: a timestamp, or hours since admission."),
    "date": ("Date, if apart", "Where the date and the time of day are in two columns."),
    "variable": ("Variable", "The name of the test, drug or procedure. A wide table has none."),
    "value": ("Value", "Without one, rows are events without values."),
    "unit": ("Unit", None),
    "result_time": ("Result time", "A model sees the value only from then on."),
    "admitted": ("Admitted", "Hours count from here. Without it, from the stay's first row."),
    "discharged": ("Discharged", "A blank marks a stay that is still open."),
    "outcome": ("Outcome", "A blank is unknown, and not a survivor."),
    "outcome_time": ("Outcome time", "A stay counts only at the hours before its outcome."),
    "site": ("Site", None),
}
PER_LINE, SHOWN_ROWS, SHOWN_COLUMNS = 4, 4, 60


def show_columns(workspace: Workspace, wizard: Wizard) -> bool:
    """Says whether the tables could be opened."""
    try:
        layout = _layout(workspace, wizard)
    except InputError as error:
        st.error(literal(error))
        if wizard.options.map:
            st.button("Propose the columns afresh", on_click=wizard.choose, kwargs={"map": {}})
        return False
    names = sorted(table.path.name for table in layout.tables)
    if len(names) > 1 and not (wizard.options.patients and wizard.options.patients.is_absolute()):
        key = f"{wizard.id}-patient-table"
        st.selectbox(
            "The table with one row per stay",
            names,
            names.index(layout.patients.path.name) if layout.patients else None,
            key=key,
            on_change=lambda: wizard.choose(
                patients=st.session_state[key] and Path(st.session_state[key]), map={}
            ),
            width=320,
        )
    audit.note("shown in an import's first rows", _shown_ids(layout), wizard.source.title)
    titles = [_title(table) for table in layout.tables]
    tabs = kept_tabs("file", titles, lambda title: opaque(title.rpartition(" (")[0], wizard.id))
    for table, tab in zip(layout.tables, tabs, strict=True):
        with tab:
            st.dataframe(
                table.sample.iloc[:SHOWN_ROWS, :SHOWN_COLUMNS].apply(as_text).fillna(""), hide_index=True
            )
            _roles(wizard, layout, table)
    _spellings(wizard, layout)
    return True


def _layout(workspace: Workspace, wizard: Wizard) -> Layout:
    key = wizard.options.model_dump_json(include={"patients", "map", "ignore", "inputs", "encoding", "sheet"})
    if wizard.layout is None or wizard.layout[0] != key:
        with (
            st.spinner("Reading the first rows"),
            wizard.opened(workspace, wizard.options) as (path, options),
        ):
            wizard.layout = key, lay_out(path, options)
    return wizard.layout[1]


def _shown_ids(layout: Layout) -> list[str]:
    columns = [
        table.sample[table.roles[role]] for table in layout.tables for role in IDS if role in table.roles
    ]
    return sorted({cell for column in columns for cell in as_text(column.iloc[:SHOWN_ROWS]).dropna()})


def _title(table: Table) -> str:
    wide = f"wide, {count(len(table.variables), 'variable')}"
    return f"{literal(table.path.name)} ({'stays' if table.key == PATIENTS else wide if table.variables else 'long'})"


def _roles(wizard: Wizard, layout: Layout, table: Table) -> None:
    about_stays = table.key == PATIENTS or layout.patients is None
    roles = [*IDS, *OF_ROWS * (table.key != PATIENTS), *OF_STAYS * about_stays]
    roles = [role for role in ROLES if role in roles or role in table.roles]
    names = list(table.sample)

    def changed(role: str, key: str) -> None:
        chosen = st.session_state[key] or ""
        freed = {(table.key, other): "" for other, name in table.roles.items() if name == chosen}
        stated = parse_map(wizard.options.map) | freed | {(table.key, role): chosen}
        wizard.choose(map={".".join(filter(None, place)): name for place, name in stated.items()})

    for start in range(0, len(roles), PER_LINE):
        for role, cell in zip(roles[start : start + PER_LINE], st.columns(PER_LINE), strict=False):
            key = f"{wizard.id}-{table.path.name}-{role}"
            st.session_state[key] = table.roles.get(role)
            label, hint = ROLES[role]
            cell.selectbox(
                label,
                names,
                None,
                key=key,
                help=hint,
                placeholder="None",
                on_change=changed,
                args=(role, key),
            )


def _spellings(wizard: Wizard, layout: Layout) -> None:
    options, (first, second, third, _) = wizard.options, st.columns(PER_LINE)
    first.text_input(
        "Time format",
        options.time_format or "",
        placeholder="Recognised",
        help="Needed only where it is ambiguous: `%d/%m/%Y`, or minutes, days, excel or unix for numbers.",
        **wizard.widget("time_format"),
    )
    zones = sorted({*available_timezones(), *filter(None, [options.time_zone])})
    second.selectbox(
        "Time zone",
        zones,
        None,
        placeholder="Times as written",
        help="With a zone, hours stay right across a daylight-saving change.",
        **wizard.clearable("time_zone"),
    )
    with third:
        outcome_values(wizard, layout)
