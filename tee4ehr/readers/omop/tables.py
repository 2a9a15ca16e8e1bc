"""The columns that are read of each table, and the table `terms`, which names the concepts that they use."""

from collections.abc import Iterable

import pandas as pd

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.readers.assembly.records import RawRecords, store
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.omop import vocabulary

COLUMNS = {
    "person": (
        "person_id",
        "gender_concept_id gender_source_value year_of_birth month_of_birth day_of_birth",
    ),
    "visit_occurrence": (
        "visit_occurrence_id person_id visit_concept_id",
        """visit_start_date visit_start_datetime visit_end_date visit_end_datetime visit_type_concept_id
        visit_source_value care_site_id admitted_from_concept_id admitting_source_concept_id
        discharged_to_concept_id discharge_to_concept_id discharged_to_source_value discharge_to_source_value""",
    ),
    "visit_detail": (
        "visit_occurrence_id",
        "visit_detail_concept_id care_site_id visit_detail_start_date visit_detail_start_datetime",
    ),
    "care_site": ("care_site_id", "care_site_name care_site_source_value"),
    "death": ("person_id", "death_date death_datetime"),
    "cdm_source": ("", "cdm_source_name source_description cdm_etl_reference"),
    "measurement": (
        "person_id measurement_concept_id",
        """visit_occurrence_id measurement_date measurement_datetime measurement_time measurement_type_concept_id
        measurement_source_value measurement_source_concept_id operator_concept_id value_as_number
        value_as_concept_id value_source_value unit_concept_id unit_source_value""",
    ),
    **{
        table: (
            f"person_id {of}_concept_id",
            f"visit_occurrence_id {of}_source_value {of}_source_concept_id {of}_type_concept_id {day} {day}time",
        )
        for table, of, day in (
            ("condition_occurrence", "condition", "condition_start_date"),
            ("procedure_occurrence", "procedure", "procedure_date"),
            ("drug_exposure", "drug", "drug_exposure_start_date"),
        )
    },
}
"""Those that a table must have, and those that it may have. Version 5.4 renamed a visit's origin and destination."""
ONE_OF = {
    "visit_occurrence": ("visit_start_date visit_start_datetime", "visit_end_date visit_end_datetime"),
    "death": ("death_date death_datetime",),
    "measurement": (
        "measurement_date measurement_datetime",
        "value_as_number value_as_concept_id value_source_value",
    ),
}
CONCEPT_TABLES = ("concept", "2b_concept")
"""The second holds a site's own concepts, whose ids begin at two billion."""
MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?( ?(Z|UTC|[+-][\d:]+))?$| 12:00(:00)? ?AM$"
CLOCK = r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?"


def load(tables: Folder, records: RawRecords, names: tuple[str, ...], progress: Progress = silent) -> None:
    """Makes a view of each, which is empty for an absent table, and adds their concepts to `terms`."""
    used = []
    for name in names:
        required, optional = COLUMNS[name]
        titles = f"{required} {optional}".split()
        if name not in tables:
            nothing = ", ".join(f"NULL::VARCHAR AS {title}" for title in titles)
            records.database.execute(f"CREATE VIEW {name} AS SELECT {nothing} LIMIT 0")
            continue
        there = tables.columns(name) if name in ONE_OF else set()
        for either in map(str.split, ONE_OF.get(name, ())):
            if there and there.isdisjoint(either):
                raise InputError(f"The table {name} has no column {' or '.join(either)}, as OMOP's has.")
        tables.view(records, name, required, optional, progress=progress if name == "measurement" else silent)
        used += [f"SELECT DISTINCT {title} FROM {name}" for title in titles if title.endswith("concept_id")]
    _add_terms(tables, records, used)


def timed(tables: Folder, records: RawRecords, name: str, query: str, times: Iterable[str]) -> None:
    """Makes the view `name` of the query, with these columns read as `Stamps.query` reads them."""
    records.database.execute(f"CREATE VIEW {name}_as_text AS {query}")
    records.database.execute(
        f"CREATE VIEW {name} AS {tables.stamps.query(records, f'{name}_as_text', list(times))}"
    )


def moment(day: str, clock: str | None = None) -> str:
    """SQL for the text of a time that has a column `day`, another for its datetime, and maybe one for its `clock`."""
    stamp, bare = f"{day}time", f"regexp_replace({day}, '{MIDNIGHT}', '')"
    usual = f"coalesce({stamp}, {bare})"
    if clock is None:
        return usual
    return f"""CASE
        WHEN {clock} IS NULL OR NOT regexp_matches({stamp}, '{MIDNIGHT}') AND contains({stamp}, ':') THEN {usual}
        WHEN regexp_matches({clock}, '{CLOCK}') THEN
            coalesce({bare}, regexp_replace({stamp}, '{MIDNIGHT}', '')) || ' ' || regexp_extract({clock}, '{CLOCK}')
            || coalesce(regexp_extract({stamp}, ':00(?:\\.0+)?(Z|[+-][\\d:]+)$', 1), '')
        ELSE {usual} END"""


def at_midnight(column: str) -> str:
    """SQL for whether a time is at midnight, which is where OMOP puts one that is known only to the day."""
    return f"({column}_local = date_trunc('day', {column}_local))"


def _add_terms(tables: Folder, records: RawRecords, used: list[str]) -> None:
    """A whole vocabulary has millions of concepts, of which only those in use are kept."""
    database = records.database
    present = [name for name in CONCEPT_TABLES if name in tables]
    if not database.sql("FROM duckdb_tables() WHERE table_name = 'terms'").fetchall():
        database.execute(
            "CREATE TABLE terms (id VARCHAR, name VARCHAR, system VARCHAR, class VARCHAR, code VARCHAR)"
        )
        ids = sorted({*vocabulary.NAMES, *vocabulary.LOINC})
        own = {"id": ids, "name": map(vocabulary.NAMES.get, ids), "loinc": map(vocabulary.LOINC.get, ids)}
        store(database, "standard", pd.DataFrame({key: list(each) for key, each in own.items()}, dtype="str"))
        for name in present:
            tables.view(
                records, name, "concept_id concept_name", "vocabulary_id concept_class_id concept_code"
            )
    for name in present:
        database.execute(
            f"""INSERT INTO terms
            SELECT concept_id, min(concept_name), min(vocabulary_id), min(concept_class_id), min(concept_code)
            FROM "{name}" WHERE concept_id <> '0' AND concept_id IN ({" UNION ".join(used)})
                AND concept_id NOT IN (SELECT id FROM terms)
            GROUP BY concept_id"""
        )
