"""The events that are observations, each with its value, its time and the time of its result."""

from drift.tables.results import Kind
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.meds.specimens import copied_items, pair_specimens
from tee4ehr.readers.mimic.items import LAB_COPY, MASKED, NO_NUMBER
from tee4ehr.readers.results import store_results

COLUMNS = "person, stamp, whole_day, result_stamp, variable, value, unit, text, kind, loinc"
OBSERVED = "kind IN ('measurement', 'specimen') AND time IS NOT NULL"
LONGEST_WORD = 30


def find_measurements(records: RawRecords, variables: dict[str, Variable]) -> tuple[Variable, ...]:
    """Makes the view `measured`. Where there is no number, `text_value` counts, and `120/80` is two rows."""
    database = records.database
    records.ledger.note(
        single(database, f"SELECT count(*) FROM classed WHERE NOT ({OBSERVED}) AND added IS NULL")[0],
        "Events that describe a subject or a stay, such as admissions and diagnoses, and are no observations",
    )
    pair_specimens(records)
    database.execute(
        f"UPDATE codes SET problem = '{LAB_COPY}' WHERE variable IN (SELECT unnest(?::VARCHAR[]))",
        [copied_items(records)],
    )
    unread = "if(numeric_value IS NULL AND NOT charted, text_value, NULL)"
    store_results(database, f"SELECT {unread} FROM classed WHERE {OBSERVED}")
    database.execute(
        f"""CREATE VIEW read AS
        SELECT subject_id::VARCHAR AS person, hadm_id, icustay_id, variable, loinc, results.kind, second,
            dated AND time = time::DATE AS whole_day,
            if(whole_day, time + INTERVAL 86399 SECOND, coalesce(taken, time)) AS stamp,
            if(taken IS NULL, NULL, time) AS result_stamp, coalesce(numeric_value, results.value) AS value,
            coalesce(own_unit, nullif(trim(observed.unit), ''), results.unit) AS unit,
            CASE WHEN numeric_value IS NULL AND (written IS NOT NULL OR length(text_value) <= {LONGEST_WORD})
                THEN nullif(text_value, '{MASKED}') END AS text,
            coalesce(problem, if(charted AND numeric_value IS NULL, '{NO_NUMBER}', NULL)) AS problem
        FROM (FROM classed ANTI JOIN paired ON classed.place = specimen WHERE {OBSERVED}) AS observed
        LEFT JOIN paired USING (place) LEFT JOIN results ON {unread} = written"""
    )
    pairs = [
        name for (name,) in database.sql("SELECT DISTINCT variable FROM read WHERE second > 0").fetchall()
    ]
    apart = f"""FROM read WHERE kind IS DISTINCT FROM '{Kind.PAIR}' UNION ALL
        SELECT read.* REPLACE (variable || ' ' || part AS variable, if(part = 'systolic', value, second) AS value,
            NULL AS loinc)
        FROM read, (VALUES ('systolic'), ('diastolic')) AS parts(part) WHERE kind = '{Kind.PAIR}'"""
    database.execute(f"CREATE VIEW measured AS {apart if pairs else 'FROM read'}")
    pressures = (
        Variable(name=f"{name} {part}", label=f"{variables[name].label} {part}", event=False)
        for name in pairs
        if name in variables
        for part in ("systolic", "diastolic")
    )
    return (*variables.values(), *pressures)
