"""Conditions, procedures and drugs, as lists: ICD codes where the source has them, and else names."""

from typing import NamedTuple

import pandas as pd

from tee4ehr.readers import tokens
from tee4ehr.readers.assembly.records import RawRecords, single
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.omop.tables import moment, timed
from tee4ehr.readers.stamps import end_of

COLUMNS = tokens.COLUMNS | tokens.WITHOUT_ICD
MOSTLY = 0.9
"""A hospital's own numbers look like ICD-9 now and then, so a code's shape counts only where nearly all fit."""


class Coded(NamedTuple):
    table: str
    prefix: str
    day: str
    names: str
    """The list that takes the rows without an ICD code."""
    codes: str | None = None
    ninth: str = ""
    tenth: str = ""
    """The shapes of the two versions' codes."""


SOURCES = (
    Coded(
        "condition_occurrence",
        "condition",
        "condition_start_date",
        "conditions",
        "diagnoses",
        r"(\d{3}|V\d\d)(\.?\d\d?)?|E(0[0-3]\d|[89]\d\d)(\.?\d)?",
        r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{1,4})?",
    ),
    Coded(
        "procedure_occurrence",
        "procedure",
        "procedure_date",
        "other_procedures",
        "procedures",
        r"\d\d\.\d\d?",
        r"[\dBCDFGHX](\d*[A-HJ-NP-Z][\dA-HJ-NP-Z]*)",
    ),
    Coded("drug_exposure", "drug", "drug_exposure_start_date", "prescriptions"),
)


def with_codes(tables: Folder, records: RawRecords, stays: pd.DataFrame) -> pd.DataFrame:
    database = records.database
    lists: dict[str, pd.Series] = {}
    for source in SOURCES:
        if source.table not in tables:
            records.ledger.notes.append(f"There is no table {source.table}.")
            continue
        _place(tables, records, source)
        name = tokens.word("left(name, 200)")
        queries = {source.names: f"SELECT key, {name} AS token, place FROM items WHERE version IS NULL"}
        if source.codes:
            dotted = tokens.diagnosis if source.codes == "diagnoses" else tokens.procedure
            queries[source.codes] = f"SELECT key, {dotted('code', 'version')} AS token, place FROM items"
        lists |= {
            name: stays["patient_id"].map(tokens.lists(database, query)) for name, query in queries.items()
        }
        outside, nameless = single(
            database, "SELECT count(*) - count(key), count(key) FILTER (name IS NULL) FROM items"
        )
        records.ledger.note(outside, f"Rows of {source.table} that belong to no stay")
        records.ledger.note(
            nameless, f"Rows of {source.table} left out for lack of a concept and a source value"
        )
    database.execute("DROP TABLE IF EXISTS items")
    return stays.assign(**{name: cells.astype("str") for name, cells in lists.items() if cells.notna().any()})


def _place(tables: Folder, records: RawRecords, source: Coded) -> None:
    """Makes the table `items`. A row without a visit belongs to the person's stay at its time.

    A code such as E8500 fits both versions, and takes that of the stay's other codes.
    """
    of, view = source.prefix, f"{source.prefix}_rows"
    timed(tables, records, view, f"SELECT *, {moment(source.day)} AS place FROM {source.table}", ["place"])
    tenth = "ICD10PCS" if source.codes == "procedures" else "ICD10(CM|GM|CN)?|CIM10|KCD7"
    sized = "length(code) = 7 AND " * (source.codes == "procedures")
    records.database.execute(
        f"""CREATE OR REPLACE TABLE items AS
        WITH placed AS (
            SELECT {view}.*, visit AS key FROM {view} LEFT JOIN chosen ON visit = visit_occurrence_id
            WHERE nullif(visit_occurrence_id, '0') IS NOT NULL
            UNION ALL
            SELECT unplaced.*, visit FROM (FROM {view} WHERE nullif(visit_occurrence_id, '0') IS NULL) AS unplaced
            LEFT JOIN (SELECT * REPLACE (coalesce(ended, 'infinity') AS ended) FROM chosen)
                ON person = person_id AND {end_of("place")} >= began AND place <= ended
        ), shaped AS (
            SELECT key, place, {of}_type_concept_id AS type, source.system,
                coalesce(term.name, source.name, {of}_source_value, 'Concept ' || nullif({of}_concept_id, '0')) AS name,
                CASE WHEN regexp_full_match(source.system, 'ICD9(CM|Proc)') THEN '9'
                    WHEN regexp_full_match(source.system, '{tenth}') THEN '10' END AS stated,
                upper(coalesce(if(stated IS NULL, NULL, source.code), {of}_source_value)) AS spelled
            FROM placed LEFT JOIN terms AS term ON term.id = {of}_concept_id
            LEFT JOIN terms AS source ON source.id = {of}_source_concept_id
        ), fitting AS (
            SELECT *, system IS NULL AND regexp_full_match(code, '{source.ninth}') AS ninth,
                system IS NULL AND {sized} regexp_full_match(code, '{source.tenth}') AS tenth
            FROM (SELECT * RENAME (spelled AS code) FROM shaped)
        ), shares AS (
            SELECT type, avg((ninth OR tenth)::INTEGER) >= {MOSTLY} AS are_codes
            FROM fitting WHERE system IS NULL GROUP BY type
        ), ages AS (
            SELECT key, bool_or(stated = '10' OR tenth AND NOT ninth) AS newer FROM fitting GROUP BY key
        )
        SELECT fitting.key, place, name, code, coalesce(stated, CASE
            WHEN tenth AND (NOT ninth OR newer) AND (are_codes OR {bool(sized)}) THEN '10'
            WHEN ninth AND are_codes THEN '9'
        END) AS version
        FROM fitting LEFT JOIN shares ON fitting.type IS NOT DISTINCT FROM shares.type LEFT JOIN ages USING (key)"""
    )
