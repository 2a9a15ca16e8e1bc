"""What became of each value that was given for a new patient."""

from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from drift.text import some

NAMED = 12


class How(StrEnum):
    AS_GIVEN = "as given"
    CONVERTED = "converted"
    AT_LIMIT = "as its limit"
    NO_SUCH_NAME = "not in this cohort"
    UNCLEAR_NAME = "the name leaves open which variable it is"
    NO_NUMBER = "no number"
    MISSING_CODE = "a code for no value"
    OTHER_UNIT = "in a unit that can't be converted"
    IMPOSSIBLE = "impossible in its unit"
    UNIT_NEEDED = "seems to be in another unit, so give the unit"
    NO_SUCH_LEVEL = "none of the cohort's levels"
    GIVEN_BEFORE = "given before"
    ROW_LEFT_OUT = "the row can't be used"

    @property
    def read(self) -> bool:
        return self in (How.AS_GIVEN, How.CONVERTED, How.AT_LIMIT)


@dataclass(frozen=True)
class Entry:
    name: str
    given: str
    """The value and its unit, as written."""
    how: How
    line: int | None = None
    hour: float | None = None
    variable: str | None = None
    """The cohort's variable or patient column."""
    value: float | str | None = None
    unit: str = ""
    detail: str = ""
    """What the reason leaves open, such as the levels that there are."""

    @property
    def reason(self) -> str:
        return self.how + f" ({self.detail})" * bool(self.detail)

    @property
    def read_as(self) -> str:
        value = f"{self.value:.4g}" if isinstance(self.value, float) and abs(self.value) < 1e4 else self.value
        return " ".join(str(part) for part in (self.variable, value, self.unit) if part) * self.how.read


@dataclass(frozen=True)
class Account:
    entries: tuple[Entry, ...] = ()
    lacking: tuple[str, ...] = ()
    """The facts that models read and that weren't given."""
    from_first_row: bool = False
    """Whether the hours count from the first row, for want of a time of admission."""
    notes: tuple[str, ...] = ()
    """What else the file held, in sentences."""

    @property
    def unread(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.how.read]

    @property
    def table(self) -> pd.DataFrame:
        columns = ["row", "hour", "name", "given", "read", "read_as", "how", "reason"]
        rows = [
            (
                e.line,
                e.hour and round(e.hour, 2),
                e.name,
                e.given,
                e.how.read,
                e.read_as,
                e.how.name.lower(),
                e.reason,
            )
            for e in self.entries
        ]
        table = pd.DataFrame(rows, columns=columns, dtype=object)
        return table.astype({"read": bool})

    @property
    def sentences(self) -> list[str]:
        lists: dict[str, list[str]] = {}
        for entry in self.unread:
            lists.setdefault(f"Not read, {entry.reason}", []).append(f"{entry.name} {entry.given}".strip())
        for entry in self.entries:
            if entry.how in (How.CONVERTED, How.AT_LIMIT):
                what = "Converted" if entry.how == How.CONVERTED else "Read as the limit"
                lists.setdefault(what, []).append(f"{entry.name} {entry.given} as {entry.read_as}")
        lists["Not given, so taken as unknown"] = list(self.lacking)
        return [
            f"Read {len(self.entries) - len(self.unread):,} of {len(self.entries):,} values.",
            *(f"{what}: {some(items, NAMED)}." for what, items in lists.items() if items),
            *["No time of admission is given, so the hours count from the first row."] * self.from_first_row,
            *self.notes,
        ]
