"""One row per visit that counts as a stay: who it was, where it began, and how it ended."""

import pandas as pd

from tee4ehr.cohort import Column
from tee4ehr.readers import endings, hospitals, visits
from tee4ehr.readers.assembly.records import RawRecords, store
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.omop import sources
from tee4ehr.readers.omop.tables import at_midnight, moment, timed
from tee4ehr.readers.omop.vocabulary import DIED, INPATIENT, STILL_PATIENT, UNSAID, among
from tee4ehr.readers.places import first_units
from tee4ehr.readers.protocol import Reading
from tee4ehr.readers.stamps import end_of

COLUMNS = {
    **hospitals.PERSON,
    "admission_location": Column(label="Admitted from", input=True),
    "unit": Column(label="Unit at admission", input=True),
    "visit_kind": Column(label="Kind of visit"),
    "care_site": Column(label="Care site"),
}
"""A visit's kind and its care site are often settled at discharge, so no model reads them."""
SITES = """(
    SELECT care_site_id, min(coalesce(care_site_name, care_site_source_value)) AS site FROM care_site GROUP BY ALL
)"""


def read_stays(tables: Folder, records: RawRecords, reading: Reading, source: sources.Source) -> pd.DataFrame:
    """Also makes the table `chosen`, with each stay's `visit`, `person`, and when it `began` and `ended`."""
    database, ledger = records.database, records.ledger
    query = f"""SELECT DISTINCT *, {moment("visit_start_date")} AS began, {moment("visit_end_date")} AS ended
        FROM visit_occurrence"""
    timed(tables, records, "visits", query, ("began", "ended"))
    timed(
        tables, records, "deaths", f"SELECT person_id, {moment('death_date')} AS death FROM death", ["death"]
    )
    database.execute(f"CREATE TABLE described AS {_visits(source)}")
    found = database.sql("SELECT kind, usual FROM described").df()
    kinds = list(visits.choose(found, found["usual"], reading, ledger)["kind"].unique())
    chosen = database.execute(
        "SELECT * EXCLUDE (usual) FROM described WHERE kind IN ?::VARCHAR[] ORDER BY patient_id", [kinds]
    ).df()
    stays = endings.with_times(chosen, "visit_occurrence", ledger).rename(columns={"kind": "visit_kind"})
    if reading.options.visits is None and source is not sources.MIMIC:  # It names its admissions itself.
        stays = endings.without_enclosed(stays, ledger)
    ledger.note(stays.pop("unlisted").sum(), "Stays whose person is not in the table person")
    ledger.drop(
        database,
        """SELECT 'death: its time is missing or can''t be read' AS problem, 1 AS rows, NULL::BIGINT AS line,
            person_id AS who, death_unread AS time, NULL AS variable, NULL AS value FROM deaths WHERE death IS NULL""",
    )
    if "death" not in tables:
        ledger.notes.append("There is no table death, so only a visit's discharge tells of one.")
    stays = endings.with_outcomes(stays, ledger, deaths_listed="death" in tables)
    spans = {"patient_id": "visit", "person_id": "person", "admitted": "began", "discharged": "ended"}
    store(
        database, "chosen", stays[list(spans)].rename(columns=spans).astype({"visit": "str", "person": "str"})
    )
    return stays


def with_places(records: RawRecords, tables: Folder, stays: pd.DataFrame) -> pd.DataFrame:
    """With the unit at admission, and without the optional facts that no stay has."""
    query = f"""SELECT visit_occurrence_id AS key, coalesce(site, standard.name, terms.name) AS unit,
            {moment("visit_detail_start_date")} AS entered
        FROM visit_detail LEFT JOIN {SITES} USING (care_site_id)
        LEFT JOIN standard ON standard.id = visit_detail_concept_id
        LEFT JOIN terms ON terms.id = visit_detail_concept_id
        WHERE key IN (SELECT visit FROM chosen)"""
    timed(tables, records, "details", query, ["entered"])
    # A date alone doesn't tell the first unit from one of that evening.
    moves = f"SELECT key, unit, entered + to_days({at_midnight('entered')}::INTEGER) AS entered FROM details"
    stays = stays.assign(unit=first_units(records.database, moves, stays))
    return stays.drop(columns=[name for name in list(COLUMNS)[2:] if stays[name].isna().all()])


def _visits(source: sources.Source) -> str:
    usual, name = f"visit_concept_id IN {among(INPATIENT)}", "coalesce(own.name, term.name, 'Concept')"
    name = f"if(visit_concept_id = '0', 'Unmapped', {name})"
    if source is sources.MIMIC:
        usual = f"regexp_full_match(visit_source_value, '{sources.MIMIC_ADMISSION}')"
        name = f"if({usual}, {name}, 'No admission')"
    destination = "coalesce(discharged_to_concept_id, discharge_to_concept_id)"
    origin = "coalesce(admitted_from_concept_id, admitting_source_concept_id)"
    return f"""
        WITH people AS (
            SELECT person_id, min(coalesce(
                standard.name, regexp_extract(upper(gender_source_value), '^(M|MALE|F|FEMALE)$')[1]
            )) AS sex, min(try_cast(year_of_birth AS INTEGER)) AS born,
            min(100 * try_cast(month_of_birth AS INTEGER) + coalesce(try_cast(day_of_birth AS INTEGER), 1)) AS birthday
            FROM person LEFT JOIN standard ON id = gender_concept_id GROUP BY person_id
        ), dead AS (
            SELECT person_id, min(death) AS death, arg_min({at_midnight("death")}, death) AS death_day
            FROM deaths GROUP BY person_id
        ), dated AS (
            SELECT * REPLACE (ended_day OR {at_midnight("ended")} AND (
                {at_midnight("began")}
                OR avg({at_midnight("ended")}::INTEGER) OVER (PARTITION BY visit_concept_id) > 0.5
            ) AS ended_day), year(began_local) AS in_year, 100 * month(began_local) + day(began_local) AS on_day
            FROM visits
        )
        SELECT visit_occurrence_id AS patient_id, person_id, people.person_id IS NULL AS unlisted,
            coalesce({name} || ' (' || visit_concept_id || ')', '{visits.UNSTATED}') AS kind,
            {usual} AS usual,
            began AS admitted, began_local AS admitted_local, began_unread AS admitted_unread,
            if('{STILL_PATIENT}' IN [visit_type_concept_id, {destination}], NULL, {end_of("ended")}) AS discharged,
            ended_unread AS discharged_unread, ended_day AS discharged_day, death, death_day,
            dead.person_id IS NOT NULL AS dead,
            CASE WHEN {destination} IN {among(DIED)}
                OR {endings.says_died("coalesce(discharged_to_source_value, discharge_to_source_value)")} THEN 1
                WHEN NOT {destination} IN {among((*UNSAID, STILL_PATIENT))} THEN 0 END::DOUBLE AS died,
            CASE WHEN in_year - born BETWEEN 0 AND 120
                THEN greatest(in_year - born - coalesce(on_day < birthday, false)::INTEGER, 0) END::DOUBLE AS age,
            nullif(sex, '') AS sex, site AS care_site,
            CASE WHEN NOT {origin} IN {among(UNSAID)}
                THEN coalesce(own_origin.name, origin.name, 'Concept ' || {origin})
            END AS admission_location
        FROM dated LEFT JOIN people USING (person_id) LEFT JOIN dead USING (person_id)
        LEFT JOIN {SITES} USING (care_site_id)
        LEFT JOIN standard AS own ON own.id = visit_concept_id LEFT JOIN terms AS term ON term.id = visit_concept_id
        LEFT JOIN standard AS own_origin ON own_origin.id = {origin}
        LEFT JOIN terms AS origin ON origin.id = {origin}"""
