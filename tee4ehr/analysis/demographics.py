"""Which patient columns hold sex, age and unit."""

import re

from tee4ehr.cohort import Cohort, Column

NAMES = {
    "Sex": r"(patient|birth)?(sex|gender)(atbirth)?",
    "Age": r"(patient|admission)?age(atadmission|inyears|years|yrs|group|band)?",
    "Unit": r"(first|admission|admitting)?((care|icu|hospital)?unit|ward|icu|department)(type|name)?",
}
"""Matched with the letters of a column's name or label."""
PER_YEAR = {"month": 12, "week": 52.18, "day": 365.25}


def columns_for(cohort: Cohort, fact: str) -> list[str]:
    """Those that hold one of the `NAMES`, and aren't blank."""

    def holds(name: str) -> bool:
        titles = name, cohort.settings.columns.get(name, Column()).label
        return any(re.fullmatch(NAMES[fact], re.sub("[^a-z]", "", title.lower())) for title in titles)

    return [name for name in cohort.described if holds(name) and cohort.patients[name].notna().any()]


def demographics(cohort: Cohort) -> dict[str, str]:
    """The column for each of `age`, `sex` and `unit` that the cohort has."""
    found = {fact.lower(): columns_for(cohort, fact) for fact in ("Age", "Sex", "Unit")}
    return {fact: names[0] for fact, names in found.items() if names}


def per_year(cohort: Cohort, name: str) -> float:
    """How many of an age column's units make a year."""
    return PER_YEAR.get(cohort.settings.columns.get(name, Column()).unit.lower().removesuffix("s"), 1)
