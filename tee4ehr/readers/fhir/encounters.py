"""Which Encounters are stays, which are parts of one, and whose they are."""

import numpy as np
import pandas as pd

from tee4ehr.cohort import Column
from tee4ehr.cohort.cautions import BY_THE_DAY
from tee4ehr.readers import hospitals
from tee4ehr.readers import visits as kinds
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single, store
from tee4ehr.readers.endings import says_died
from tee4ehr.readers.fhir.clock import Times
from tee4ehr.readers.fhir.deaths import with_deaths
from tee4ehr.readers.fhir.references import referring
from tee4ehr.readers.fhir.shapes import VOID
from tee4ehr.readers.identifying import opaque_persons
from tee4ehr.readers.protocol import Reading
from tee4ehr.readers.stamps import end_of
from tee4ehr.readers.tables.observations import ONE_STAY

MIMIC = "http://mimic.mit.edu/fhir/mimic/identifier/"
KINDS = {
    "IMP": "Inpatient",
    "ACUTE": "Inpatient acute",
    "NONAC": "Inpatient non-acute",
    "EMER": "Emergency",
    "OBSENC": "Observation",
    "SS": "Short stay",
    "AMB": "Ambulatory",
    "PRENC": "Pre-admission",
    "HH": "Home health",
    "FLD": "Field",
    "VR": "Virtual",
    "I": "Inpatient",
    "E": "Emergency",
    "O": "Outpatient",
    "encounter-hosp": "Hospital admission",
    "encounter-ed": "Emergency visit",
    "encounter-icu": "ICU stay",
}
"""The classes of HL7's ActEncounterCode and version 2, and MIMIC's systems of identifiers, which tell more."""
INPATIENT = ("imp", "acute", "nonac", "i", "inpatient", "encounter-hosp")
EMERGENCY = ("emer", "e", "emergency", "encounter-ed")
BRIEF = (*EMERGENCY, "obsenc", "ss")
COLUMNS = {
    **hospitals.PERSON,
    "visit": Column(label="Kind of visit"),
    "admission_type": Column(label="Admission type"),
    "admission_location": Column(label="Admitted from"),
}
OF_STAYS = ["patient_id", "person_id", "admitted", "admitted_local", "discharged", "still_open"]
DEEPEST, OLDEST = 12, 125
DIED = f"""coalesce(len([
    1 FOR each IN disposition.coding
    IF lower(each.code) = 'exp' OR each.code = '371828006'
        OR (each.code IN ('20', '41') AND regexp_matches(each.system, '(?i)nubc|301\\.5$|0112$'))
]) > 0, false) OR {says_died("said")}"""
"""By HL7's code, SNOMED's or that of US claims, or in words."""


def is_mimic(records: RawRecords) -> bool:
    own, every = single(
        records.database,
        f"SELECT count(*) FILTER (starts_with(identifiers[1].system, '{MIMIC}encounter-')), count(*) FROM encounters",
    )
    return own == every > 0


def read_stays(records: RawRecords, times: Times, reading: Reading, mimic: bool) -> pd.DataFrame:
    """Also makes the tables `whose`, with the `person` of each name that a subject goes by, and `belongs`, with the
    `person` and the `stay`, if it is or is part of one, of each name of an Encounter."""
    database, ledger = records.database, records.ledger
    _list_people(records, mimic)
    visits = _visits(records, times, mimic)
    stored = pd.Index([] if reading.stored is None else reading.stored.table["patient_id"], dtype="str")
    visits["stay"] = visits["part_of"].where(visits["parent"].isna() & visits["part_of"].isin(stored))
    parent, usual = _parents(visits), visits["code"].isin(INPATIENT)
    new = visits["stay"].isna()
    if reading.as_written:
        usual = _of_a_new_patient(visits, usual)
    chosen = kinds.choose(visits[new], usual[new], reading, ledger).index if len(visits) else []
    owner = _topmost(parent, visits.index.isin(chosen))
    is_stay = owner == np.arange(len(visits))
    ledger.note(len(chosen) - is_stay.sum(), "Visits that are part of another stay, and count with that")
    counts = visits["kind"].fillna(kinds.UNSTATED)[is_stay].value_counts()
    ledger.visits = tuple(
        each.model_copy(update={"stays": int(counts.get(each.kind, 0))}) for each in ledger.visits
    )
    visits["stay"] = visits["stay"].fillna(visits["patient_id"].reindex(owner).set_axis(visits.index))
    admission = _topmost(parent, usual.to_numpy() | is_stay)
    stays = with_deaths(visits, admission, is_stay, ledger)
    if stays["start_day"].any():
        ledger.cautions.append(BY_THE_DAY)
    ledger.note((~stays["has_patient"]).sum(), "Stays whose Patient is missing, so age and sex are unknown")
    ledger.note(
        (stays["has_patient"] & stays["age"].isna()).sum(), "Stays whose age can't be told from birthDate"
    )
    secret = stays["person_id"].where(stays["person_id"].str.startswith("?", na=False))
    stays["person_id"] = stays["person_id"].mask(
        secret.notna(), opaque_persons(stays["patient_id"], secret, reading.stored)
    )
    store(
        database,
        "opaque",
        pd.DataFrame({"who": secret, "id": stays["person_id"]}).dropna().drop_duplicates("who"),
    )
    visits["aside"] = visits["code"].isin(EMERGENCY) & ~is_stay
    ahead = (visits["admitted_local"] - visits["admitted"]).dt.total_seconds()
    visits["ahead"] = np.nan if reading.options.time_zone else ahead
    store(database, "owners", visits[["row", "stay", "person_id", "has_patient", "aside", "ahead"]])
    store(database, "stored", pd.DataFrame({"stay": stored}))
    database.execute(
        """CREATE MACRO shown_as(who, id) AS coalesce(id, if(who LIKE '?%', 'a person without an id', who));
        CREATE TABLE whose AS
        SELECT name, shown_as(people.person, id) AS person, true AS listed
        FROM Patient_names JOIN people USING (row) LEFT JOIN opaque ON who = people.person
        UNION ALL SELECT who, id, false FROM opaque ANTI JOIN Patient_names ON who = name;
        CREATE TABLE belongs AS
        SELECT name, stay, shown_as(person_id, id) AS person, has_patient AS listed, aside, ahead
        FROM Encounter_names JOIN owners USING (row) LEFT JOIN opaque ON who = person_id
        UNION ALL SELECT stay, stay, NULL, false, false, NULL FROM stored ANTI JOIN Encounter_names ON stay = name"""
    )
    stays = stays.assign(visit=stays["kind"])
    facts = [name for name in COLUMNS if name in ("age", "sex") or stays[name].notna().any()]
    return stays[[*OF_STAYS, "outcome", "outcome_time", *facts]].reset_index(drop=True)


def from_first_rows(records: RawRecords) -> pd.DataFrame:
    """For a new patient without an Encounter: one stay, which began with the person's first row."""
    records.database.execute(f"UPDATE inserted SET stay = coalesce(person, '{ONE_STAY}')")
    return records.database.sql(
        f"""SELECT patient_id, patient_id AS person_id, admitted, {age("born", "admitted")} AS age, sex
        FROM (SELECT stay AS patient_id, min(stamp) FILTER (problem IS NULL) AS admitted FROM records GROUP BY stay)
        LEFT JOIN (
            SELECT DISTINCT ON (shown) shown_as(person, NULL) AS shown, born, sex FROM people ORDER BY row
        ) ON shown = patient_id"""
    ).df()


def age(born: str, day: str) -> str:
    """SQL for the completed years. A birth that is known to the year or the month is put in its middle."""
    rest = f"CASE length({born}) WHEN 4 THEN '-07-01' WHEN 7 THEN '-15' ELSE '' END"
    birth = f"try_cast({born}[:10] || {rest} AS DATE)"
    years = f"greatest(date_sub('year', {birth}, {day}::DATE), 0)"
    return f"if(year({birth}) <= year({day}) AND {years} <= {OLDEST}, {years}, NULL)::DOUBLE"


def _list_people(records: RawRecords, mimic: bool) -> None:
    """The table `people`. A record that another replaced is that person's. An id with `?` must not be stored."""
    own = "identifiers[1].value" if mimic else "target(id, 'Patient')"
    facts = (
        f"coalesce(successor.{name}, own.{name}) AS {name}" for name in ("person", "born", "died", "dead")
    )
    records.database.execute(
        f"""CREATE TABLE people AS
        WITH own AS (SELECT serial AS row, *, coalesce({own}, '?' || serial) AS person FROM patients)
        SELECT own.row, {", ".join(facts)}, CASE lower(coalesce(successor.gender, own.gender))
            WHEN 'female' THEN 'F' WHEN 'male' THEN 'M' WHEN 'other' THEN 'Other' END AS sex
        FROM own {referring("own", "replaced_by", "Patient")}
        LEFT JOIN own AS successor ON successor.row = replaced_by_of.row"""
    )


def _visits(records: RawRecords, times: Times, mimic: bool) -> pd.DataFrame:
    database = records.database
    unreal = f"coalesce(status IN {VOID} OR status = 'planned', false)"
    records.ledger.note(
        single(database, f"SELECT count(*) FROM encounters WHERE {unreal}")[0],
        "Encounters that are planned, cancelled or entered in error, which are left out",
    )
    code = "regexp_extract(e.identifiers[1].system, '[^/]*$')" if mimic else "filled(class.code)"
    own = "e.identifiers[1].value" if mimic else "target(id, 'Encounter')"
    words = " ".join(f"WHEN '{key}' THEN '{name}'" for key, name in KINDS.items())
    timed = times.query(
        "visits",
        f"""SELECT e.serial AS row, part_of_of.row AS parent, target(part_of, 'Encounter') AS part_of,
            coalesce({own}, 'E-' || md5(concat(coalesce(e.identifiers::VARCHAR, e.serial::VARCHAR), start))[:12])
                AS patient_id,
            coalesce(person, target(subject, 'Patient')) AS person_id, person IS NOT NULL AS has_patient,
            {code} AS given_code, lower(given_code) AS code,
            coalesce(CASE given_code {words} END, filled(class.display), given_code)
                || ' (' || given_code || ')' AS kind,
            status, start, stop, died, dead, born, sex,
            try_cast(e.length.value AS DOUBLE) * CASE regexp_replace(unit_of(e.length), 's$', '')
                WHEN 'min' THEN 60 WHEN 'h' THEN 3600 WHEN 'hour' THEN 3600 WHEN 'd' THEN 86400 WHEN 'day' THEN 86400
            END AS seconds,
            coalesce(shown(priority), priority.coding[1].code) AS admission_type,
            coalesce(shown(source), source.coding[1].code) AS admission_location,
            lower(concat_ws(' ', disposition.text, shown(disposition), disposition.coding[1].code)) AS said,
            {DIED} AS said_dead,
            NOT said_dead AND said <> '' AND NOT regexp_matches(said, '\\b(oth|other|unk|unknown)\\b') AS said_alive
        FROM encounters AS e {referring("e", "part_of", "Encounter")} {referring("e", "subject", "Patient")}
        LEFT JOIN people ON people.row = subject_of.row WHERE NOT {unreal}""",
        ["start", "stop", "died"],
    )
    visits = database.sql(
        f"""SELECT row, parent, part_of, patient_id, person_id, has_patient, code, kind, sex, admission_type,
            admission_location, said_dead, said_alive, dead, died, died_local, start_day, stop_day,
            start AS admitted, start_local AS admitted_local, {age("born", "start_local")} AS age,
            coalesce(status IN ('arrived', 'triaged', 'in-progress', 'onleave'), false) OR (
                status IS DISTINCT FROM 'finished' AND stop IS NULL AND stop_unread IS NULL AND stop_partial IS NULL
            ) AS still_open,
            if(still_open, NULL, coalesce({end_of("stop")}, try(start + to_seconds(seconds)))) AS discharged
        FROM ({timed}) ORDER BY patient_id"""
    ).df()
    texts = [
        "part_of",
        "patient_id",
        "person_id",
        "code",
        "kind",
        "sex",
        "admission_type",
        "admission_location",
    ]
    return visits.astype(dict.fromkeys(texts, "str") | {"dead": "boolean"})


def _parents(visits: pd.DataFrame) -> np.ndarray:
    """The place of the visit that each is part of, or -1. A newborn's stay is no part of the mother's."""
    parent = pd.Index(visits["row"]).get_indexer(visits["parent"].fillna(-1))
    person = pd.factorize(visits["person_id"])[0]
    parent[(person != person[parent]) & (person >= 0)] = -1
    reached = parent
    for _ in range(DEEPEST):
        reached = np.where(reached < 0, -1, parent[reached])
    return np.where(reached < 0, parent, -1)


def _topmost(parent: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The place of the outermost marked visit that each is, or is part of, or -1."""
    found, reached = np.full(len(parent), -1), np.arange(len(parent))
    while (going := reached >= 0).any():
        found = np.where(going & marked[reached], reached, found)
        reached = np.where(going, parent[reached], -1)
    return found


def _of_a_new_patient(visits: pd.DataFrame, usual: pd.Series) -> pd.Series:
    """A patient who isn't admitted yet is in an emergency visit after their last stay, or else in any visit."""
    until = visits["discharged"].fillna(pd.Timestamp.max.floor("D")).where(usual)
    usual = usual | (
        visits["code"].isin(BRIEF)
        & ~(visits["admitted"] <= until.groupby(visits["person_id"]).transform("max"))
    )
    return usual if usual.any() else pd.Series(True, visits.index)
