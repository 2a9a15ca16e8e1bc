"""What a layout is given, and what it says of each code."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal, NamedTuple

from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.protocol import Reading

Kind = Literal[
    "birth",
    "death",
    "admission",
    "discharge",
    "icu_admission",
    "icu_discharge",
    "fact",
    "measurement",
    "specimen",
]
"""A `fact` describes the stay and is no observation. A `specimen` is the taking of a sample, without its result."""
ROUTINE = re.compile(r" \[.*?\]| in (Serum or Plasma|Platelet poor plasma)\b| by (Automated count|\w+ assay)")
"""The parts of a LOINC name that a clinician takes for granted."""


class Code(NamedTuple):
    text: str
    description: str = ""
    parents: tuple[str, ...] = ()
    table: str | None = None
    """Where most of its events came from, if the conversion says so."""

    @property
    def label(self) -> str:
        return shorten(ROUTINE.sub("", self.description.partition("\n")[0]), 48, placeholder="…")

    @property
    def loinc(self) -> str | None:
        found = (re.fullmatch(r"LOINC/+(\d+-\d)", each) for each in (self.text, *self.parents))
        return next((each[1] for each in found if each), None)


class Token(NamedTuple):
    """An entry in one of a stay's columns."""

    column: str
    text: str
    version: str | None = None
    """Of an ICD code."""


class Meaning(NamedTuple):
    kind: Kind
    variable: Variable | None = None
    unit: str | None = None
    loinc: str | None = None
    tokens: tuple[Token, ...] = ()
    detail: str | None = None
    """An admission's type, or an ICU stay's unit."""
    died: bool | None = False
    """Whether a discharge names a death. None, where it says that this is unknown."""
    problem: str | None = None
    """Why its rows are left out."""
    result: bool = False
    """Whether its time is the result's, while a `specimen` of the same variable has the sample's."""
    charted: bool = False
    """Whether its rows count only with a number."""
    dated: bool = False
    """Whether its midnights stand for the whole day."""


@dataclass(frozen=True)
class Layout:
    name: str
    recognises: Callable[[list[str], str], bool]
    """From the codes, and the names of the data set and its converter in lower case."""
    meaning: Callable[[Code], Meaning]
    prepare: Callable[[RawRecords, Reading], None] = lambda records, reading: None
    """Mends the table `events` where the codes alone don't say enough."""
    columns: tuple[str, ...] = ()
    """The further columns of `events` that it reads."""
    no_dates: str = ""
    """Why its dates aren't real."""
    has_visits: bool = False
    """Whether it has visits of several kinds, among which the stays are chosen."""


def stated(part: str | None) -> str | None:
    """A code's part, unless it stands for a blank."""
    return None if part is None or part.strip() in ("", "UNK") else part.strip()
