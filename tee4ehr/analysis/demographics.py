"""Which patient columns hold sex, age and unit."""

import re

import pandas as pd

from drift.tables.meanings import admission_fact, names_a_care_unit, plain
from tee4ehr.cohort import Cohort, Column

FACTS = ("Sex", "Age", "Unit")
ADULT = 18
PER_YEAR = {"month": 12, "week": 52.18, "day": 365.25}


def columns_for(cohort: Cohort, fact: str) -> list[str]:
    """Those that hold one of the `FACTS`, and aren't blank."""

    def holds(name: str) -> bool:
        titles = name, cohort.settings.columns.get(name, Column()).label
        if fact == "Unit":
            return any(map(names_a_care_unit, titles))
        return fact.lower() in map(admission_fact, titles)

    return [name for name in cohort.described if holds(name) and cohort.patients[name].notna().any()]


def demographics(cohort: Cohort) -> dict[str, str]:
    """The column for each of `age`, `sex` and `unit` that the cohort has."""
    found = {fact.lower(): columns_for(cohort, fact) for fact in ("Age", "Sex", "Unit")}
    return {fact: names[0] for fact, names in found.items() if names}


def per_year(cohort: Cohort, name: str) -> float:
    """How many of an age column's units make a year. Where it states no unit, its title may."""
    column = cohort.settings.columns.get(name, Column())
    said = plain(column.unit or f"{name} {column.label}")
    return next((each for unit, each in PER_YEAR.items() if unit in said), 1)


def may_be_child(cohort: Cohort, facts: pd.Series) -> bool:
    """By the patient's age or, for a band such as "10-19" or "<18", by where it starts."""
    if (name := demographics(cohort).get("age")) is None:
        return False
    age = facts.get(name)
    if isinstance(age, str):
        if (number := re.search(r"\d+(\.\d+)?", age)) is None:
            return False
        age = float(number[0]) - bool(re.match(r"(?i)\s*(<|under|below)", age))
    return bool(pd.notna(age) and age / per_year(cohort, name) < ADULT)
