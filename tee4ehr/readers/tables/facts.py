"""The patient columns: their types, whose stays they are, and which of them a model reads."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import as_numbers, as_text
from drift.tables.identifiers import Identifier, birth_years, may_be_own_id, who_comes_back
from drift.tables.meanings import CODED, admission_fact, names_an_id
from drift.tables.placeholders import placeholders
from drift.text import some
from tee4ehr.cohort import Column, Draft, Records
from tee4ehr.readers.identifying import opaque_persons
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.tables import leakage
from tee4ehr.readers.tables.layout import Layout
from tee4ehr.readers.tables.outcome_words import are_plain, place_words
from tee4ehr.readers.tables.patients import AS_WORDED, TAKEN
from tee4ehr.readers.tables.persons import find_person
from tee4ehr.readers.tables.roles import bare
from tee4ehr.readers.tables.times import WRITTEN

LIMIT = r"^[<>≤≥]=?\s*|\+$"
ICD10 = r"[A-Z]\d\d\.?[0-9A-Z]{0,4}"
POSSIBLE = {"age": (0, 125), "height": (0.1, 275), "weight": (0.1, 1500)}
"""In years, and in any usual unit of length or weight but grams."""


def with_facts(draft: Draft, options: ImportOptions, layout: Layout, stored: Records | None) -> Draft:
    """Its `settled` has what later files need to be read alike."""
    stays, notes, known = draft.patients.copy(), list(draft.notes), layout.settings
    if WRITTEN in stays:
        stays["admitted"] = stays.pop(WRITTEN).fillna(stays["admitted"])
    columns = {name: column for name, column in known.columns.items() if name in stays} if known else {}
    settled: dict[str, Any] = {"window": draft.settings.window or "none", "map": {}}
    if AS_WORDED in stays:
        settled |= _note_outcome(stays, columns, options, layout, stored, notes)
    stays, found = _screened(stays, layout, notes)
    screening, as_given = layout.screening, stays.copy()
    private = [name for name in found if not screening.is_wanted(name)]
    numbers = [name for name in private if found[name] == Identifier.NUMBER and may_be_own_id(stays[name])]
    facts = [name for name in stays if name not in TAKEN and name not in private]
    for name in facts:
        if known is None and leakage.is_like(CODED, name):
            is_icd10 = stays[name].dropna().str.fullmatch(ICD10).mean() > 0.9
            columns[name] = Column(codes="icd10" if is_icd10 else "text")
        if not columns.setdefault(name, Column()).codes:
            stays[name] = _typed(stays[name], stored.patients.get(name) if stored else None, notes)
            stays[name] = stays[name] if known else _possible(stays[name], options.missing, notes)
    asked_for_none = any(role.endswith("person_id") and not name for role, name in options.map.items())
    candidates = [*(name for name in facts if name not in found), *numbers]
    if not (known or stored or asked_for_none or "person_id" in stays) and (
        person := find_person(stays, candidates)
    ):
        notes.append(f"'{person}' is taken as the person's id, so each person's stays are kept together.")
        stays = stays.drop(columns=person).assign(person_id=as_ids(as_given[person]))
        settled["map"] = {
            f"{table.key}.person_id": person for table in layout.tables if person in table.facts
        }
        facts = [name for name in facts if name != person]
        columns.pop(person, None)
        found.pop(person, None)
    dropped = screening.to_drop(found)
    if not (asked_for_none or "person_id" in stays or _has_own_persons(stored, options)):
        stays = _grouped(stays, dropped, stored, notes)
    stays = stays.drop(columns=list(dropped))
    columns = {
        name: column.model_copy(update={"identifies": True}) if name in screening.kept else column
        for name, column in columns.items()
        if name not in dropped
    }
    notes += screening.notes
    settled |= screening.settled
    kept_out = (
        {} if known or stored else {name: why for name in facts if (why := leakage.why_not(name, stays))}
    )
    if stored is None and (known is None or options.inputs is not None):
        inputs = _inputs(draft, options, facts, kept_out, notes)
        columns |= {name: columns[name].model_copy(update={"input": name in inputs}) for name in facts}
    settings = draft.settings.model_copy(update={"columns": columns})
    trusted = tuple(each.name for each in settings.variables if each.name in (options.inputs or ()))
    settled["inputs"] = settings.inputs
    return replace(
        draft,
        patients=stays,
        settings=settings,
        notes=notes,
        kept_out=kept_out,
        settled=settled,
        trusted=trusted,
    )


def _note_outcome(
    stays: pd.DataFrame,
    columns: dict[str, Column],
    options: ImportOptions,
    layout: Layout,
    stored: Records | None,
    notes: list[str],
) -> dict[str, Any]:
    """Says how the words were placed. A column of several words stays, so that other outcomes can be defined."""
    worded = stays.pop(AS_WORDED)
    title = next(table.roles["outcome"] for table in reversed(layout.tables) if "outcome" in table.roles)
    placed, counts = place_words(worded.rename(title), options, first_files=False), worded.value_counts()
    if are_plain(placed) and not options.outcome_words:
        return {}
    for meaning in ("yes", "no", "unknown"):
        if words := [f"{word} ({counts[word]:,})" for word, each in placed.items() if each == meaning]:
            notes.append(f"In '{title}', read as {meaning}: {some(words, 20)}.")
    if title not in TAKEN and (title in stored.patients if stored else len(placed) > 2):
        stays[title], columns[title] = worded, Column(tells_outcome=True)
    return {"outcome_words": dict.fromkeys(options.outcome_values, "yes") | options.outcome_words | placed}


def _inputs(
    draft: Draft, options: ImportOptions, facts: list[str], kept_out: dict[str, str], notes: list[str]
) -> list[str]:
    inputs = [name for name in facts if name not in kept_out]
    if options.inputs is not None:
        there = {*map(bare, facts), *(bare(each.name) for each in draft.settings.variables)}
        absent = [name for name in options.inputs if bare(name) not in there]
        if absent and options.is_saved:
            notes.append(f"Chosen as inputs, but not in the data: {some(absent)}.")
        elif absent:
            raise InputError(
                f"There is no patient column '{absent[0]}' to be an input. There are: {some(facts)}."
            )
        inputs = [name for name in facts if bare(name) in map(bare, options.inputs)]
    for why in dict.fromkeys(kept_out.values()):
        names = [name for name in kept_out if kept_out[name] == why]
        if left := [name for name in names if name not in inputs]:
            notes.append(f"Stored, but no input ({why}): {some(left, 40)}.")
        if chosen := [name for name in names if name in inputs]:
            notes.append(f"An input by choice ({why}): {some(chosen, 40)}.")
    return inputs


def _typed(text: pd.Series, before: pd.Series | None, notes: list[str]) -> pd.Series:
    """Numbers, where nearly all cells are or the stored ones were. Ids, and codes with leading zeros, are labels."""
    if pd.api.types.is_numeric_dtype(text):
        return text
    plain = text.str.replace(LIMIT, "", regex=True)
    if before is not None and before.notna().any():
        if not pd.api.types.is_numeric_dtype(before):
            return text
    else:
        numeric = plain[plain.str.fullmatch(r"[-−+]?[\d.,' ]*\d([eE][-+]?\d+)?")]
        is_label = text.str.match(r"0\d").any() or (
            names_an_id(str(text.name)) and text.str.isdecimal().sum() == text.count() > 0
        )
        if is_label or len(numeric) < (0.5 if numeric.nunique() > 20 else 0.95) * text.count():
            return text
    numbers = pd.Series(as_numbers(plain), text.index, name=text.name)
    if len(words := text[numbers.isna()].dropna()):
        notes.append(f"Words in '{text.name}', taken as unknown: {len(words):,}.")
    return numbers


def _possible(column: pd.Series, missing: tuple[str, ...], notes: list[str]) -> pd.Series:
    """Without codes for "missing", and without an age, a height or a weight that nobody has."""
    title = str(column.name)
    wrong = as_text(column).str.casefold().isin([code.casefold() for code in missing])
    if pd.api.types.is_numeric_dtype(column):
        codes = pd.to_numeric(pd.Series(missing, dtype="str"), errors="coerce").dropna()
        wrong |= column.isin([*codes, *placeholders(column.to_numpy(dtype=float))])
        low, high = POSSIBLE.get(admission_fact(title) or "", (-np.inf, np.inf))
        in_smaller_unit = (
            leakage.is_like(r"month|day", title) or column[~wrong].between(high, 100 * high).mean() > 0.5
        )
        wrong |= (column < low) | (column > (np.inf if in_smaller_unit else high))
    if wrong.any():
        notes.append(f"Impossible values and codes in '{title}', taken as unknown: {wrong.sum():,}.")
    return column.mask(wrong)


def _screened(
    stays: pd.DataFrame, layout: Layout, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, Identifier]]:
    """The stays, with an age in place of a date of birth, and their columns that identify people."""
    known = layout.settings.columns if layout.settings else {}
    facts = [name for name in stays if name not in TAKEN and not known.get(name, Column()).is_cleared]
    found = layout.screening.judge(stays, facts)
    layout.screening.harmless += [name for name in facts if name not in found and stays[name].notna().any()]
    births = [name for name, kind in found.items() if kind == Identifier.BIRTH]
    if births and "admitted" in stays and not any(admission_fact(name) == "age" for name in stays):
        years = birth_years(stays[births[0]])
        if years.notna().any():
            stays = stays.assign(age=(stays["admitted"].dt.year - years).where(lambda age: age >= 0, np.nan))
            notes.append(f"The age is the year of admission less the year in '{births[0]}'.")
    return stays, found


def _has_own_persons(stored: Records | None, options: ImportOptions) -> bool:
    """Whether the stored stays have persons' ids from their files, which made-up ones mustn't replace."""
    mapped = any(role.endswith("person_id") for role in options.map)
    return stored is not None and mapped and "person_id" in stored.patients


def _grouped(
    stays: pd.DataFrame, dropped: dict[str, Identifier], stored: Records | None, notes: list[str]
) -> pd.DataFrame:
    """Where only what is dropped tells who comes back, a made-up id does so in its place."""
    if (number := who_comes_back(stays, dropped)) is None:
        return stays
    notes.append(
        "Stays that share an identifier are kept together under a made-up person's id. "
        "It can't join them with those of other months' files."
    )
    return stays.assign(person_id=opaque_persons(stays["patient_id"], pd.Series(number, stays.index), stored))
