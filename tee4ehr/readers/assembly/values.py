"""The records' values: a sample of each test's, the SQL that converts and blanks them, and the count of that."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from drift.tables.placeholders import CODES, HEAP, placeholders
from drift.tables.results import MAY_BE_LITRES, Kind, Results
from tee4ehr.cohort.cautions import IMPOSSIBLE_VALUES
from tee4ehr.concepts import Match, Scale
from tee4ehr.concepts.matching import DIGITS, Span
from tee4ehr.readers.assembly.records import Ledger, store
from tee4ehr.readers.assembly.scales import Source, Target

SAMPLE = 2000
STEPS = 200
"""Of a sample's histogram, between a value and e times it."""
LISTED = 40
MOST_WORDS = 5000
MOST_LITRES = 10
MUCH = 0.1
"""The share of a variable's values whose loss is a caution."""
NOT_MEASURED = f"coalesce(kind IN ('{Kind.ANSWER}', '{Kind.GRADED}'), false)"
NEVER = Span(math.inf, -math.inf, Scale())
CODE, IMPOSSIBLE, NO_AMOUNT, STRAY = range(4)
CHANGES = {
    CODE: "Codes for a missing value, kept as an order without a value",
    IMPOSSIBLE: "Impossible values, kept as an order without a value",
    NO_AMOUNT: "Answers and grades in place of an amount, kept as an order without a value",
    STRAY: "Values on the other scale, such as °F among °C, converted one by one",
}
COUNTS = ", ".join(f"count(*) FILTER (change = {key}) AS changed{key}" for key in CHANGES)
READINGS = {
    Kind.LIMIT: "Values beyond a limit, read as that limit, so <0.01 as 0.01",
    Kind.ANSWER: "Answers read as 1 and 0",
    Kind.FLAGGED: "Numbers read without their flag or remark",
    Kind.GRADED: "Grades read as numbers",
    Kind.TITRE: "Titres read as their dilution",
    Kind.RANGE: "Ranges read as their middle",
    Kind.WORD: "Words in place of a number, kept as an order without a value",
}


@dataclass(frozen=True)
class Histogram:
    values: np.ndarray
    counts: np.ndarray

    def sample(self, missing: list[float]) -> np.ndarray:
        """Evenly spaced quantiles of the values that are no codes; all of them, where they are few."""
        order = np.argsort(self.values)
        order = order[~np.isin(self.values[order], [*CODES, *missing])]
        total = self.counts[order].sum()
        ranks = (np.arange(size := min(total, SAMPLE)) + 0.5) * total / max(size, 1)
        return self.values[order][np.searchsorted(self.counts[order].cumsum(), ranks)]

    def codes(self, found: Match | None, missing: list[float]) -> list[float]:
        """Those of the usual codes for a missing value that are such here."""
        kept = ~np.isin(self.values, missing)
        return placeholders(self.values[kept], self.counts[kept], found.allows if found else None)


def histograms(
    database: DuckDBPyConnection, wanted: pd.DataFrame, missing: list[float]
) -> dict[int, Histogram]:
    """For each `source` of these pairs of `variable` and `unit`. No order of the rows changes them."""
    if wanted.empty:
        return {}
    store(database, "sampled", wanted[["variable", "unit", "source"]])
    table = database.sql(
        f"""SELECT source, min(value) AS value, count(*) AS rows
        FROM records JOIN sampled ON records.variable = sampled.variable AND coalesce(records.unit, '') = sampled.unit
        WHERE problem IS NULL AND isfinite(value) AND NOT {NOT_MEASURED}
        GROUP BY source, value < 0, CASE
            WHEN value = 0 OR value IN {_listed([*CODES, *missing])} THEN value + 0.25
            ELSE round(ln(abs(value)) * {STEPS})
        END"""
    ).df()
    values, counts = table["value"].to_numpy(), table["rows"].to_numpy()
    return {
        int(source): Histogram(values[rows], counts[rows])
        for source, rows in table.groupby("source").indices.items()
    }


def missing_numbers(missing: tuple[str, ...]) -> list[float]:
    written = pd.Series(missing, dtype="str").str.replace(",", ".").str.replace("−", "-")
    return [
        number for number in pd.to_numeric(written, errors="coerce").astype(float) if math.isfinite(number)
    ]


def rule(source: Source, target: Target, codes: list[float]) -> dict:
    """The columns that `value_columns` reads."""
    own, other, *_ = *target.spans(source), NEVER
    row = {"factor": source.factor, "codes": sum(1 << CODES.index(code) for code in codes)}
    for suffix, (low, high, scale) in (("", own), ("2", other)):
        row |= {f"low{suffix}": low, f"high{suffix}": high}
        row |= {f"times{suffix}": scale.factor, f"plus{suffix}": scale.offset}
    in_millilitres = bool(source.found and source.found.concept.scale("mL") == source.found.scale == Scale())
    measured = bool(target.unit) and (
        target.stored is not None or any(each.numbers for each in target.sources)
    )
    return row | {"measured": measured, "litres": in_millilitres}


def value_columns(
    database: DuckDBPyConnection, pairs: pd.DataFrame, missing: tuple[str, ...]
) -> tuple[str, str]:
    """SQL for a row's stored value, and for its key in `CHANGES`. Only what some pair needs is in it."""
    given = _given(database, pairs)
    blanks = []
    if numbers := missing_numbers(missing):
        blanks.append((f"linked.value IN {_listed(numbers)}", CODE))
    if missing:
        blanks.append((f"text IN {_listed(missing)}", CODE))
    for bit, code in enumerate(CODES):
        if (pairs["codes"] & 1 << bit).any():
            blanks.append((f"linked.value = {code} AND codes & {1 << bit} > 0", CODE))
    if (pairs["measured"] & pairs["answered"]).any():
        blanks.append((f"measured AND {NOT_MEASURED} AND linked.value > 0", NO_AMOUNT))
    value, change = given, "NULL"
    if (pairs["times"] != 1).any() or pairs["plus"].any():
        value = f"if(times = 1 AND plus = 0, {given}, round({given} * times + plus, {DIGITS}))"
    outside = pairs["lowest"].mul(pairs["factor"]).lt(pairs["low"])
    if (outside | pairs["highest"].mul(pairs["factor"]).gt(pairs["high"])).any():
        own, other = f"{given} BETWEEN low AND high", f"{given} BETWEEN low2 AND high2"
        value = (
            f"CASE WHEN {own} THEN {value} WHEN {other} THEN round({given} * times2 + plus2, {DIGITS}) END"
        )
        change = (
            f"CASE WHEN {own} OR {given} IS NULL THEN NULL WHEN {other} THEN {STRAY} ELSE {IMPOSSIBLE} END"
        )
    for condition, reason in reversed(blanks):
        value, change = f"if({condition}, NULL, {value})", f"if({condition}, {reason}, {change})"
    return value, f"({change})::TINYINT"


def note_values(database: DuckDBPyConnection, ledger: Ledger, variables: pd.DataFrame) -> None:
    """Counts what wasn't stored as it was written. `variables` has `code`, `name`, `numbers` and the `COUNTS`."""
    for key, what in CHANGES.items():
        _note(ledger, what, variables.assign(rows=variables[f"changed{key}"]))
    for name, rows, numbers in variables[["name", f"changed{STRAY}", "numbers"]].to_numpy():
        if rows:
            ledger.converted[name] = min(
                1.0, round(ledger.converted.get(name, 0) + rows / max(numbers, 1), 2)
            )
    read = database.sql(
        f"""SELECT code, count(*) AS rows, CASE
            WHEN value IS NULL THEN '{Kind.WORD}'
            WHEN kind IS NOT NULL THEN kind
            WHEN regexp_matches(text, '^[<>≤≥]') THEN '{Kind.LIMIT}'
            WHEN worded THEN '{Kind.ANSWER}'
        END AS reading
        FROM named WHERE text IS NOT NULL AND problem IS NULL AND change IS NULL GROUP BY ALL"""
    ).df()
    read = read.merge(variables[["code", "name"]]).sort_values(["rows", "name"], ascending=[False, True])
    for kind, what in READINGS.items():
        if len(part := read[read["reading"].isin([kind])]):
            _note(ledger, what, part)
    ledger.cautions += [
        f"Of the {numbers:,} values of {name}, {rows:,} {IMPOSSIBLE_VALUES}"
        for name, rows, numbers in variables[["name", f"changed{IMPOSSIBLE}", "numbers"]].to_numpy()
        if rows >= HEAP and rows > MUCH * numbers
    ]


def _note(ledger: Ledger, what: str, counts: pd.DataFrame) -> None:
    counts = counts[counts["rows"] > 0].sort_values(["rows", "name"], ascending=[False, True])
    if len(counts):
        each = ", ".join(f"{name} ({rows:,})" for name, rows in counts[["name", "rows"]].to_numpy()[:LISTED])
        more = f", and {len(counts) - LISTED:,} more variables" * (len(counts) > LISTED)
        ledger.notes.append(f"{what}: {counts['rows'].sum():,}. By variable: {each}{more}.")


def _given(database: DuckDBPyConnection, pairs: pd.DataFrame) -> str:
    """The value in the source's unit. Where a reader passed words on unread, a test without numbers has answers."""
    given = "linked.value"
    if pairs["worded"].any():
        words = database.sql(
            f"""SELECT text FROM records
            JOIN pairs ON records.variable = pairs.variable AND coalesce(records.unit, '') = pairs.unit
            WHERE worded AND kind IS NULL AND regexp_full_match(text, '\\D{{1,30}}')
            GROUP BY text ORDER BY count(*) DESC, text LIMIT {MOST_WORDS}"""
        ).df()["text"]
        read = Results("text").read(words.astype("str"))
        for answer, same in words.groupby(read["value"].where(read["kind"] == Kind.ANSWER)):
            given = f"if(worded AND text IN {_listed(list(same))}, {answer}::DOUBLE, {given})"
    if (pairs["litres"] & pairs["flagged"]).any():
        in_litres = f"litres AND linked.value < {MOST_LITRES} AND regexp_matches(text, '{MAY_BE_LITRES}')"
        given = f"if({in_litres}, linked.value * 1000, {given})"
    return f"({given} * factor)" if (pairs["factor"] != 1).any() else given


def _listed(items: list | tuple) -> str:
    quoted = (
        "'" + each.replace("'", "''") + "'" if isinstance(each, str) else f"{each!r}::DOUBLE"
        for each in items
    )
    return f"({', '.join(quoted)})"
