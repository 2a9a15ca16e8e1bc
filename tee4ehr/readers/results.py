"""The grammar of results, for readers that work in SQL on a database's own export."""

import pandas as pd
from duckdb import DuckDBPyConnection

from drift.tables.results import Kind, Results
from drift.tables.values import WITH_COMMA, WITH_POINT
from tee4ehr.readers.assembly.records import store

LONGEST = 40
"""Characters. A longer text is no result."""
FIGURES = r"[.,]?\d(?:[\d.,]*\d)?"


def store_results(database: DuckDBPyConnection, query: str) -> None:
    """Makes the table `results`, with a row for each different text in the query's one column that has a value.

    It has that text as `written`, and `value`, `unit`, `kind` and the `second` value of a pair. The decimal mark
    is the point: among free texts, `1,2` may as well be a list, and is not read. `1,020` has thousands only where
    more of the figures show a decimal point than a decimal comma.
    """
    texts = database.sql(
        f"""SELECT DISTINCT written FROM ({query}) AS given(written)
        WHERE length(trim(written)) BETWEEN 1 AND {LONGEST}"""
    ).df()["written"]
    texts = texts.astype("str")
    figures = texts.str.findall(FIGURES).explode().dropna().astype("str")
    point, comma = figures.str.fullmatch(WITH_POINT), figures.str.fullmatch(WITH_COMMA)
    has_thousands = (point & ~comma).sum() > (comma & ~point).sum()
    unsettled = ~point | (comma & figures.str.contains(",") & (not has_thousands))
    texts = texts.drop(figures.index[unsettled].unique())
    texts = texts[~texts.str.contains(r",[-)]\s*$")]
    read = Results("results").read(texts.str.replace(r"(\d),(\d)", r"\1\2", regex=True))
    table = pd.DataFrame({"written": texts}).join(read[["value", "unit", "kind", "second"]])
    table = table[table["value"].notna() & (table["kind"] != Kind.WORD)]
    database.execute("DROP TABLE IF EXISTS results")
    store(database, "results", table.astype({"written": "str", "unit": "str", "kind": "str"}))
