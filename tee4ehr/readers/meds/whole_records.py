"""Where no admission is coded, a subject's record is taken for one stay, unless it plainly is not one."""

from duckdb import DuckDBPyConnection

from drift.errors import InputError, Option
from drift.text import some
from tee4ehr.readers.assembly.records import single

A_VISIT = (
    r"(?i)(?:^|[^a-z])(?:(?:re)?admissions?|admit(?:ted)?|discharged?|visits?|encounters?|hospitali[sz]ations?|"
    r"inpatient)(?:[^a-z]|$)"
)
PAUSE_DAYS, PAUSING = 60, 0.1
"""Records are no stays if over this share of them pause for longer."""
UNTOLD = "The stays in this MEDS folder can't be told."
REMEDY = (
    "Give a task with ",
    Option("labels"),
    ", or code each stay with HOSPITAL_ADMISSION and HOSPITAL_DISCHARGE",
)


def check_records(database: DuckDBPyConnection, window_given: bool) -> None:
    """A window of the user's own says that long records are meant."""
    visits = database.sql(
        f"""SELECT code FROM classed
        WHERE time IS NOT NULL AND kind = 'measurement' AND regexp_matches(split_part(code, '//', 1), '{A_VISIT}')
        GROUP BY code HAVING count(numeric_value) = 0
        UNION (
            SELECT min(code) FROM classed WHERE kind = 'discharge' GROUP BY subject_id HAVING count(DISTINCT time) > 1
        ) ORDER BY 1"""
    ).fetchall()
    if visits:
        shown = some((code for (code,) in visits), 3)
        raise InputError(
            f"{UNTOLD} Codes such as {shown} speak of visits, but none is a known admission. ", *REMEDY, "."
        )
    if window_given:
        return
    pausing, subjects = single(
        database,
        f"""SELECT count(DISTINCT person) FILTER (pause > INTERVAL {PAUSE_DAYS} DAY), count(DISTINCT person) FROM (
            SELECT person, stamp - lag(stamp) OVER (PARTITION BY person ORDER BY stamp) AS pause
            FROM (SELECT DISTINCT person, stamp::DATE::TIMESTAMP AS stamp FROM measured WHERE problem IS NULL)
        )""",
    )
    if pausing > PAUSING * subjects:
        raise InputError(
            f"{UNTOLD} No admission is coded, and the records of {pausing:,} of {subjects:,} subjects pause for "
            f"over {PAUSE_DAYS} days. ",
            *REMEDY,
            ". To take each whole record for one stay, give ",
            Option("window"),
            ".",
        )
