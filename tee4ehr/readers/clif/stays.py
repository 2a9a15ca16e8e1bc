"""One row per hospitalization: who it was, where it began, how it ended, and its codes."""

import pandas as pd

from tee4ehr.cohort import Column
from tee4ehr.readers import endings, hospitals, tokens, visits
from tee4ehr.readers.assembly.records import RawRecords, single
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.places import first_units
from tee4ehr.readers.protocol import Reading
from tee4ehr.readers.stamps import end_of

COLUMNS = {
    **hospitals.PERSON,
    "admission_type": Column(label="Admission type", input=True),
    "unit": Column(label="Unit at admission", input=True),
    "hospital": Column(label="Hospital at admission"),
    **tokens.COLUMNS,
    **tokens.WITHOUT_ICD,
}
UNSAID = ["missing", "unknown", "still admitted"]
"""The categories of discharge that name no place. A hospice is one, and is left alive."""
DRUG_TABLES = ("medication_admin_continuous", "medication_admin_intermittent")


def read_stays(tables: Folder, records: RawRecords, reading: Reading) -> pd.DataFrame:
    database, ledger = records.database, records.ledger
    tables.view(
        records,
        "hospitalization",
        "hospitalization_id patient_id admission_dttm discharge_dttm",
        "age_at_admission admission_type_category discharge_category discharge_name",
        times="admission_dttm discharge_dttm",
    )
    tables.view(
        records, "patient", "patient_id", "sex_category birth_date death_dttm", times="birth_date death_dttm"
    )
    found = database.sql(
        f"""WITH people AS (
            SELECT patient_id AS person_id, min(lower(sex_category)) AS sex_word, min(birth_date_local) AS born,
                min(death_dttm) AS death,
                arg_min(death_dttm_local = date_trunc('day', death_dttm_local), death_dttm) AS death_day
            FROM patient GROUP BY ALL
        ), listed AS (
            SELECT DISTINCT * RENAME (patient_id AS person_id),
                replace(lower(discharge_category), '_', ' ') AS destination FROM hospitalization
        )
        SELECT hospitalization_id AS patient_id, person_id, admission_type_category AS kind, kind AS admission_type,
            admission_dttm AS admitted, admission_dttm_local AS admitted_local,
            admission_dttm_unread AS admitted_unread,
            if(destination = 'still admitted', NULL, {end_of("discharge_dttm")}) AS discharged,
            discharge_dttm_unread AS discharged_unread, discharge_dttm_day AS discharged_day, death, death_day,
            CASE WHEN destination = 'expired' THEN 1 WHEN NOT destination IN {UNSAID} THEN 0
                WHEN {endings.says_died("discharge_name")} THEN 1 END::DOUBLE AS died,
            coalesce(
                try_cast(replace(age_at_admission, ',', '.') AS DOUBLE), date_sub('year', born, admitted_local)
            ) AS age, CASE sex_word WHEN 'male' THEN 'M' WHEN 'female' THEN 'F' END AS sex
        FROM listed LEFT JOIN people USING (person_id) ORDER BY patient_id"""
    ).df()
    chosen = visits.choose(found, pd.Series(True, found.index), reading, ledger).drop(columns="kind")
    stays = endings.with_times(chosen, "hospitalization", ledger)
    unsaid = stays.loc[stays["died"].isna() & stays["discharged"].notna(), "patient_id"]
    has_deaths = bool(single(database, "SELECT count(death_dttm) FROM patient")[0])
    stays = endings.with_outcomes(
        stays, ledger, deaths_listed=has_deaths or bool(stays["died"].notna().any())
    )
    if has_deaths:
        ledger.note(
            len(unsaid), "Stays whose discharge names no place, so that the time of death tells the outcome"
        )
    else:
        stays["outcome"] = stays["outcome"].mask(stays["patient_id"].isin(unsaid))
        ledger.note(
            len(unsaid), "Stays whose outcome is unknown, as neither a discharge nor a time of death tells it"
        )
    stays = _with_codes(tables, records, _with_places(tables, records, stays))
    return stays.drop(
        columns=[name for name in list(COLUMNS)[2:] if name in stays and stays[name].isna().all()]
    )


def is_mimic(stays: pd.DataFrame) -> bool:
    """By its ids, and its dates in the next century."""
    ids = stays["person_id"].astype("str") + " " + stays["patient_id"].astype("str")
    return len(stays) > 0 and bool(
        (ids.str.fullmatch(r"1\d{7} 2\d{7}") & (stays["admitted"].dt.year >= 2100)).all()
    )


def _with_places(tables: Folder, records: RawRecords, stays: pd.DataFrame) -> pd.DataFrame:
    if "adt" not in tables:
        records.ledger.notes.append("There is no table adt, so the stays have no units.")
        return stays
    database, moves = (
        records.database,
        f"SELECT hospitalization_id AS key, {end_of('in_dttm')} AS entered, {{}} AS unit FROM adt",
    )
    tables.view(
        records,
        "adt",
        "hospitalization_id in_dttm location_category",
        "location_type hospital_id",
        times="in_dttm",
    )
    intensive = tokens.lists(
        database,
        f"""SELECT hospitalization_id AS key, {tokens.word("coalesce(location_type, 'icu')")} AS token, in_dttm AS place
        FROM adt WHERE lower(location_category) = 'icu'""",
    )
    return stays.assign(
        unit=first_units(database, moves.format("lower(location_category)"), stays),
        hospital=first_units(database, moves.format("hospital_id"), stays),
        icu_transfers=stays["patient_id"].map(intensive).astype("str").fillna(tokens.NO_ICU),
    )


def _with_codes(tables: Folder, records: RawRecords, stays: pd.DataFrame) -> pd.DataFrame:
    database, queries = records.database, {}
    if "hospital_diagnosis" in tables:
        # Version 2.0 says `diagnostic_code`.
        optional = "diagnosis_code diagnostic_code diagnosis_code_format diagnosis_primary"
        tables.view(records, "hospital_diagnosis", "hospitalization_id", optional)
        version = r"regexp_extract(diagnosis_code_format, '(?i)^(?:ICD\W?)?(9|10)', 1)"
        queries["diagnoses"] = f"""SELECT hospitalization_id AS key,
            {tokens.diagnosis("coalesce(diagnosis_code, diagnostic_code)", version)} AS token,
            coalesce(NOT lower(diagnosis_primary) IN ['1', '1.0', 'true'], true) AS place FROM hospital_diagnosis"""
        (unread,) = single(database, f"SELECT count(*) - count(token) FROM ({queries['diagnoses']})")
        records.ledger.note(
            unread, "Rows of hospital_diagnosis left out for lack of a code or its ICD version"
        )
    else:
        records.ledger.notes.append("There is no table hospital_diagnosis, so the stays have no diagnoses.")
    if "patient_procedures" in tables:
        tables.view(
            records, "patient_procedures", "hospitalization_id", "procedure_code procedure_code_format"
        )
        version = r"regexp_extract(procedure_code_format, '(?i)^ICD\W?(9|10)', 1)"
        named = tokens.word("concat_ws(' ', procedure_code_format, procedure_code)")
        listing = "SELECT hospitalization_id AS key, {} AS token, 0 AS place FROM patient_procedures WHERE {}".format
        queries["procedures"] = listing(tokens.procedure("procedure_code", version), "true")
        queries["other_procedures"] = listing(
            named, f"procedure_code IS NOT NULL AND coalesce({version}, '') = ''"
        )
    given = [name for name in DRUG_TABLES if name in tables]
    for name in given:
        tables.view(records, name, "hospitalization_id", "med_category med_name mar_action_category")
    if given:
        queries["prescriptions"] = " UNION ".join(
            f"""SELECT hospitalization_id AS key, {tokens.word("coalesce(med_category, med_name)")} AS token, 0 AS place
            FROM {name} WHERE lower(mar_action_category) IS DISTINCT FROM 'not_given'"""
            for name in given
        )
    lists = {name: stays["patient_id"].map(tokens.lists(database, query)) for name, query in queries.items()}
    return stays.assign(**{name: cells.astype("str") for name, cells in lists.items()})
