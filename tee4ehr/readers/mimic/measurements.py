"""Labs, which are events, and charted values, which are not. Both count from when they were stored."""

from collections import Counter

from drift.errors import InputError
from drift.progress import Progress, part
from drift.tables.results import Kind
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.mimic.comments import FROM_COMMENTS, first_sentence, store_comment_results
from tee4ehr.readers.mimic.items import BEDSIDE, LAB_COPY, MASKED, NO_NUMBER
from tee4ehr.readers.results import store_results

SHARED = "subject_id hadm_id itemid charttime storetime value valuenum valueuom"
ROW = """subject_id AS person, itemid AS variable, nullif(trim(valueuom), '') AS unit,
    try_cast(charttime AS TIMESTAMP) AS stamp, try_cast(storetime AS TIMESTAMP) AS result_stamp"""
WORDS = f"left(nullif(batch.value, '{MASKED}'), 30)"


def add_measurements(
    tables: Folder, records: RawRecords, in_icu: bool, progress: Progress
) -> tuple[Variable, ...]:
    """Returns the items that the dictionaries describe. A variable's name is its itemid, as labels repeat."""
    if "labevents" not in tables and "chartevents" not in tables:
        raise InputError(f"'{tables.path.name}' looks like MIMIC-IV, but has no table labevents.")
    variables: list[Variable] = []
    if "labevents" in tables:
        variables += _lab_items(tables, records)
        _add_labs(tables, records, "NULL" if in_icu else "hadm_id", part(progress, 0, 0.4))
    if "chartevents" in tables:
        variables += _charted_items(tables, records)
        _add_charted(tables, records, "stay_id" if in_icu else "hadm_id", part(progress, 0.4, 1))
    else:
        records.ledger.notes.append("There is no table chartevents, so the stays have no vitals.")
    return tuple(variables)


def _add_labs(tables: Folder, records: RawRecords, stay: str, progress: Progress) -> None:
    """Without `valuenum`, the result is in `value`, or else in `comments`, of which nothing else is kept."""
    database = records.database
    database.execute("CREATE TABLE worded AS SELECT *, text AS sentence FROM inserted LIMIT 0")
    for batch in tables.batches("labevents", SHARED, "comments", records.ledger, progress):
        database.register("batch", batch)
        records.add_query(
            f"""SELECT {stay} AS stay, {ROW}, try_cast(valuenum AS DOUBLE) AS value
            FROM batch WHERE valuenum IS NOT NULL"""
        )
        database.execute(
            f"""INSERT INTO worded BY NAME SELECT {stay} AS stay, {ROW}, {WORDS} AS text,
                if(text IS NULL, {first_sentence("comments")}, NULL) AS sentence
            FROM batch WHERE valuenum IS NULL"""
        )
        database.unregister("batch")
    store_comment_results(database, "SELECT sentence, unit FROM worded")
    store_results(database, "SELECT text FROM worded")
    joined = f"""worded LEFT JOIN results ON text = results.written AND results.kind <> '{Kind.PAIR}'
        LEFT JOIN commented ON worded.sentence = commented.sentence AND coalesce(worded.unit, '') = row_unit"""
    records.add_query(
        f"""SELECT worded.* EXCLUDE (sentence) REPLACE (
            coalesce(results.value, commented.value) AS value, coalesce(results.kind, commented.kind) AS kind,
            coalesce(text, commented.sentence) AS text
        ) FROM {joined}"""
    )
    records.ledger.note(single(database, f"SELECT count(commented.value) FROM {joined}")[0], FROM_COMMENTS)
    database.execute("DROP TABLE worded")


def _add_charted(tables: Folder, records: RawRecords, stay: str, progress: Progress) -> None:
    copies = f"SELECT itemid FROM d_items WHERE category = 'Labs' AND itemid NOT IN {tuple(BEDSIDE)}"
    is_copy = f"itemid IN ({copies})" if "labevents" in tables else "false"
    for batch in tables.batches("chartevents", f"{SHARED} stay_id", "", records.ledger, progress):
        records.database.register("batch", batch)
        records.add_query(
            f"""SELECT {stay} AS stay, {ROW}, if(valuenum IS NULL, {WORDS}, NULL) AS text,
                try_cast(valuenum AS DOUBLE) AS value,
                CASE WHEN valuenum IS NULL THEN '{NO_NUMBER}' WHEN {is_copy} THEN '{LAB_COPY}' END AS problem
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
