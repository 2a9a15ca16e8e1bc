"""Some conversions write a lab as two events, the specimen and the result, with no id that ties them."""

from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.mimic.items import BEDSIDE, VITALS

ROWS_AT_ONCE = 4_000_000
COPIED = 0.5
"""A charted item is a copy of a lab if this share of its values are a result's, at the specimen's time."""


def pair_specimens(records: RawRecords) -> None:
    """Makes the table `paired`: for each result's `place` in the events, its `specimen`'s and the time it was `taken`.

    A test's results come in the order of its specimens. Where their numbers differ, those are passed over that
    have no partner: a specimen after which results never catch up, and a result with no specimen waiting. Such a
    result is a further one of the last specimen.
    """
    database = records.database
    database.execute("CREATE TABLE paired (place BIGINT, specimen BIGINT, taken TIMESTAMP)")
    (specimens,) = single(database, "SELECT count(*) FROM classed WHERE kind = 'specimen'")
    parts = -(-2 * specimens // ROWS_AT_ONCE)
    for part in range(parts):
        database.execute(
            f"""INSERT INTO paired
            WITH counted AS (
                SELECT place, time, result, dense_rank() OVER (ORDER BY subject_id, hadm_id, variable) AS test,
                    row_number() OVER timed AS step, sum(if(result, -1, 1)) OVER timed AS waiting,
                    sum(if(result, -1, 1)) OVER (PARTITION BY subject_id, hadm_id, variable) = 0 AS even
                FROM classed
                WHERE (result OR kind = 'specimen') AND time IS NOT NULL AND hash(subject_id) % {parts} = {part}
                WINDOW timed AS (PARTITION BY subject_id, hadm_id, variable ORDER BY time, result, place)
            ), judged AS (
                SELECT *, even OR if(
                    result,
                    waiting >= least(0, min(waiting) OVER before),
                    coalesce(min(waiting) OVER after < waiting, false)
                ) AS partnered, last(if(result, NULL, step) IGNORE NULLS) OVER before AS latest
                FROM counted
                WINDOW before AS (PARTITION BY test ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
                    after AS (PARTITION BY test ORDER BY step DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            ), ranked AS MATERIALIZED (
                SELECT *, row_number() OVER (PARTITION BY test, result, partnered ORDER BY step) AS turn FROM judged
            ), specimens AS (FROM ranked WHERE NOT result)
            SELECT own.place, specimens.place, specimens.time FROM ranked AS own JOIN specimens USING (test, turn)
            WHERE own.result AND own.partnered AND specimens.partnered
            UNION ALL
            SELECT own.place, specimens.place, specimens.time FROM ranked AS own
            JOIN specimens ON own.test = specimens.test AND own.latest = specimens.step
            WHERE own.result AND NOT own.partnered"""
        )
    records.ledger.note(
        single(database, "SELECT count(DISTINCT specimen) FROM paired")[0],
        "Specimens that give their time to a result, paired by order within a test, as no id ties them",
    )


def copied_items(records: RawRecords) -> list[str]:
    """MIMIC-IV's charted copies of labs carry the specimen's time, so they would show each result too soon."""
    found = records.database.sql(
        f"""SELECT variable FROM (FROM classed WHERE charted AND regexp_full_match(variable, '\\d+'))
        LEFT JOIN (
            SELECT DISTINCT subject_id, taken AS time, numeric_value, true AS copied
            FROM paired JOIN classed USING (place)
        ) USING (subject_id, time, numeric_value)
        GROUP BY variable HAVING count(copied) > {COPIED} * count(numeric_value)"""
    ).fetchall()
    return [item for (item,) in found if item not in VITALS and item not in BEDSIDE]
