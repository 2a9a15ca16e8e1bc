"""Each unit stay's diagnoses, treatments and drugs, as lists for drift."""

import pandas as pd

from tee4ehr.readers import tokens
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.eicu.stays import hours
from tee4ehr.readers.folder import Folder

ICD_9, ICD_10 = r"(\d{3}|V\d\d|E\d{3})(\.\d\d?)?", r"[A-Z]\d[\dA-Z](\.[\dA-Z]{1,4})?"


def add_codes(folder: Folder, records: RawRecords, stays: pd.DataFrame) -> pd.DataFrame:
    for column, table, query in (
        ("diagnoses", "diagnosis", _diagnoses),
        ("treatments", "treatment", _treatments),
        ("prescriptions", "medication", _drugs),
    ):
        if table in folder:
            lists = tokens.lists(records.database, query(folder, records))
            stays[column] = stays["patient_id"].map(lists).astype("str")
    return stays


def _diagnoses(folder: Folder, records: RawRecords) -> str:
    """A cell such as `518.81, J96.00` has one diagnosis in both versions. ICD-10 counts only where it stands alone."""
    folder.view(records, "diagnosis", "patientunitstayid icd9code", "diagnosisoffset")
    records.database.execute(
        f"""CREATE VIEW coded_diagnoses AS
        SELECT key, place, if(len(ninth) > 0, ninth, tenth) AS codes FROM (
            SELECT patientunitstayid AS key, {hours("diagnosisoffset")} AS place,
                regexp_split_to_array(upper(coalesce(icd9code, '')), '[,; ]+') AS written,
                list_filter(written, lambda code: regexp_full_match(code, '{ICD_9}')) AS ninth,
                list_filter(written, lambda code: regexp_full_match(code, '{ICD_10}')) AS tenth
            FROM diagnosis
        )"""
    )
    (uncoded,) = single(records.database, "SELECT count(*) FROM coded_diagnoses WHERE len(codes) = 0")
    records.ledger.note(uncoded, "Rows of diagnosis left out for lack of an ICD code")
    return "SELECT key, unnest(codes) AS token, place FROM coded_diagnoses"


def _treatments(folder: Folder, records: RawRecords) -> str:
    """A path runs from the organ system, over a heading, to the treatment and its details."""
    folder.view(records, "treatment", "patientunitstayid treatmentstring", "treatmentoffset")
    treatment = "list_last(string_split(treatmentstring, '|')[:3])"
    return f"""SELECT patientunitstayid AS key, {tokens.word(treatment)} AS token, {hours("treatmentoffset")} AS place
        FROM treatment"""


def _drugs(folder: Folder, records: RawRecords) -> str:
    """Each hospital spells a drug in its own way, or not at all, so an ingredient's code has its commonest name."""
    folder.view(
        records,
        "medication",
        "patientunitstayid drugname",
        "drughiclseqno drugordercancelled drugstartoffset",
    )
    records.database.execute(
        f"""CREATE VIEW orders AS
        SELECT patientunitstayid AS key, try_cast(drughiclseqno AS INTEGER) AS ingredient,
            lower({tokens.word("drugname")}) AS name, {hours("drugstartoffset")} AS place,
            coalesce(lower(drugordercancelled) IN ('yes', 'true', 't', '1'), false) AS cancelled
        FROM medication"""
    )
    cancelled, unnamed = single(
        records.database,
        "SELECT count(*) FILTER (cancelled), count(*) FILTER (NOT cancelled AND ingredient IS NULL AND name IS NULL) "
        "FROM orders",
    )
    records.ledger.note(cancelled, "Rows of medication left out as cancelled")
    records.ledger.note(unnamed, "Rows of medication left out for lack of a name and a code")
    return """SELECT key, coalesce(usual, 'HICL ' || ingredient, name) AS token, place FROM orders LEFT JOIN (
            SELECT ingredient, first(name ORDER BY rows DESC, name) AS usual
            FROM (SELECT ingredient, name, count(*) AS rows FROM orders WHERE name IS NOT NULL GROUP BY ALL)
            GROUP BY ingredient
        ) USING (ingredient) WHERE NOT cancelled"""
