"""Which copy of a resource counts, and which resource a reference means."""

from duckdb import DuckDBPyConnection

from drift.errors import InputError
from tee4ehr.readers.assembly.records import Ledger, single
from tee4ehr.readers.fhir.shapes import SHAPES, VOID

COPY = "a copy or an earlier version of another resource"
REFERRED_TO = ("Patient", "Encounter", "Specimen", "Condition", "Medication")
PROGRESS = f"""CASE WHEN status IN {VOID} THEN 4 WHEN status IN ('amended', 'corrected') THEN 3
    WHEN status IN ('final', 'finished', 'completed', 'stopped') THEN 2 WHEN status = 'preliminary' THEN 1 ELSE 0 END"""
"""Of copies that state no version, the one that has come furthest is the latest."""
TARGET = r"""CREATE MACRO target(reference, kind) AS CASE
    WHEN contains(reference, '?identifier=') THEN
        if(split_part(reference, '?', 1) IN ('', kind) OR contains(reference, '/' || kind || '?'),
            '?' || coalesce(try(url_decode(split_part(reference, '?identifier=', 2))), reference), NULL)
    WHEN reference LIKE 'urn:%' THEN regexp_replace(reference, '^urn:(uuid|oid):', '')
    WHEN NOT contains(reference, '/') THEN reference
    WHEN contains(reference, kind || '/') THEN split_part(split_part(reference, kind || '/', -1), '/', 1)
END"""
"""The id that a reference states, or `?system|value` for an identifier. Null for a resource of another type."""


def settle(database: DuckDBPyConnection, ledger: Ledger) -> None:
    """Leaves one copy of each resource, and makes the tables that `referring` joins."""
    database.execute(TARGET)
    for kind in REFERRED_TO:
        database.execute(
            f"CREATE TABLE {kind}_urls AS SELECT id, url FROM {SHAPES[kind].table} WHERE url IS NOT NULL"
        )
    _drop_copies(database, ledger)
    for kind in REFERRED_TO:
        _name_resources(database, kind)


def _drop_copies(database: DuckDBPyConnection, ledger: Ledger) -> None:
    """Bundles repeat their Patient, and successive exports what has changed."""
    for kind, shape in SHAPES.items():
        table, observed = shape.table, kind == "Observation"
        (copies,) = single(
            database,
            f"""DELETE FROM {table} WHERE serial IN (
                SELECT serial FROM {table} WHERE hash(id) IN (
                    SELECT hash(id) AS key FROM {table} WHERE id IS NOT NULL
                    GROUP BY key HAVING min(serial) < max(serial)
                )
                QUALIFY version < max(version) OVER (PARTITION BY id)
                    OR updated < max(updated) OVER (PARTITION BY id, target(subject, 'Patient'))
                    OR dense_rank() OVER (
                        PARTITION BY id, target(subject, 'Patient'), about
                        ORDER BY version DESC, updated DESC, {PROGRESS} DESC, {"issued DESC," * observed} serial DESC
                    ) > 1
            )""",
        )
        if observed and copies:
            ledger.dropped[COPY] = copies
        else:
            ledger.note(copies, f"Copies or earlier versions of {kind} resources, which are left out")
    for kind in ("Patient", "Encounter"):
        twice = f"SELECT id FROM {SHAPES[kind].table} WHERE id IS NOT NULL GROUP BY id HAVING count(*) > 1"
        if found := database.sql(f"{twice} ORDER BY id LIMIT 1").fetchall():
            raise InputError(
                f"Two {kind} resources of different people have the id '{found[0][0]}'. "
                "Import each server's export on its own."
            )


def _name_resources(database: DuckDBPyConnection, kind: str) -> None:
    """Makes the table `{kind}_names`: the `row` of the one resource that each `name` stands for.

    A resource goes by its id, its copies' addresses in Bundles, and its identifiers with or without their system.
    """
    table = SHAPES[kind].table
    database.execute(
        f"""CREATE TABLE {kind}_names AS
        WITH own AS (
            SELECT serial AS row, unnest([target(id, '{kind}'), target(url, '{kind}')]) AS name FROM {table}
            UNION ALL
            SELECT serial, target(copies.url, '{kind}')
            FROM (FROM {kind}_urls ANTI JOIN {table} USING (url)) AS copies JOIN {table} USING (id)
            UNION ALL
            SELECT serial, unnest(flatten([
                ['?' || coalesce(each.system, '') || '|' || each.value, '?|' || each.value, '?' || each.value]
                FOR each IN identifiers
            ])) FROM {table}
        )
        SELECT name, min(row) AS row FROM own WHERE name IS NOT NULL GROUP BY name HAVING min(row) = max(row)"""
    )


def referring(table: str, column: str, kind: str) -> str:
    """SQL that joins `{kind}_names` to a column of references, under the name `{column}_of`."""
    return f"LEFT JOIN {kind}_names AS {column}_of ON target({table}.{column}, '{kind}') = {column}_of.name"
