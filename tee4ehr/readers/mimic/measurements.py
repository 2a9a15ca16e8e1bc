"""Labs, which are events, and charted values, which are not. Both count from when they were stored."""

from collections import Counter

from drift.errors import InputError
from drift.progress import Progress, part
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.folder import Folder

SHARED = "subject_id hadm_id itemid charttime storetime value valuenum valueuom"
NO_NUMBER = "charted without a number"
LAB_COPY = "charted copy of a lab result"
MASKED = "___"


def add_measurements(
    tables: Folder, records: RawRecords, in_icu: bool, progress: Progress
) -> tuple[Variable, ...]:
    """Returns the items that the dictionaries describe. A variable's name is its itemid, as labels repeat."""
    if "labevents" not in tables and "chartevents" not in tables:
        raise InputError(f"'{tables.path.name}' looks like MIMIC-IV, but has no table labevents.")
    variables: list[Variable] = []
    if "labevents" in tables:
        variables += _lab_items(tables, records)
        stay = "NULL" if in_icu else "hadm_id"
        _add(tables, records, "labevents", SHARED, stay, "NULL", part(progress, 0, 0.4))
    if "chartevents" in tables:
        variables += _charted_items(tables, records)
        problem = f"CASE WHEN valuenum IS NULL THEN '{NO_NUMBER}'"
        if "labevents" in tables:
            problem += (
                f" WHEN itemid IN (SELECT itemid FROM d_items WHERE category = 'Labs') THEN '{LAB_COPY}'"
            )
        stay = "stay_id" if in_icu else "hadm_id"
        _add(
            tables,
            records,
            "chartevents",
            f"{SHARED} stay_id",
            stay,
            f"{problem} END",
            part(progress, 0.4, 1),
        )
    else:
        records.ledger.notes.append("There is no table chartevents, so the stays have no vitals.")
    return tuple(variables)


def _add(
    tables: Folder, records: RawRecords, name: str, columns: str, stay: str, problem: str, progress: Progress
) -> None:
    """Where a lab has no `valuenum`, a plain or bounded number in `value` counts."""
    for batch in tables.batches(name, columns, "", records.ledger, progress):
        records.database.register("batch", batch)
        records.add_query(
            rf"""SELECT {stay} AS stay, subject_id AS person, itemid AS variable, nullif(trim(valueuom), '') AS unit,
                try_cast(charttime AS TIMESTAMP) AS stamp, try_cast(storetime AS TIMESTAMP) AS result_stamp,
                if(valuenum IS NULL, left(nullif(batch.value, '{MASKED}'), 30), NULL) AS text,
                try_cast(coalesce(valuenum, regexp_extract(text, '^[<>]?=? ?(\d*\.?\d+)$', 1)) AS DOUBLE) AS value,
                {problem} AS problem
            FROM batch"""
        )
        records.database.unregister("batch")


def _lab_items(tables: Folder, records: RawRecords) -> list[Variable]:
    """Five items are called Glucose, so a label names its fluid and, in a blood gas with a namesake, that too."""
    tables.view(records, "d_labitems", "itemid label fluid category")
    items = records.database.sql(
        """SELECT itemid, coalesce(nullif(trim(label), ''), 'Lab ' || itemid), coalesce(fluid, 'Blood'),
        coalesce(category, '') FROM d_labitems WHERE itemid IS NOT NULL"""
    ).fetchall()
    outside_gas = Counter((label, fluid) for _, label, fluid, category in items if category != "Blood Gas")
    variables = []
    for itemid, label, fluid, category in items:
        if fluid != "Blood" and fluid.casefold() not in label.casefold():
            label = f"{label}, {fluid.lower()}"
        elif category == "Blood Gas" and outside_gas[label, fluid]:
            label = f"{label}, blood gas"
        panel = category if fluid == "Blood" else fluid
        variables.append(Variable(name=itemid, label=label, panel=panel.capitalize()))
    return variables


def _charted_items(tables: Folder, records: RawRecords) -> list[Variable]:
    tables.view(records, "d_items", "itemid label category")
    items = records.database.sql("SELECT itemid, coalesce(label, '') FROM d_items WHERE itemid IS NOT NULL")
    return [Variable(name=itemid, label=label, event=False) for itemid, label in items.fetchall()]
