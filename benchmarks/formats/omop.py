"""An OMOP 5.4 export in CSV, with 200 measurements a stay. One in twenty has no visit, and one in a hundred a limit."""

from pathlib import Path

import duckdb

from benchmarks.importing import HOURS, ROWS_A_STAY, TESTS

ROWS = 20_000_000


def write(rows: int, folder: Path) -> None:
    database, stays = duckdb.connect(), rows // ROWS_A_STAY
    database.execute("CREATE TABLE tests (test INTEGER, name VARCHAR, usual DOUBLE, unit VARCHAR)")
    database.executemany(
        "INSERT INTO tests VALUES (?, ?, ?, ?)",
        [(number, name, *facts) for number, (name, facts) in enumerate(TESTS.items())],
    )
    database.execute(
        f"""CREATE MACRO draw(seed, salt, limit_) AS (hash(seed * 16 + salt) % limit_)::BIGINT;
        CREATE TABLE stays AS
        SELECT range AS stay, 4000000000000000000 + range AS visit, range // 2 AS person,
            TIMESTAMP '2020-01-01' + to_minutes(range % 2 * 1000000 + draw(range, 0, 900000)) AS began,
            began + INTERVAL {HOURS} HOUR AS ended, range % 2 = 1 AND draw(range, 1, 5) = 0 AS died
        FROM range({stays})"""
    )
    tables = {
        "person": """SELECT DISTINCT person AS person_id, if(person % 2, 8507, 8532) AS gender_concept_id,
            1930 + person % 70 AS year_of_birth FROM stays""",
        "visit_occurrence": """SELECT visit AS visit_occurrence_id, person AS person_id, 9201 AS visit_concept_id,
            began::DATE AS visit_start_date, began AS visit_start_datetime, ended::DATE AS visit_end_date,
            ended AS visit_end_datetime FROM stays""",
        "death": "SELECT person AS person_id, ended::DATE AS death_date, ended AS death_datetime FROM stays WHERE died",
        "concept": """SELECT 2000000000 + test AS concept_id, name AS concept_name, 'Local' AS vocabulary_id,
            'Lab Test' AS concept_class_id, test AS concept_code FROM tests""",
        "condition_occurrence": """SELECT person AS person_id, 0 AS condition_concept_id, visit AS visit_occurrence_id,
            began::DATE AS condition_start_date,
            'I' || 10 + draw(stay * 10 + range, 2, 80) || '.9' AS condition_source_value
            FROM stays, range(10)""",
        "measurement": f"""SELECT range AS measurement_id, person AS person_id,
            2000000000 + test AS measurement_concept_id, taken::DATE AS measurement_date, taken AS measurement_datetime,
            NULL AS measurement_time, 32856 AS measurement_type_concept_id,
            if(draw(range, 3, 100) = 0, 4171756, 4172703) AS operator_concept_id,
            round(usual * (0.92 + draw(range, 4, 1600) / 10000), 2) AS value_as_number, 0 AS value_as_concept_id,
            0 AS unit_concept_id, if(draw(range, 5, 20) > 0, visit, NULL) AS visit_occurrence_id,
            name AS measurement_source_value, 0 AS measurement_source_concept_id, unit AS unit_source_value,
            value_as_number AS value_source_value
            FROM (
                SELECT *, began + to_minutes(draw(range, 6, {60 * HOURS})) AS taken
                FROM range({rows}) JOIN stays ON stay = range // {ROWS_A_STAY}
            ) JOIN tests ON test = draw(range, 7, {len(TESTS)})""",
    }
    database.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    for name, query in tables.items():
        database.sql(query).write_csv(str(folder / f"{name}.csv"))
