"""Labs, which are events, and what is measured at the bedside, which is not. OMOP has no time of result."""

import pandas as pd

from tee4ehr.cohort import Variable
from tee4ehr.concepts import named
from tee4ehr.concepts.names import LOINC_CODE
from tee4ehr.readers.assembly.records import RawRecords, single, store
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.measured import add_measured
from tee4ehr.readers.omop.sources import MIMIC, Source
from tee4ehr.readers.omop.tables import at_midnight, moment, timed
from tee4ehr.readers.omop.vocabulary import EMERGENCY, EXAMINED, LIMITS, among
from tee4ehr.readers.protocol import Reading

NO_STAY = "its visit doesn't count as a stay, and it has no time of day to place it in one"
LONGEST_NAME = 200


def add_measurements(
    tables: Folder, records: RawRecords, reading: Reading, source: Source
) -> tuple[Variable, ...]:
    """Returns the variables of which more is known than their names tell.

    A row of another visit, such as the emergency visit before the stay, is linked by its person and time.
    """
    database, stored = records.database, reading.stored
    query = f"""SELECT *, {moment("measurement_date", "measurement_time")} AS taken,
        coalesce(measurement_concept_id, '0') AS concept,
        coalesce(measurement_source_concept_id, '0') AS source_concept,
        coalesce(measurement_source_value, '') AS source_value FROM measurement"""
    timed(tables, records, "taken", query, ["taken"])
    tests = _tests(records, source, {each.name for each in stored.settings.variables} if stored else set())
    store(database, "tests", tests)
    store(
        database,
        "earlier",
        pd.DataFrame({"visit": stored.table["patient_id"] if stored else []}, dtype="str"),
    )
    database.execute(
        f"""CREATE TABLE belonging AS
        SELECT visit, bool_or(is_stay) AS is_stay FROM (
            SELECT visit, true AS is_stay FROM chosen UNION ALL SELECT visit, true FROM earlier UNION ALL
            SELECT visit_occurrence_id, false FROM visit_occurrence WHERE NOT visit_concept_id IN {among(EMERGENCY)}
        ) GROUP BY visit"""
    )
    add_measured(
        records,
        f"""SELECT if(is_stay, visit, NULL) AS stay, person_id AS person, variable, tests.loinc,
            taken_day OR by_day AND {at_midnight("taken")} AS whole_day,
            taken + to_seconds(86399 * whole_day::INTEGER) AS stamp, taken_unread AS written,
            CASE WHEN taken_unread IS NOT NULL THEN 'time can''t be read'
                WHEN whole_day AND NOT is_stay THEN '{NO_STAY.replace("'", "''")}' END AS problem,
            coalesce(
                own_unit.name, unit_term.code, unit_source_value, 'unit concept ' || nullif(unit_concept_id, '0')
            ) AS unit,
            value_as_number AS number, CASE
                WHEN operator_concept_id IN {among(LIMITS)}
                    AND regexp_full_match(coalesce(value_as_number, value_source_value), '[-\\d.,]+')
                    THEN sign.name || coalesce(value_as_number, value_source_value)
                WHEN value_as_number IS NOT NULL THEN value_source_value
                WHEN own_answer.name IS NULL AND regexp_matches(value_source_value, '\\d') THEN value_source_value
                ELSE coalesce(own_answer.name, answer.name, value_source_value)
            END AS shown
        FROM taken JOIN tests USING (concept, source_concept, source_value)
        LEFT JOIN belonging ON visit = visit_occurrence_id LEFT JOIN standard AS sign ON sign.id = operator_concept_id
        LEFT JOIN standard AS own_unit ON own_unit.id = unit_concept_id
        LEFT JOIN terms AS unit_term ON unit_term.id = unit_concept_id
        LEFT JOIN standard AS own_answer ON own_answer.id = value_as_concept_id
        LEFT JOIN terms AS answer ON answer.id = value_as_concept_id""",
    )
    (days,) = single(database, "SELECT count(*) FROM records WHERE whole_day AND problem IS NULL")
    records.ledger.note(days, "Rows with a date and no time of day, which count from that day's end")
    records.ledger.notes.append(
        "OMOP has no time of result, so each value counts as known from its measurement."
    )
    return _described(tests)


def _tests(records: RawRecords, source: Source, stored: set[str]) -> pd.DataFrame:
    """For each concept with each of its sources: the `variable`, its `loinc`, and whether its midnights are dates.

    They are where they heap up over the other full hours, or where a rare test has nothing else in such a table.
    """
    tests = records.database.sql(
        f"""SELECT concept, source_concept, source_value, rows, midnights, full_hours,
            coalesce(term.name, source.name, nullif(source_value, ''), 'Concept ' || nullif(concept, '0')) AS variable,
            term.name IS NOT NULL AS is_named, coalesce(
                if(term.system = 'LOINC', term.code, standard.loinc), if(source.system = 'LOINC', source.code, NULL)
            ) AS loinc,
            coalesce(
                examined OR term.class = 'Clinical Observation' OR source.system = 'mimiciv_meas_chart', false
            ) AS bedside
        FROM (
            SELECT concept, source_concept, source_value, count(*) AS rows,
                count(*) FILTER ({at_midnight("taken")}) AS midnights,
                count(*) FILTER (taken_local = date_trunc('hour', taken_local)) - midnights AS full_hours,
                bool_and(measurement_type_concept_id IN {among(EXAMINED)}) AS examined
            FROM taken GROUP BY concept, source_concept, source_value
        )
        LEFT JOIN terms AS term ON term.id = concept LEFT JOIN terms AS source ON source.id = source_concept
        LEFT JOIN standard ON standard.id = concept ORDER BY concept, source_concept, source_value"""
    ).df()
    tests = tests.astype(
        dict.fromkeys(("concept", "source_concept", "source_value", "variable", "loinc"), "str")
    )
    name = tests["variable"].str[:LONGEST_NAME]
    if source is MIMIC:  # Its labs are called `label|fluid|category`.
        name = name.str.replace(r"\|Blood\|Blood Gas$", ", blood gas", regex=True)
        name = name.str.replace(r"\|Blood\|.*", "", regex=True).str.replace(
            r"\|(.*)\|.*", r", \1", regex=True
        )
    # One source value may stand for several concepts, as `BP` does for both pressures.
    concept = tests["concept"].mask(tests["is_named"] | (tests["concept"] == "0"))
    apart = name + " (concept " + concept + ")"
    shared = concept.groupby(name.str.casefold()).transform("nunique") > 1
    tests["variable"] = name.mask(concept.notna() & (shared | apart.isin(stored)), apart)
    tests["loinc"] = tests["loinc"].fillna(tests["source_value"].str.extract(f"^{LOINC_CODE.pattern}$")[0])
    counts = tests[["rows", "midnights", "full_hours"]]
    own, whole = counts.groupby(tests["variable"], dropna=False).transform("sum"), counts.sum()
    table_has_days = whole["midnights"] == whole["rows"] or _heap_up(whole)
    return tests.assign(by_day=_heap_up(own) | (table_has_days & (own["midnights"] == own["rows"])))


def _heap_up(counts: pd.DataFrame | pd.Series) -> pd.Series:
    return counts["midnights"] > 3 * counts["full_hours"] / 23 + 3


def _described(tests: pd.DataFrame) -> tuple[Variable, ...]:
    """A test that is named by a bare code gets the dictionary's title."""
    variables = []
    facts = tests.groupby("variable").agg(loinc=("loinc", "first"), bedside=("bedside", "all"))
    for name, loinc, bedside in facts.itertuples():
        concept = next((each for each, _ in named(loinc)), None) if pd.notna(loinc) else None
        is_code = not any(map(str.isalpha, name.removeprefix("Concept ")))
        if concept and is_code:
            variables.append(Variable(name=name, label=concept.title, event=not concept.vital))
        elif bedside and not concept:
            variables.append(Variable(name=name, event=False))
    return tuple(variables)
