"""Records from a database's table that has one column for a result's number, and another for its text."""

import pandas as pd

from drift.tables.results import Kind, Results
from tee4ehr.readers.assembly.records import RawRecords, single, store
from tee4ehr.readers.results import LONGEST, store_results

LIMITED = r"^\s*[<>≤≥]"


def add_measured(records: RawRecords, query: str) -> None:
    """Besides columns of the records, the query has `variable`, `unit` and `loinc`, and two of text: `number`, and
    the result as `shown`. That is read where there is no number, and tells whether a number is a limit.
    """
    database = records.database
    database.execute(f"CREATE OR REPLACE VIEW measured AS {query}")
    number, joined = _numbers(records)
    database.execute(
        f"""CREATE OR REPLACE VIEW numbered AS
        SELECT measured.* EXCLUDE (number, shown), {number} AS amount,
            CASE WHEN amount IS NULL THEN if(regexp_matches(number, '[0-9]'), number, coalesce(shown, number))
            WHEN regexp_matches(shown, '{LIMITED}') THEN shown END AS wording
        FROM measured {joined}"""
    )
    store_results(database, "SELECT wording FROM numbered WHERE amount IS NULL")
    rows = "FROM numbered LEFT JOIN results ON if(amount IS NULL, wording, NULL) = results.written"
    own = "numbered.* EXCLUDE (amount, wording, variable, unit, loinc), coalesce(numbered.unit, results.unit) AS unit"
    records.add_query(
        f"""SELECT {own}, if(second IS NULL, variable, variable || ' systolic') AS variable,
            if(second IS NULL, loinc, NULL) AS loinc, coalesce(amount, results.value) AS value,
            if(kind = '{Kind.PLAIN}', NULL, left(wording, {LONGEST})) AS text,
            if(amount IS NOT NULL AND wording IS NOT NULL, '{Kind.LIMIT}', kind) AS kind {rows}"""
    )
    if single(database, "SELECT count(second) FROM results")[0]:
        records.add_query(
            f"""SELECT {own}, variable || ' diastolic' AS variable, second AS value, wording AS text, kind
            {rows} WHERE second IS NOT NULL"""
        )


def _numbers(records: RawRecords) -> tuple[str, str]:
    """SQL for the number, and the join that it needs. Where there are commas, the whole column tells their meaning."""
    database = records.database
    if not single(database, "SELECT bool_or(contains(number, ',')) FROM measured")[0]:
        return "if(isfinite(try_cast(number AS DOUBLE)), try_cast(number AS DOUBLE), NULL)", ""
    cells = database.sql("SELECT DISTINCT number FROM measured WHERE number IS NOT NULL").df()["number"]
    read = Results("the results' numbers").read(cells.astype("str"))
    database.execute("DROP TABLE IF EXISTS figures")
    store(
        database,
        "figures",
        pd.DataFrame({"cell": cells, "figure": read["value"].where(read["kind"] == Kind.PLAIN)}),
    )
    return "figure", "LEFT JOIN figures ON number = cell"
