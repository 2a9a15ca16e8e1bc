"""One row per admission or ICU stay: its facts, its period, how it ended, and its tokens."""

import pandas as pd
from duckdb import DuckDBPyConnection

from drift.errors import InputError
from tee4ehr.cohort import Column
from tee4ehr.readers import hospitals, tokens
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.mimic.items import INTENSIVE_CARE

PERIODS = ("period", "anchor_year_group")
FIRST_YEAR, PERIOD_YEARS = 2008, 3
COLUMNS = {
    **hospitals.PERSON,
    "admission_type": Column(label="Admission type", input=True),
    "admission_location": Column(label="Admitted from", input=True),
    "unit": Column(label="Unit", input=True),
    "insurance": Column(label="Insurance"),
    "period": Column(label="Period (corrected)"),
    "anchor_year_group": Column(label="Anchor year group (raw)"),
    **tokens.COLUMNS,
}


def read_stays(tables: Folder, records: RawRecords, in_icu: bool) -> pd.DataFrame:
    database = records.database
    tables.view(
        records,
        "admissions",
        "subject_id hadm_id admittime dischtime deathtime admission_type admission_location insurance "
        "hospital_expire_flag",
    )
    tables.view(records, "patients", "subject_id gender anchor_age anchor_year anchor_year_group")
    if in_icu or "icustays" in tables:
        tables.view(records, "icustays", "hadm_id stay_id first_careunit intime outtime")
    stays = _stays(database, in_icu)
    admission = stays.pop("hadm_id")
    for name, query in _token_queries(tables, records).items():
        stays[name] = admission.map(tokens.lists(database, query)).astype("str")
    if "icu_transfers" in stays:
        stays["icu_transfers"] = stays["icu_transfers"].fillna(tokens.NO_ICU)
    for table in ("diagnoses_icd", "procedures_icd"):
        if table in tables:
            unknown = f"SELECT count(*) FROM {table} WHERE coalesce(icd_version, '') NOT IN ('9', '10')"
            records.ledger.note(
                single(database, unknown)[0], f"Rows of {table} left out for lack of an ICD version"
            )
    return stays


def corrected_periods(anchor_year_group: pd.Series, years_since_anchor: pd.Series) -> pd.Series:
    """The three-year period that holds at least two of the three years in which the stay can have begun."""
    middle = anchor_year_group.str.extract(r"(\d{4})")[0].astype(float) + 1 + years_since_anchor
    first = (FIRST_YEAR + (middle - FIRST_YEAR) // PERIOD_YEARS * PERIOD_YEARS).astype("Int64")
    return first.astype("str") + " - " + (first + PERIOD_YEARS - 1).astype("str")


def _stays(database: DuckDBPyConnection, in_icu: bool) -> pd.DataFrame:
    """Some discharges carry only the day, so an admission lasts until a later time of death."""
    own = (
        "stay_id AS patient_id, intime AS start, outtime AS stop, first_careunit AS unit"
        if in_icu
        else "hadm_id AS patient_id, admittime AS start, greatest(dischtime, deathtime) AS stop"
    )
    source = "icustays JOIN admissions USING (hadm_id)" if in_icu else "admissions"
    stays = database.sql(
        f"""SELECT DISTINCT {own}, hadm_id, subject_id AS person_id, try_cast(start AS TIMESTAMP) AS admitted,
            try_cast(stop AS TIMESTAMP) AS discharged, try_cast(hospital_expire_flag AS DOUBLE) AS outcome,
            if(outcome = 1, try_cast(coalesce(deathtime, dischtime) AS TIMESTAMP), NULL) AS outcome_time,
            (year(admitted) - try_cast(anchor_year AS INTEGER))::DOUBLE AS shift,
            try_cast(anchor_age AS DOUBLE) + shift AS age, gender AS sex,
            admission_type, admission_location, insurance, anchor_year_group
        FROM {source} LEFT JOIN patients USING (subject_id) WHERE patient_id IS NOT NULL"""
    ).df()
    unread = stays[stays["admitted"].isna() | (stays["discharged"].isna() & stays["stop"].notna())]
    if len(unread):
        raise InputError(
            f"The stay {unread['patient_id'].iloc[0]} has a time that is missing, or not written as MIMIC-IV "
            "does (2150-03-01 14:30:00). Import the tables as they were published."
        )
    group = stays["anchor_year_group"] = stays["anchor_year_group"].astype("str")
    stays["period"] = corrected_periods(group, stays.pop("shift"))
    return stays.drop(columns=["start", "stop"])


def _token_queries(tables: Folder, records: RawRecords) -> dict[str, str]:
    queries = {}
    for name, dotted in (("diagnoses", tokens.diagnosis), ("procedures", tokens.procedure)):
        if (table := f"{name}_icd") in tables:
            tables.view(records, table, "hadm_id seq_num icd_code icd_version")
            queries[name] = f"""SELECT hadm_id AS key, {dotted("icd_code", "icd_version")} AS token,
                try_cast(seq_num AS INTEGER) AS place FROM {table}"""
    if "prescriptions" in tables:
        tables.view(records, "prescriptions", "hadm_id starttime drug_type drug")
        queries["prescriptions"] = f"""
            SELECT hadm_id AS key, token, starttime AS place FROM prescriptions
            JOIN (
                SELECT drug, min({tokens.word("drug")}) OVER (PARTITION BY lower({tokens.word("drug")})) AS token
                FROM (SELECT DISTINCT drug FROM prescriptions)
            ) USING (drug) WHERE drug_type IS DISTINCT FROM 'BASE'"""
    moves = ["SELECT hadm_id, first_careunit AS unit, intime FROM icustays"] * ("icustays" in tables)
    if "transfers" in tables:
        tables.view(records, "transfers", "hadm_id careunit intime")
        moves.append(
            f"""SELECT hadm_id, careunit AS unit, intime FROM transfers
            WHERE regexp_matches(careunit, '{INTENSIVE_CARE}')"""
        )
    if moves:
        queries["icu_transfers"] = (
            f"SELECT hadm_id AS key, {tokens.word('unit')} AS token, intime AS place FROM ({' UNION '.join(moves)})"
        )
    return queries
