"""A stay's columns: the subject's age and timeless facts, and the stay's tokens."""

import pandas as pd

from tee4ehr.cohort import Column
from tee4ehr.readers import tokens
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.identifying import Screening
from tee4ehr.readers.meds.measurements import LONGEST_WORD
from tee4ehr.readers.tables.leakage import why_not

MOST_FACTS = 200
YEAR = pd.Timedelta(days=365.25)
OWN = {
    "age": Column(label="Age", unit="years", input=True),
    "admission_type": Column(label="Admission type", input=True),
    "unit": Column(label="Unit", input=True),
    **tokens.WITHOUT_ICD,
    **tokens.COLUMNS,
    "admission_location": Column(label="Admitted from"),
    "insurance": Column(label="Insurance"),
    "language": Column(label="Language"),
    "marital_status": Column(label="Marital status"),
    "race": Column(label="Race"),
}
TAKEN = ("end_hour", "outcome_hour", "outcome_time", "still_open", "discharged", "split", "site")


def with_facts(
    records: RawRecords, stays: pd.DataFrame, screening: Screening
) -> tuple[pd.DataFrame, dict[str, Column]]:
    stays = _with_tokens(records, stays)
    births = records.database.sql(
        "SELECT subject_id::VARCHAR, min(time) FROM classed WHERE kind = 'birth' GROUP BY 1"
    ).fetchall()
    born = pd.Series(dict(births), dtype="M8[us]").reindex(stays["person_id"]).set_axis(stays.index)
    stays["age"] = ((stays["admitted"] - born) / YEAR).round(1)
    stays = stays.drop(columns=[name for name in OWN if name in stays and stays[name].isna().all()])
    columns = {name: column for name, column in OWN.items() if name in stays}
    length = (stays.get("discharged", stays["admitted"]) - stays["admitted"]) / YEAR
    facts = _timeless(records)
    subjects = pd.DataFrame({name: values for name, values, _ in facts})
    found = screening.judge(subjects, subjects)
    dropped = screening.to_drop(found)
    screening.harmless += [name for name in subjects if name not in found]
    records.ledger.notes += screening.notes
    for name, values, listed in (fact for fact in facts if fact[0] not in dropped):
        identifies = name in found
        label = name.replace("_", " ").capitalize()
        name = f"{name} (fact)" if name in stays or name in TAKEN else name
        stays[name] = stays["person_id"].map(values)
        if why := None if listed else why_not(name, stays[[name, "outcome"]].assign(end_hour=length)):
            records.ledger.notes.append(f"No model reads '{label}': {why}.")
        columns[name] = Column(
            label=label,
            input=not (listed or why),
            codes="text" if listed else None,
            listed=listed,
            identifies=identifies,
        )
    return stays, columns


def _with_tokens(records: RawRecords, stays: pd.DataFrame) -> pd.DataFrame:
    bounds = stays[["patient_id", "person_id", "hadm_id", "first", "last"]]
    store(records.database, "bounds", bounds.astype({"hadm_id": "str", "first": "M8[us]", "last": "M8[us]"}))
    stays = stays.drop(columns=["hadm_id", "first", "last", "id_column"], errors="ignore")
    for (name,) in records.database.sql('SELECT DISTINCT "column" FROM code_tokens ORDER BY 1').fetchall():
        query = f"""SELECT patient_id AS key, text AS token, (time, events.rowid, place) AS place
            FROM events JOIN code_tokens USING (code) JOIN bounds ON subject_id::VARCHAR = person_id
            WHERE "column" = '{name}' AND coalesce(
                events.hadm_id = bounds.hadm_id,
                coalesce(time >= bounds.first, true) AND coalesce(time <= bounds.last, true)
            )"""
        stays[name] = stays["patient_id"].map(tokens.lists(records.database, query)).astype("str")
    if "icu_transfers" in stays and stays["icu_transfers"].notna().any():
        stays["icu_transfers"] = stays["icu_transfers"].fillna(tokens.NO_ICU)
    return stays


def _timeless(records: RawRecords) -> list[tuple[str, pd.Series, bool]]:
    """`GENDER//F` gives the column `gender`. It is a list if a subject has several of its codes."""
    rows = records.database.sql(
        f"""SELECT DISTINCT subject_id::VARCHAR AS person, numeric_value AS number,
            if(length(text_value) <= {LONGEST_WORD}, text_value, NULL) AS word,
            lower(if(number IS NULL, split_part(code, '//', 1), replace(code, '//', ' '))) AS name,
            coalesce(nullif(regexp_extract(code, '//(.*)', 1), ''), word, 'yes') AS level,
            {tokens.word("level")} AS token
        FROM classed WHERE time IS NULL AND kind = 'measurement' AND problem IS NULL ORDER BY ALL"""
    ).df()
    names = rows["name"].value_counts().index
    records.ledger.note(
        len(names[MOST_FACTS:]), f"Timeless facts left out, beyond the {MOST_FACTS} commonest"
    )
    facts = []
    for name, fact in rows[rows["name"].isin(names[:MOST_FACTS])].groupby("name"):
        by_person, numeric = fact.groupby("person"), fact["number"].notna().any()
        listed = not numeric and not fact["person"].is_unique
        if listed:
            values = by_person["token"].agg(";".join)
        else:
            values = by_person["number"].mean() if numeric else by_person["level"].first()
        facts.append((str(name), values, listed))
    return facts
