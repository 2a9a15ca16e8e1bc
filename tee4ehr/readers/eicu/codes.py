"""Each unit stay's diagnoses, treatments and drugs, as lists for drift."""

import re
from collections.abc import Iterable

import pandas as pd

from drift import icd
from tee4ehr.readers import tokens
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single, store
from tee4ehr.readers.eicu.stays import hours
from tee4ehr.readers.folder import Folder

ICD_10 = r"[A-Z]\d[\dA-Z](\.[\dA-Z]{1,4})?"


def one_version(codes: Iterable[str]) -> list[str]:
    """`518.81, J96.00` is one diagnosis in both versions of ICD. The tenth counts only where it stands alone."""
    codes = [each.strip().upper() for each in codes]
    ninth = [each for each in codes if icd.is_ninth(each, "icd")]
    return ninth or [each for each in codes if re.fullmatch(ICD_10, each)]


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
    folder.view(records, "diagnosis", "patientunitstayid icd9code", "diagnosisoffset")
    cells = records.database.sql(
        "SELECT DISTINCT icd9code FROM diagnosis WHERE icd9code IS NOT NULL"
    ).fetchall()
    codes = [(cell, code) for (cell,) in cells for code in one_version(re.split("[,; ]+", cell))]
    store(records.database, "cell_codes", pd.DataFrame(codes, columns=["icd9code", "token"], dtype="str"))
    (uncoded,) = single(
        records.database, "SELECT count(*) FROM diagnosis ANTI JOIN cell_codes USING (icd9code)"
    )
    records.ledger.note(uncoded, "Rows of diagnosis left out for lack of an ICD code")
    return f"""SELECT patientunitstayid AS key, token, {hours("diagnosisoffset")} AS place
        FROM diagnosis JOIN cell_codes USING (icd9code)"""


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
