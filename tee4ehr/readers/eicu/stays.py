"""One row per unit stay: its facts, its hospital, how it ended, and what APACHE predicted."""

import pandas as pd

from drift.errors import InputError
from tee4ehr.cohort import Column
from tee4ehr.readers import hospitals, tokens, visits
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single, store
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.protocol import Reading

OLDEST = 90
COLUMNS = {
    **hospitals.PERSON,
    "unit": Column(label="Unit", input=True),
    "admission_location": Column(label="Admitted from", input=True),
    "site": Column(label="Hospital"),
    "region": Column(label="Region"),
    "beds": Column(label="Hospital's beds"),
    "teaching": Column(label="Teaching hospital"),
    "discharge_year": Column(label="Year of discharge"),
    "kind": Column(label="Kind of unit stay"),
    "ethnicity": Column(label="Ethnicity"),
    "apache_risk": Column(label="APACHE IVa's risk of death in hospital", score=True),
    "apache_score": Column(label="APACHE score", score=True),
    "treatments": Column(label="Treatments", codes="text", listed=True),
    **tokens.COLUMNS,
}
PROBLEM = f"CASE WHEN patientunitstayid IN (FROM other_visits) THEN '{visits.NO_STAY}' END"
"""SQL for why a row of any table is left out with its unit stay."""


def hours(offset: str) -> str:
    """SQL for a column of minutes since the unit stay began."""
    return f"if(isfinite(try_cast({offset} AS DOUBLE)), try_cast({offset} AS DOUBLE) / 60, NULL)"


def read_stays(folder: Folder, records: RawRecords, reading: Reading) -> pd.DataFrame:
    """Those that count. Each has its hospital stay's outcome, which may come after the unit stay's end."""
    database, ledger = records.database, records.ledger
    folder.view(
        records,
        "patient",
        "patientunitstayid uniquepid unitdischargeoffset hospitaldischargestatus hospitaldischargeoffset",
        "age gender ethnicity hospitalid unittype unitadmitsource unitstaytype unitdischargestatus "
        "hospitaldischargeyear",
    )
    every = database.sql(
        rf"""SELECT DISTINCT patientunitstayid AS patient_id, uniquepid AS person_id,
            {hours("unitdischargeoffset")} AS end_hour, unitdischargeoffset IS NULL AS still_open,
            (CASE lower(hospitaldischargestatus) WHEN 'expired' THEN 1 WHEN 'alive' THEN 0 END)::DOUBLE AS outcome,
            if(outcome = 1, {hours("hospitaldischargeoffset")}, NULL) AS outcome_hour,
            regexp_full_match(patient.age, '> ?89') AS oldest,
            if(oldest, {OLDEST}, try_cast(patient.age AS DOUBLE)) AS age,
            if(lower(gender) = 'unknown', NULL, gender) AS sex, unittype AS unit, unitadmitsource AS admission_location,
            unitstaytype AS kind, ethnicity, hospitalid AS site,
            try_cast(hospitaldischargeyear AS INTEGER)::VARCHAR AS discharge_year,
            lower(unitdischargestatus) = 'expired' AND outcome IS DISTINCT FROM 1 AS at_odds
        FROM patient WHERE patientunitstayid IS NOT NULL ORDER BY patient_id"""
    ).df()
    if len(unread := every[every["end_hour"].isna() & ~every["still_open"]]):
        raise InputError(
            f"The unitdischargeoffset of the stay {unread['patient_id'].iloc[0]} is no number of minutes."
        )
    if nameless := single(database, "SELECT count(*) FROM patient WHERE patientunitstayid IS NULL")[0]:
        ledger.dropped["patient: no id of the unit stay"] = nameless
    stays = visits.choose(every, pd.Series(True, every.index), reading, ledger)
    store(database, "other_visits", every.drop(stays.index)[["patient_id"]].astype("str"))
    ledger.note(stays.pop("oldest").eq(True).sum(), f"Ages given as over 89, read as {OLDEST}")
    ledger.note(
        stays.pop("at_odds").eq(True).sum(),
        "Stays that end in death by the unit's record but not by the hospital's, which is the one that counts",
    )
    if "hospital" in folder:
        stays = stays.join(_hospitals(folder, records), on="site")
    if "apachepatientresult" in folder:
        stays = stays.join(_apache(folder, records), on="patient_id")
        ledger.note(stays["apache_risk"].isna().sum(), "Stays without APACHE IVa's prediction")
    return stays.drop(columns=[name for name in COLUMNS if name in stays and stays[name].isna().all()])


def _hospitals(folder: Folder, records: RawRecords) -> pd.DataFrame:
    folder.view(records, "hospital", "hospitalid", "region numbedscategory teachingstatus")
    return (
        records.database.sql(
            """SELECT hospitalid, min(region) AS region, min(numbedscategory) AS beds,
                min(CASE try_cast(teachingstatus AS BOOLEAN) WHEN true THEN 'Yes' WHEN false THEN 'No' END) AS teaching
            FROM hospital WHERE hospitalid IS NOT NULL GROUP BY hospitalid"""
        )
        .df()
        .astype("str")
        .set_index("hospitalid")
    )


def _apache(folder: Folder, records: RawRecords) -> pd.DataFrame:
    """A stay has a row for version IV and one for IVa. In both, -1 stands for no value."""
    folder.view(
        records,
        "apachepatientresult",
        "patientunitstayid apacheversion predictedhospitalmortality",
        "apachescore",
    )
    scores = records.database.sql(
        """SELECT patientunitstayid, max(risk) FILTER (risk BETWEEN 0 AND 1) AS apache_risk,
            max(score) FILTER (score >= 0) AS apache_score
        FROM (
            SELECT *, try_cast(predictedhospitalmortality AS DOUBLE) AS risk, try_cast(apachescore AS DOUBLE) AS score
            FROM apachepatientresult WHERE lower(apacheversion) = 'iva' AND patientunitstayid IS NOT NULL
        ) GROUP BY patientunitstayid"""
    ).df()
    return scores.astype({"patientunitstayid": "str"}).set_index("patientunitstayid")
