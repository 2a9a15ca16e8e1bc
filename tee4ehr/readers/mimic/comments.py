"""Many a lab's result stands only in `comments`, as its first sentence: `<0.01.  cTropnT > 0.10 suggests MI.`"""

from duckdb import DuckDBPyConnection

from drift.tables.results import Kind
from tee4ehr.concepts import same_unit
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.results import LONGEST, store_results

FROM_COMMENTS = "Results that are read from the first sentence of 'comments', since the row has no value"


def first_sentence(comments: str) -> str:
    """SQL for it, without the star that flags a result. `1. Hemolysed` begins a list, and has none."""
    sentence = rf"regexp_replace(trim({comments}), '(?s)[ *]*(\.(\s.*)?|\n.*)?$', '')"
    return rf"""CASE WHEN length({sentence}) BETWEEN 1 AND {LONGEST}
        AND NOT regexp_matches({comments}, '^\s*\d\. \S') THEN {sentence} END"""


def store_comment_results(database: DuckDBPyConnection, query: str) -> None:
    """Makes the table `commented`, of those pairs of a `sentence` and its row's `row_unit` that are a result.

    The whole sentence must be one, and in no other unit than the test's: `24 HOURS` is no sodium.
    """
    database.execute(
        f"CREATE TABLE sentences AS SELECT DISTINCT * FROM ({query}) AS given(sentence, row_unit)"
    )
    store_results(database, "SELECT sentence FROM sentences")
    found = database.sql(
        f"""SELECT sentence, coalesce(row_unit, '') AS row_unit, value, kind, coalesce(unit, '') AS unit
        FROM sentences JOIN results ON sentence = written WHERE kind <> '{Kind.PAIR}'"""
    ).df()
    fits = [
        not unit or (same_unit(unit, own) if own else "/" in unit)
        for unit, own in zip(found["unit"], found["row_unit"], strict=True)
    ]
    texts = dict.fromkeys(["sentence", "row_unit", "kind"], "str")
    store(database, "commented", found.loc[fits].drop(columns="unit").astype(texts))
