"""Ways to make a subgroup: from filters, from ids, or from two others."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import combinations, compress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import Filter
from drift.text import capitalised, count, listed
from tee4ehr.analysis.grouping.describing import column_title
from tee4ehr.analysis.grouping.subgroups import (
    EVERYONE_ELSE,
    Subgroup,
    doubt,
    everyone_else,
    fitting_name,
    suggested_pair,
)
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.cohort import Cohort

if TYPE_CHECKING:
    from tee4ehr.analysis.subgroup_store import Subgroups

COMBINATIONS: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "and": ("In both {} and {}", np.intersect1d),
    "or": ("In {} or {}", np.union1d),
    "not": ("In {} but not in {}", np.setdiff1d),
}
UNNAMED = {
    "and": "In both of two subgroups",
    "or": "In either of two subgroups",
    "not": "In one subgroup but not another",
}
ID_COLUMNS = ("patient_id", "person_id")

Group: TypeAlias = Subgroup | str | Sequence[str]
"""A subgroup, its name, a condition, or conditions that must all hold."""


def from_filters(cohort: Cohort, filters: Sequence[Filter], name: str = "") -> Subgroup:
    """The stays that meet all of them. Without a name it is called after them."""
    if not filters:
        raise InputError("Give at least one condition.")
    rows = np.flatnonzero(
        np.all([each.checked(cohort.patients).met(cohort.patients) for each in filters], axis=0)
    )
    origin = " and ".join(_in_words(cohort, each) for each in filters)
    if not len(rows):
        raise InputError(f"No stay meets this: {origin}.")
    columns = listed(list(dict.fromkeys(column_title(cohort, each.column) for each in filters)))
    usual = fitting_name(origin, f"Filtered by {columns}", f"Filtered by {count(len(filters), 'condition')}")
    return Subgroup(name or usual, rows, origin=origin)


def from_conditions(cohort: Cohort, conditions: Sequence[str], name: str = "") -> Subgroup:
    return from_filters(cohort, [Filter.parse(cohort.described, each) for each in conditions], name)


def from_ids(cohort: Cohort, ids: Collection[str], name: str = "") -> tuple[Subgroup, list[str]]:
    """The subgroup, and the ids that the cohort doesn't hold."""
    ids = list(dict.fromkeys(ids))
    rows = pd.Index(cohort.patients["patient_id"]).get_indexer(pd.Index(ids, dtype="str"))
    if not (rows >= 0).any():
        raise InputError(f"None of these {len(ids):,} ids is a stay of '{cohort.name}'.")
    group = Subgroup(name or "From a list", np.sort(rows[rows >= 0]), origin="From a list of ids")
    return group, [each for each, row in zip(ids, rows, strict=True) if row < 0]


def split_ids(cohort: Cohort, text: str) -> list[str]:
    """Ids as people paste them: one a line, or with commas, semicolons or spaces, quoted or not.

    A piece that is an id as it stands isn't split further, and a heading `patient_id` is no id.
    """
    known, pieces = set(cohort.patients["patient_id"]), text.splitlines()
    for separator in (r"[,;\t]", r"\s+"):
        pieces = [piece.strip().strip("\"'") for piece in pieces]
        pieces = [
            bit for piece in pieces for bit in ([piece] if piece in known else re.split(separator, piece))
        ]
    pieces = [piece.strip("\"'") for piece in pieces]
    return [piece for piece in pieces if piece in known or piece.casefold() not in ("", "patient_id")]


def read_ids(cohort: Cohort, path: Path) -> list[str]:
    try:
        return split_ids(cohort, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path.name} isn't UTF-8 text. Save the ids as plain text or as CSV UTF-8."
        ) from error


def find_pair(
    results: Prepared, saved: "Subgroups", first: Group, second: Group | None
) -> tuple[Subgroup, Subgroup]:
    """Without a second, it is everyone else."""
    named = {
        group.name.casefold(): group for group in (*suggested_pair(results.embeddings), *saved.all().values())
    }

    def find(group: Group) -> Subgroup:
        match group:
            case Subgroup():
                return group
            case str() if group.casefold() in named:
                return named[group.casefold()]
            case str():
                return from_conditions(results.cohort, [group]) if "=" in group else saved.named(group)
            case [*conditions] if all(isinstance(each, str) for each in conditions):
                return from_conditions(results.cohort, conditions)
        raise InputError(
            "A group is a subgroup's name, a condition such as 'age=65..', or a list of conditions."
        )

    ours = find(first)
    if second is None or (isinstance(second, str) and second.casefold() == EVERYONE_ELSE.casefold()):
        return ours, everyone_else(ours, results.embeddings)
    return ours, find(second)


def combined(first: Subgroup, how: str, second: Subgroup, name: str = "") -> Subgroup:
    if how not in COMBINATIONS:
        raise InputError(f"Combine subgroups with one of: {', '.join(COMBINATIONS)}.")
    wording, combine = COMBINATIONS[how]
    names = _bracketed(first), _bracketed(second)
    return Subgroup(
        name or fitting_name(f" {how} ".join(names), UNNAMED[how]),
        combine(first.rows, second.rows),
        origin=wording.format(*names),
        descriptive=first.descriptive or second.descriptive,
        verdict=doubt(first, second),
    )


def complement(group: Subgroup, results: Prepared) -> Subgroup:
    """Everyone else, under a name that can be kept."""
    name = fitting_name(f"Not {_bracketed(group)}", "Outside one subgroup")
    return replace(everyone_else(group, results.embeddings), name=name)


def overlaps(groups: Sequence[Subgroup]) -> pd.DataFrame:
    """Each two subgroups that share stays."""
    pairs = [(first.name, second.name, first.overlap(second)) for first, second in combinations(groups, 2)]
    return pd.DataFrame([pair for pair in pairs if pair[2]], columns=["first", "second", "in_both"])


def outcome_words(cohort: Cohort) -> dict[float | None, str]:
    label = cohort.settings.outcome_label
    return {1: capitalised(label), 0: f"Not “{label}”", None: "Outcome unknown"}


def _bracketed(group: Subgroup) -> str:
    """So that a name which joins others is read as one."""
    return f"({group.name})" if COMBINATIONS.keys() & group.name.casefold().split() else group.name


def _in_words(cohort: Cohort, condition: Filter) -> str:
    if condition.column == "outcome":
        words = outcome_words(cohort)
        met = condition.met(pd.DataFrame({"outcome": pd.Series(list(words), dtype=float)}))
        return " or ".join(compress(words.values(), met)) or condition.text("outcome")
    title = column_title(cohort, condition.column)
    return f"{title} in a list" if condition.column in ID_COLUMNS else condition.text(title)
