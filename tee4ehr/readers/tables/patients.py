"""The table of stays: ids, times, the outcome, and the facts as text."""

import pandas as pd

from drift.errors import InputError, Option
from drift.tables import as_text
from drift.tables.clocks import Clock
from tee4ehr.cohort.part import HIDDEN
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.tables.outcome_words import outcomes
from tee4ehr.readers.tables.roles import NAMES
from tee4ehr.readers.tables.table import Table
from tee4ehr.readers.tables.times import HOURS, stay_times

AS_WORDED = "outcome as worded"
TAKEN = {*NAMES, AS_WORDED, *HOURS.values(), *HIDDEN} - {
    "time",
    "date",
    "variable",
    "value",
    "unit",
    "result_time",
}


def read_stays(table: Table, cells: pd.DataFrame, clock: Clock, options: ImportOptions) -> pd.DataFrame:
    """The roles under their own names, and the facts as text."""
    stays = pd.DataFrame({_free(name): as_text(cells[name]) for name in table.facts}, cells.index)
    for role, name in table.roles.items():
        if role in ("patient_id", "person_id", "site"):
            stays[role] = as_ids(cells[name])
        elif role == "outcome":
            stays[role] = outcomes(cells[name], options, first_files=table.must_have_outcome)
            stays[AS_WORDED] = as_text(cells[name])
        elif role == "still_open":
            stays[role] = outcomes(cells[name], ImportOptions(), first_files=False) == 1
    stays = stays.join(stay_times(table, cells, clock))
    if "outcome" in stays:
        for name in stays.columns.intersection(["outcome_time", "outcome_hour"]):
            stays[name] = stays[name].mask(stays["outcome"] == 0)
    return stays.drop_duplicates()


def one_row_each(stays: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """From facts that are repeated on the rows of a stay, or given on only some of them."""
    by_stay = stays.sort_values(list(stays.columns)).groupby("patient_id")
    varying = by_stay.nunique() > 1
    for name in varying.columns[varying.any()]:
        if name in TAKEN:
            raise InputError(
                f"The {name} differs between the rows of the stay '{varying[name].idxmax()}'. Give one for each "
                f"stay, or leave it out with ",
                Option("map", f"{name}="),
                ".",
            )
        notes.append(f"'{name}' differs within {varying[name].sum():,} stays, where it is taken as unknown.")
    return by_stay.first().mask(varying).reset_index()


def _free(name: str) -> str:
    return f"{name} (as given)" if name in TAKEN else name
