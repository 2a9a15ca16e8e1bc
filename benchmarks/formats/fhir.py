"""A made-up Bulk Data export: inpatient stays with laboratory results and vital signs, as NDJSON in no order."""

from pathlib import Path

import duckdb

ROWS = 5_000_000
ROWS_A_STAY, ROWS_A_FILE, HOURS = 200, 1_000_000, 96
TESTS = [
    ("2951-2", "Sodium", 139, "mmol/L", "laboratory"),
    ("2823-3", "Potassium", 4.2, "mmol/L", "laboratory"),
    ("2160-0", "Creatinine", 1.1, "mg/dL", "laboratory"),
    ("2345-7", "Glucose", 120, "mg/dL", "laboratory"),
    ("718-7", "Hemoglobin", 12, "g/dL", "laboratory"),
    ("777-3", "Platelets", 230, "10*3/uL", "laboratory"),
    ("2524-7", "Lactate", 1.6, "mmol/L", "laboratory"),
    ("8867-4", "Heart rate", 85, "/min", "vital-signs"),
    ("9279-1", "Respiratory rate", 18, "/min", "vital-signs"),
    ("8310-5", "Body temperature", 37, "Cel", "vital-signs"),
]
MACROS = """
    CREATE MACRO id_of(kind, n) AS md5(kind || n)::UUID::VARCHAR;
    CREATE MACRO time_in(stay, minutes) AS strftime(
        TIMESTAMP '2020-01-01' + to_minutes((hash(stay) % 2000000)::BIGINT + minutes::BIGINT), '%Y-%m-%dT%H:%M:%S-05:00'
    );
    CREATE MACRO about(stay) AS '"subject":{"reference":"Patient/' || id_of('p', stay) || '"}'"""
PATIENT = """printf('{"resourceType":"Patient","id":"%s","gender":"%s","birthDate":"%d-05-17"}',
    id_of('p', n), if(n % 2 = 0, 'female', 'male'), 1930 + n % 70)"""
ENCOUNTER = f"""printf('{{"resourceType":"Encounter","id":"%s","status":"finished","class":{{"code":"IMP"}},%s,'
    || '"period":{{"start":"%s","end":"%s"}},'
    || '"hospitalization":{{"dischargeDisposition":{{"coding":[{{"code":"%s"}}]}}}}}}',
    id_of('e', n), about(n), time_in(n, 0), time_in(n, {60 * HOURS}), if(n % 10 = 0, 'exp', 'home'))"""
OBSERVATION = """concat(
    '{"resourceType":"Observation","id":"', id_of('o', n), '","status":"final","category":[{"coding":[{"system":',
    '"http://terminology.hl7.org/CodeSystem/observation-category","code":"', category, '"}]}],"code":{"coding":[{',
    '"system":"http://loinc.org","code":"', code, '","display":"', display, '"}]},', about(stay),
    if(n % 10 = 0, '', ',"encounter":{"reference":"Encounter/' || id_of('e', stay) || '"}'),
    ',"effectiveDateTime":"', time_in(stay, minutes), '","issued":"', time_in(stay, minutes + 45),
    '","valueQuantity":{"value":', round(usual * (0.96 + hash(n, 2) % 800 / 10000), 2),
    if(n % 101 = 0, ',"comparator":"<"', ''), ',"unit":"', unit, '","system":"http://unitsofmeasure.org","code":"',
    unit, '"}}'
)"""


def write(rows: int, folder: Path) -> None:
    """One result in ten names no Encounter, and one in a hundred is a limit."""
    database, stays = duckdb.connect(), rows // ROWS_A_STAY
    database.execute(f"SET enable_progress_bar = false; {MACROS}")
    database.execute(
        "CREATE TABLE tests (test INT, code TEXT, display TEXT, usual DOUBLE, unit TEXT, category TEXT)"
    )
    database.executemany(
        "INSERT INTO tests VALUES (?, ?, ?, ?, ?, ?)", [(n, *each) for n, each in enumerate(TESTS)]
    )

    def save(name: str, line: str, source: str) -> None:
        database.execute(
            f"COPY (SELECT {line} FROM {source}) TO ? (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')",
            [str(folder / f"{name}.ndjson")],
        )

    save("Patient", PATIENT, f"range({stays}) AS t(n)")
    save("Encounter", ENCOUNTER, f"range({stays}) AS t(n)")
    for first in range(0, rows, ROWS_A_FILE):
        numbered = f"""SELECT n, (hash(n) % {stays})::BIGINT AS stay, hash(n, 0) % {len(TESTS)} AS test,
            hash(n, 1) % {60 * HOURS} AS minutes FROM range({first}, {min(first + ROWS_A_FILE, rows)}) AS t(n)"""
        save(f"Observation.{first // ROWS_A_FILE}", OBSERVATION, f"({numbered}) JOIN tests USING (test)")
