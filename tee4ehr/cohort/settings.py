"""What a cohort's variables and columns mean."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Variable(Frozen):
    """Something observed during a stay."""

    name: str
    label: str = ""
    unit: str = ""
    event: bool = True
    """Whether its being ordered is an event. Vitals are not."""
    panel: str = ""
    """What a clinician calls its group ("Blood gas", "Ventilator setting"); names the patterns."""

    @property
    def title(self) -> str:
        return self.label or self.name


class Column(Frozen):
    """A column of the patient table."""

    label: str = ""
    unit: str = ""
    input: bool = False
    """Whether a model may read it. Only facts known at admission qualify."""
    codes: Literal["icd9", "icd9-procedure", "icd10", "text"] | None = None
    """The code system, where the column holds codes."""


class Settings(Frozen):
    variables: tuple[Variable, ...]
    columns: dict[str, Column] = {}
    window: float | None = Field(default=None, gt=0)
    """Hours that a model reads. Without one, it reads each stay to its end."""
    outcome_label: str = "had the outcome"
    """Completes "12 of 80 …", as "died in hospital" does."""
    split: str | None = None
    """The patient column of train, val and test, where the data comes with its own split."""
    title: str = ""
    credit: str = ""
    simulated: bool = False

    @property
    def inputs(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.input]

    @property
    def events(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.event]

    def column_title(self, name: str) -> str:
        column = self.columns.get(name, Column())
        return (column.label or name) + (f" ({column.unit})" if column.unit else "")


class Manifest(Frozen):
    """`cohort.json`: the settings, and what was counted as the cohort was written."""

    format_version: Literal[1] = 1
    settings: Settings
    fingerprint: str
    patients: int
    observations: int
    events: int
    outcome_rate: float | None
    dropped: dict[str, int]
    notes: tuple[str, ...] = ()
