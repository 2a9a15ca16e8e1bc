"""Each stay's Conditions, Procedures and MedicationRequests, as the lists that drift reads."""

from collections import Counter

import pandas as pd

from tee4ehr.readers import tokens
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.fhir.observations import PERSON, PLACED
from tee4ehr.readers.fhir.references import referring
from tee4ehr.readers.fhir.shapes import VOID

COLUMNS = tokens.COLUMNS | tokens.WITHOUT_ICD
OID = r"2\.16\.840\.1\.113883\.6\."
VERSION = rf"""CREATE MACRO icd_version(system) AS CASE
    WHEN regexp_matches(system, '(?i)icd-?10|cim-?10|{OID}(3|4|90)$') THEN '10'
    WHEN regexp_matches(system, '(?i)icd-?9|{OID}(2|42|103|104)$') THEN '9' END"""
CODED = """[each FOR each IN code.coding IF icd_version(each.system) IS NOT NULL][1] AS icd,
    [each FOR each IN code.coding IF each.code <> ''][1] AS other, other IS NOT NULL AS named"""
"""A text without a code may hold anything, a person's name too, and is not stored."""
CONDITIONS = f"""
    WITH entries AS (
        SELECT 'Encounter/' || target(id, 'Encounter') AS encounter, unnest(diagnoses, recursive := true)
        FROM encounters
    ), listed AS (
        SELECT condition_of.row, encounter, min(rank) AS rank
        FROM entries {referring("entries", "condition", "Condition")} GROUP BY ALL
    )
    SELECT subject, coalesce(listed.encounter, conditions.encounter) AS encounter, status, time, {CODED},
        coalesce(rank, 2147483647) AS place
    FROM conditions LEFT JOIN listed ON listed.row = conditions.serial"""
PROCEDURES = f"SELECT subject, encounter, status, time, {CODED}, time AS place FROM procedures"
REQUESTS = f"""
    WITH asked AS (
        SELECT requests.serial AS row, coalesce(requests.drug, medications.drug) AS drug, display,
            coalesce(requests.ingredients, medications.ingredients) AS ingredients
        FROM requests {referring("requests", "medication", "Medication")}
        LEFT JOIN medications ON medications.serial = medication_of.row
    ), parts AS (
        SELECT row, unnest(ingredients, recursive := true) FROM asked WHERE drug IS NULL
    ), mixed AS (
        SELECT parts.row, list(coalesce(parts.name, drug)) FILTER (coalesce(parts.name, drug) IS NOT NULL) AS drugs
        FROM parts {referring("parts", "item", "Medication")}
        LEFT JOIN medications ON medications.serial = item_of.row GROUP BY parts.row
    )
    SELECT requests.subject, encounter, status, time, time AS place,
        coalesce(drugs, [coalesce(asked.drug, filled(asked.display))]) AS names, names[1] IS NOT NULL AS named
    FROM requests JOIN asked ON asked.row = requests.serial LEFT JOIN mixed ON mixed.row = asked.row"""
KEPT = "FROM coded_rows WHERE problem IS NULL"
BY_NAME = f"""SELECT key, place, {tokens.word("coalesce(name, other.code)")} AS token
    FROM (SELECT *, min(other.display) OVER (PARTITION BY other.system, other.code) AS name {KEPT} AND icd IS NULL)"""
DRUGS = f"""SELECT key, place, min(name) OVER (PARTITION BY lower(name)) AS token
    FROM (SELECT key, place, {tokens.word("unnest(names)")} AS name {KEPT})"""
ICD = ("icd.code", "icd_version(icd.system)")
LISTS = {
    "Condition": (
        CONDITIONS,
        {"diagnoses": f"SELECT key, place, {tokens.diagnosis(*ICD)} AS token {KEPT}", "conditions": BY_NAME},
    ),
    "Procedure": (
        PROCEDURES,
        {
            "procedures": f"SELECT key, place, {tokens.procedure(*ICD)} AS token {KEPT}",
            "other_procedures": BY_NAME,
        },
    ),
    "MedicationRequest": (REQUESTS, {"prescriptions": DRUGS}),
}


def with_codes(records: RawRecords, stays: pd.DataFrame, types: Counter[str]) -> pd.DataFrame:
    """A resource belongs to its Encounter's stay, and without an Encounter to the stay that its day is in."""
    database, stays = records.database, stays.copy()
    database.execute(VERSION)
    ahead = stays["admitted_local"] - stays["admitted"]
    days = {"first_day": stays["admitted_local"].dt.normalize(), "last_day": stays["discharged"] + ahead}
    store(database, "days", stays[["patient_id", "person_id", "still_open"]].assign(**days))
    for kind, (source, lists) in LISTS.items():
        if not types[kind]:
            continue
        database.execute(
            f"""CREATE OR REPLACE TABLE coded_rows AS
            WITH placed AS (
                SELECT o.*, stay, aside, {PERSON} AS who, belongs.name IS NULL AS by_day,
                    try_cast(time[:10] AS TIMESTAMP) AS day
                FROM ({source}) AS o {PLACED}
            )
            SELECT placed.*, coalesce(stay, if(by_day AND (day <= last_day OR still_open), patient_id, NULL)) AS key,
                CASE
                    WHEN status IN {VOID} THEN 'refuted, not done or entered in error'
                    WHEN key IS NULL THEN 'of no stay'
                    WHEN aside AND {kind == "Condition"} THEN 'of an emergency visit before the stay'
                    WHEN NOT named THEN 'without a code'
                END AS problem
            FROM placed ASOF LEFT JOIN days ON who = person_id AND day >= first_day"""
        )
        reasons = (
            "SELECT problem, count(*) FROM coded_rows WHERE problem IS NOT NULL GROUP BY ALL ORDER BY ALL"
        )
        if lost := [f"{count:,} {reason}" for reason, count in database.sql(reasons).fetchall()]:
            records.ledger.notes.append(f"{kind} resources that are left out: {'; '.join(lost)}.")
        for name, query in lists.items():
            if len(found := tokens.lists(database, query)):
                stays[name] = stays["patient_id"].map(found).astype("str")
    return stays
