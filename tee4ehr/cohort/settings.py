"""What a cohort's variables and columns mean."""

from operator import not_
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, ValidationInfo, field_validator, model_validator

from drift.options import Frozen, System
from tee4ehr.concepts import CONCEPTS, Match, fit, match


class Variable(Frozen):
    """Something observed during a stay."""

    name: str
    label: str = ""
    unit: str = ""
    event: bool = True
    """Whether its being ordered is an event. Vitals are not."""
    panel: str = ""
    """What a clinician calls its group ("Blood gas", "Ventilator setting"); names the patterns."""
    matched: str | None = Field(default=None, exclude_if=lambda key: key is None)
    """The key of its concept, where the name, label and unit don't tell it. Empty, if it has none."""

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def concept(self) -> str | None:
        """The key of its concept in the dictionary."""
        found = self.match()
        return found.concept.key if found else None

    def match(self, values: ArrayLike = ()) -> Match | None:
        """Its concept and unit. Some of its values, or their quantiles, check the match and tell a missing unit."""
        if self.matched is None:
            return match([self.label, self.name], self.unit, values)
        if (concept := CONCEPTS.get(self.matched)) is None:
            return None
        return fit(concept, self.unit, values) or fit(concept, self.unit)


class Column(Frozen):
    """A column of the patient table."""

    label: str = ""
    unit: str = ""
    input: bool = False
    """Whether a model may read it. Only facts known at admission qualify."""
    codes: System | None = None
    """The code system, where the column holds codes."""
    listed: bool = Field(default=False, exclude_if=not_)
    """Whether a cell holds a whole list of codes, with `;` between them."""
    tells_outcome: bool = Field(default=False, exclude_if=not_)
    """Whether it is, or words, the imported outcome."""
    identifies: bool = Field(default=False, exclude_if=not_)
    """Whether it identifies people, and is stored because the user asked for that."""
    score: bool = Field(default=False, exclude_if=not_)
    """Whether it is another's prediction, such as APACHE's, that a model is compared with."""

    @property
    def is_cleared(self) -> bool:
        """Whether it may be stored without a look at its cells."""
        return bool(self.codes or self.identifies or self.tells_outcome or self.score)

    @property
    def diagnoses(self) -> bool:
        return self.codes in ("icd9", "icd10", "icd")

    @model_validator(mode="after")
    def _keep_diagnoses_out(self) -> Self:
        if self.input and self.diagnoses:
            raise ValueError("Diagnoses are known only at discharge, so no model may read them")
        if self.input and self.score:
            raise ValueError("A score is there to be compared with, so no model may read it")
        return self


class Settings(Frozen):
    variables: tuple[Variable, ...]
    columns: dict[str, Column] = Field(default_factory=dict)
    window: float | None = Field(default=None, gt=0)
    """Hours that a model reads. Without one, it reads each stay to its end."""
    outcome_label: str = "had the outcome"
    """Completes "12 of 80 …", as "died in hospital" does."""
    split: str | None = None
    """The patient column of train, val and test, where the data comes with its own split."""
    periods: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """Patient columns that name each stay's period, where dates are unknown. The first is the default."""
    withheld: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """Variables that would give the outcome away, and that no model is trained on."""
    title: str = ""
    credit: str = ""
    simulated: bool = False

    @property
    def inputs(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.input]

    @property
    def events(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.event]

    @property
    def concepts(self) -> dict[str, str | None]:
        return {variable.name: variable.concept for variable in self.variables}

    @property
    def lists(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.listed]

    def column_title(self, name: str) -> str:
        column = self.columns.get(name, Column())
        return (column.label or name) + (f" ({column.unit})" if column.unit else "")


class VisitKind(Frozen):
    """How many of the files' visits are of a kind, and how many of those count as stays."""

    kind: str
    visits: int
    stays: int


class Manifest(Frozen):
    """`cohort.json`: the settings, and what was counted as the stays were written."""

    format_version: Literal[1, 2] = 2
    settings: Settings
    fingerprint: str
    patients: int = 0
    observations: int = 0
    events: int = 0
    outcome_rate: float | None = None
    dropped: dict[str, int]
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    visits: tuple[VisitKind, ...] = Field(default=(), exclude_if=not_)
    merge: float = 0.0
    settled: dict[str, Any] = Field(default_factory=dict)
    reader: str | None = None
    """The name of the files' format."""
    mapping: dict[str, Any] | None = None
    """All import options, by which later files are read."""
    zoned: bool | None = None
    """Whether the timestamps' zone was known. None without timestamps."""
    converted: dict[str, float] | None = Field(default=None, exclude_if=lambda shares: shares is None)
    """By variable, the share of its values that came in another unit. None where the reader doesn't tell."""
    delivery: str | None = None
    """A hash of the stays as the files held them, by which the same files are known when they come again."""

    @field_validator("settings")
    @classmethod
    def _correct_format_1(cls, settings: Settings, read: ValidationInfo) -> Settings:
        """Format 1 gives PhysioNet 2012's magnesium, which is in mg/dL, the unit mEq/L."""
        if read.data.get("format_version") != 1 or not settings.title.startswith("PhysioNet 2012:"):
            return settings
        variables = tuple(
            each.model_copy(update={"unit": "mg/dL"}) if each.name == "Mg" else each
            for each in settings.variables
        )
        return settings.model_copy(update={"variables": variables})

    def counting(self, patients: pd.DataFrame, counts: np.ndarray) -> "Manifest":
        """For these stays, which have these numbers of observations and events."""
        observations, events = counts.sum(axis=0).tolist()
        rate = float(patients["outcome"].mean()) if patients["outcome"].notna().any() else None
        return self.model_copy(
            update={
                "patients": len(patients),
                "observations": observations,
                "events": events,
                "outcome_rate": rate,
            }
        )
