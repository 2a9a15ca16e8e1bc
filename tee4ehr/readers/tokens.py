"""Each stay's diagnoses, procedures, drugs and ICU transfers, as the lists that DIS reads and no model does."""

import pandas as pd
from duckdb import DuckDBPyConnection

from tee4ehr.cohort import Column
from tee4ehr.readers.assembly.records import single

COLUMNS = {
    "diagnoses": Column(label="Diagnoses at discharge", codes="icd", listed=True),
    "procedures": Column(label="Procedures", codes="icd-procedure", listed=True),
    "prescriptions": Column(label="Prescriptions", codes="text", listed=True),
    "icu_transfers": Column(label="ICU transfers", codes="text", listed=True),
}
WITHOUT_ICD = {
    "conditions": Column(label="Diagnoses without an ICD code", codes="text", listed=True),
    "other_procedures": Column(label="Procedures without an ICD code", codes="text", listed=True),
}
NO_ICU = "No ICU"
"""A token of its own, since a blank would mean that nothing was recorded."""
TOKENS_AT_ONCE = 2_000_000


def diagnosis(code: str, version: str) -> str:
    """SQL for the code with its dot, which tells the version from then on. ICD-10's V codes have seven places."""
    bare = _bare(code)
    return rf"""CASE {version}
        WHEN '9' THEN regexp_replace({bare}, '^(E\d\d\d|[V\d]\d\d)(.+)', '\1.\2')
        WHEN '10' THEN regexp_replace(if({bare} LIKE 'V%', rpad({bare}, 7, 'X'), {bare}), '^(...)(.+)', '\1.\2')
    END"""


def procedure(code: str, version: str) -> str:
    return rf"""CASE {version}
        WHEN '9' THEN regexp_replace({_bare(code)}, '^(..)(.+)', '\1.\2') WHEN '10' THEN {_bare(code)}
    END"""


def word(text: str) -> str:
    """SQL for a name without the marks that part a list's tokens."""
    return rf"trim(regexp_replace({text}, '[;|,\s]+', ' ', 'g'))"


def lists(database: DuckDBPyConnection, query: str) -> pd.Series:
    """For each `key` of the query, its different `token`s in the order of their first `place`."""
    database.execute(
        f"""CREATE OR REPLACE TABLE tokens AS
        SELECT key, token, min(place) AS place FROM ({query}) WHERE token <> '' AND key IS NOT NULL GROUP BY ALL"""
    )
    parts = 1 + single(database, "SELECT count(*) FROM tokens")[0] // TOKENS_AT_ONCE
    joined = pd.concat(
        database.sql(
            f"""SELECT key::VARCHAR AS key, string_agg(token, ';' ORDER BY place, token) AS tokens
            FROM tokens WHERE hash(key) % {parts} = {part} GROUP BY key"""
        ).df()
        for part in range(parts)
    )
    return joined.astype("str").set_index("key")["tokens"]


def _bare(code: str) -> str:
    return f"upper(replace(trim({code}), '.', ''))"
