"""What the tests of a watch read: arrays with a place for each stay."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from drift.small_counts import FEW


@dataclass(frozen=True)
class Input:
    """A variable or a patient column that the model reads."""

    name: str
    column: bool = False
    ordered: bool = True
    """False where the values only number a column's levels."""

    @property
    def key(self) -> str:
        return f"{'column' if self.column else 'variable'}:{self.name}"


@dataclass(frozen=True)
class StayArrays:
    person: np.ndarray  # (n,)
    risk: np.ndarray  # (n,) NaN where the model gives none, or has seen the person
    outcome: np.ndarray  # (n,) NaN where it isn't known
    followed: np.ndarray  # (n,) admitted so long before the records end that nearly all such stays are over
    open: np.ndarray  # (n,)
    rows: np.ndarray  # (n, inputs) how often each was charted, with or without a value
    values: np.ndarray  # (n, inputs) how many values each has
    value: np.ndarray  # (n, inputs) their median, or NaN
    converted: np.ndarray  # (n, inputs) the share that the stay's import converted to another unit, or NaN

    def __len__(self) -> int:
        return len(self.person)

    def take(self, which: np.ndarray) -> Self:
        return type(self)(*(getattr(self, each.name)[which] for each in fields(self)))


def clustering(person: np.ndarray) -> float:
    """By how much repeated people widen a variance, if all of a person's stays were alike (Kish)."""
    stays = np.unique(person, return_counts=True)[1]
    return float(stays @ stays / len(person)) if len(person) else 1.0


def enough_people(person: np.ndarray) -> bool:
    return any(
        len(set(each.tolist())) >= FEW for each in (person[: 4 * FEW], person)
    )  # The first few usually tell.


def shown_share(person: np.ndarray, marked: np.ndarray) -> float | None:
    """None where it would tell of one to four people, with the mark or without it."""
    sides = [side for side in (person[marked], person[~marked]) if len(side)]
    return round(float(marked.mean()), 3) if sides and all(map(enough_people, sides)) else None
