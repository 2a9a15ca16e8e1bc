"""Sorts the events by what their layout says of each code."""

import pandas as pd
from duckdb import DuckDBPyConnection

from tee4ehr.cohort import Variable
from tee4ehr.readers import tokens
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.meds.layouts.layout import Code, Layout, Meaning, Token

TEXTS = ["code", "kind", "variable", "own_unit", "loinc", "detail", "problem"]
FLAGS = ["died", "result", "charted", "dated"]


def sort_codes(
    database: DuckDBPyConnection, layout: Layout, described: dict[str, Code]
) -> dict[str, Variable]:
    """Makes the tables `codes` and `code_tokens`, and the view `classed`, of all events with their code's meaning."""
    source = 'mode("table")' if "table" in layout.columns else "NULL"
    found = database.sql(f"SELECT code, {source} FROM events GROUP BY code ORDER BY code").fetchall()
    meanings = {
        code: layout.meaning(described.get(code, Code(code))._replace(table=table)) for code, table in found
    }
    variables: dict[str, Variable] = {}
    for variable in (each.variable for each in meanings.values() if each.variable and not each.problem):
        if variable.label or variable.name not in variables:
            variables[variable.name] = variable

    table = pd.DataFrame(meanings.values(), columns=Meaning._fields).rename(columns={"unit": "own_unit"})
    table = table.assign(code=list(meanings), variable=[each and each.name for each in table["variable"]])
    kinds = dict.fromkeys(TEXTS, "str") | dict.fromkeys(FLAGS, "boolean")
    store(database, "codes", table[list(kinds)].astype(kinds))
    listed = [
        (code, place, *token) for code, each in meanings.items() for place, token in enumerate(each.tokens)
    ]
    table = pd.DataFrame(listed, columns=["code", "place", *Token._fields])
    store(database, "code_tokens", table.astype("str").astype({"place": int}))
    database.execute(
        f"""UPDATE code_tokens SET text = CASE "column"
            WHEN 'diagnoses' THEN {tokens.diagnosis("text", "version")}
            WHEN 'procedures' THEN {tokens.procedure("text", "version")}
            ELSE {tokens.word("text")}
        END;
        CREATE VIEW classed AS SELECT events.rowid AS place, * FROM events JOIN codes USING (code)"""
    )
    return {
        name: each.model_copy(update={"label": each.label or _plain(name)})
        for name, each in variables.items()
    }


def _plain(name: str) -> str:
    return f"Item {name}" if name.isdigit() else name.removeprefix("LAB//").replace("//", ", ")
