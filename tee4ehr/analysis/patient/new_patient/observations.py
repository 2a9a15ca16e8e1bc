"""A new patient's rows, under the cohort's names and in its units."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from drift.tables.placeholders import placeholders
from drift.tables.results import Kind
from drift.text import some
from tee4ehr.analysis.patient.new_patient.account import NAMED, Entry, How
from tee4ehr.analysis.patient.new_patient.files import way_of_reading
from tee4ehr.analysis.patient.new_patient.units import in_cohorts_unit
from tee4ehr.cohort import Cohort, Variable
from tee4ehr.cohort.database import connect
from tee4ehr.concepts import CONCEPTS, Concept, Match, named, needs_unit, same_unit, unit_key
from tee4ehr.readers.assembly.panels import merged
from tee4ehr.readers.assembly.records import Ledger, store
from tee4ehr.readers.assembly.scales import NO_UNIT, Corrections, Source, folded
from tee4ehr.readers.assembly.values import missing_numbers
from tee4ehr.readers.assembly.variables import without_unit
from tee4ehr.training.inputs.samples import measured_alike, sample_of

Row = dict[str, Any]
"""Of `Given.rows`, with None for a blank."""
NO_AMOUNT = (Kind.ANSWER, Kind.GRADED, Kind.TITRE)
PRESSURES = {"systolic": CONCEPTS["sbp"], "diastolic": CONCEPTS["dbp"]}


class Terms:
    """A cohort's variables, and the ways in which a row may name them."""

    def __init__(self, cohort: Cohort) -> None:
        self._variables, self._usual = cohort.settings.variables, way_of_reading(cohort)
        self._sample = sample_of(cohort, cohort.settings.window)
        self._renamed = {folded(old): new for old, new in self._usual.rename.items()}
        self._corrections, self._missing = Corrections(self._usual), missing_numbers(self._usual.missing)
        self._found: dict[tuple[str, str | None, str], tuple[list[int], Concept | None, str]] = {}

    def has(self, name: str) -> bool:
        return bool(self._find(name, None, "")[0])

    def entry(self, row: Row) -> Entry:
        entry = Entry(row["variable"] or "", as_given(row), How.NO_SUCH_NAME, row["line"], row["hour"])
        if row["problem"]:
            return replace(entry, how=How.ROW_LEFT_OUT, detail=row["problem"])
        row = row | {"variable": row.get("code") or entry.name}
        key = row["variable"], row["loinc"], self._source(row["variable"], row["unit"] or "").unit
        if key not in self._found:
            self._found[key] = self._find(*key)
        found, concept, unit = self._found[key]
        if len(found) != 1:
            near = [each.title for each in self._variables if _could_be(each, entry.name)]
            return replace(entry, how=How.UNCLEAR_NAME, detail=some(near, NAMED)) if near else entry
        value, how = self._value(row, found[0], concept, unit)
        variable, meaning = self._variables[found[0]], self._meanings.get(found[0])
        return replace(
            entry,
            how=How.AT_LIMIT if how == How.AS_GIVEN and row["kind"] == Kind.LIMIT else how,
            variable=variable.name,
            value=None if math.isnan(value) else value,
            unit=variable.unit or (meaning and meaning.unit) or "",
        )

    @cached_property
    def _meanings(self) -> dict[int, Match]:
        found = {index: self._sample.meaning(index) for index in range(len(self._variables))}
        return {index: meaning for index, meaning in found.items() if meaning}

    def _test(self, name: str) -> str:
        return self._renamed.get(folded(name), name)

    def _find(self, name: str, loinc: str | None, unit: str) -> tuple[list[int], Concept | None, str]:
        """The variables that it may be; its concept, where that led to them; and the unit, also from the name."""
        test, variables = self._test(name), self._variables
        for spelled in (
            lambda each: each.name == test,
            lambda each: folded(each.name) == folded(test),
            lambda each: folded(each.title) == folded(test),
            lambda each: folded(each.name) == folded(f"{test} ({unit or NO_UNIT})"),
            lambda each: (
                folded(without_unit(each.name, each.unit)) == folded(test) and same_unit(each.unit, unit)
            ),
        ):
            found = [index for index, each in enumerate(variables) if spelled(each)]
            if len(found) == 1 or (found and not named(loinc or "")):
                return found, None, unit
        chosen = self._corrections.concept([test, name], [unit])
        if chosen == "":
            return [], None, unit
        by_name = _named(test) if unit or not needs_unit(test) else ()
        proposed = [(CONCEPTS[chosen], "")] if chosen else named(loinc or "") or by_name
        if len(proposed) > 1 and unit:
            proposed = [each for each in proposed if each[0].scale(unit)] or proposed
        if len(proposed) != 1:
            return [], None, unit
        [(concept, in_name)] = proposed
        found = [index for index, each in self._meanings.items() if each.concept.quantity == concept.quantity]
        found.sort(
            key=lambda index: (self._meanings[index].concept != concept, -self._sample.stays.get(index, 0))
        )
        if found:
            found = [found[measured_alike(Variable(name=test), [variables[index] for index in found])]]
        return found, concept, unit or in_name

    def _value(self, row: Row, index: int, concept: Concept | None, unit: str) -> tuple[float, How]:
        value, meaning = row["value"], self._meanings.get(index)
        if value is None:
            return math.nan, How.NO_NUMBER if row["text"] else How.AS_GIVEN
        if row["text"] in self._usual.missing or value in self._missing:
            return math.nan, How.MISSING_CODE
        if row["kind"] in NO_AMOUNT and meaning and meaning.unit:
            return math.nan, How.NO_NUMBER
        variable, seen = self._variables[index], self._sample.values(index)
        as_it_is = in_cohorts_unit(value, unit, variable.unit, meaning, seen, concept)
        by = self._factor(row["variable"], unit, index)
        if by is None:
            return as_it_is
        possible = (lambda code: meaning.allows(code * by)) if meaning else None
        if value in placeholders(np.append(seen / by, value), possible=possible):
            return math.nan, How.MISSING_CODE
        if meaning and not meaning.allows(value * by):
            return as_it_is if not unit else (math.nan, How.IMPOSSIBLE)
        return value * by, How.CONVERTED

    def _source(self, name: str, unit: str) -> Source:
        """With the unit that the import was told for such rows."""
        source = Source(unit, 1, False, np.empty(0))
        self._corrections.name_units([self._test(name), name], [source])
        return source

    def _factor(self, name: str, unit: str, index: int) -> float | None:
        """The import's own. A whole test's is not for a value that states a unit which the cohort can read."""
        names, meaning = [self._test(name), name], self._meanings.get(index)
        if unit and unit_key(unit) == unit_key(self._variables[index].unit):
            return None
        if (
            unit
            and meaning
            and meaning.concept.scale(unit)
            and not self._corrections.key("convert", names, unit)
        ):
            return None
        return next(iter(self._corrections.factors(names, [self._source(name, unit)]).values()), None)


def as_given(row: Row) -> str:
    text = row["text"] or ("" if row["value"] is None else f"{row['value']:.12g}")
    unit = row["unit"] or ""
    return text if unit.lstrip("°") in text else f"{text} {unit}".strip()


def in_panels(observations: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """With stamps that are minutes apart merged as the cohort's were."""
    events = pd.DataFrame(
        [(each.name, each.event) for each in cohort.settings.variables], columns=["code", "event"]
    )
    with connect(None) as database:
        store(database, "kept", observations.rename(columns={"variable": "code"}).assign(number=0))
        store(database, "variables", events)
        database.execute("CREATE VIEW named AS SELECT *, NULL AS problem FROM kept")
        query = merged(database, cohort.manifest.merge, cohort.settings.window, Ledger())
        return database.sql(
            f"SELECT greatest(hour, 0) AS hour, code AS variable, value, known_hour FROM ({query})"
        ).df()


def _named(name: str) -> tuple[tuple[Concept, str], ...]:
    """Also each half of a pressure that was given whole under the name of one half, as `SBP` 85/45."""
    whole, _, half = name.rpartition(" ")
    if half in PRESSURES and any(concept in PRESSURES.values() for concept, _ in named(whole)):
        return ((PRESSURES[half], ""),)
    return named(name)


def _could_be(variable: Variable, name: str) -> bool:
    """As Troponin could be Troponin I, or Neutrophils their share."""
    begun = variable.title.casefold().startswith(f"{name.casefold()} ")
    return begun or (len(named(name)) > 1 and variable.concept in [each.key for each, _ in named(name)])
