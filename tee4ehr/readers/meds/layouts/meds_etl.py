"""What both conversions of meds_etl share: a visit's id is `visit_id`, and its first event holds its `end`."""

from duckdb import DuckDBPyConnection

COLUMNS = ("visit_id", "end")


def add_discharges(database: DuckDBPyConnection, admissions: str, discharges: str = "false") -> None:
    """For the admissions that have an end and no discharge of their own. Both are conditions on `events`."""
    database.execute(
        f"""UPDATE events SET hadm_id = visit_id WHERE visit_id IS NOT NULL;
        INSERT INTO events BY NAME
        SELECT DISTINCT subject_id, "end" AS time, 'HOSPITAL_DISCHARGE' AS code, hadm_id, true AS added
        FROM (FROM events WHERE {admissions} AND "end" IS NOT NULL) AS admitted
        ANTI JOIN (FROM events WHERE {discharges}) AS discharged
            ON admitted.subject_id = discharged.subject_id AND admitted."end" = discharged.time"""
    )
