"""A cohort's saved subgroups, by name. The pages show the same ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from drift.errors import InputError, Option
from tee4ehr.analysis.grouping import combined, from_conditions, from_ids, overlaps
from tee4ehr.analysis.grouping.subgroups import Subgroup, doubt_notes, free_name
from tee4ehr.analysis.subgroup_store import SavedSubgroups
from tee4ehr.api.keywords import Several, several, stay_id
from tee4ehr.display import Display, Displayed


@dataclass(eq=False, repr=False)
class SubgroupList(Displayed):
    saved: SavedSubgroups
    unknown_ids: int = 0
    """How many ids of the latest `add` the cohort doesn't hold."""

    def __iter__(self) -> Iterator[Subgroup]:
        return iter(self.saved.all().values())

    def __len__(self) -> int:
        return len(self.saved.all())

    def __getitem__(self, name: str) -> Subgroup:
        return self.saved.named(name)

    def add(self, name: str, where: Several = None, *, ids: Iterable[object] | None = None) -> "SubgroupList":
        """Saves the stays that meet all the conditions, or those with these ids."""
        cohort, unknown = self.saved.cohort, list[str]()
        if bool(conditions := several(where)) == (ids is not None):
            raise InputError("Give either ", Option("where"), " or ", Option("ids"), ".")
        if ids is None:
            group = from_conditions(cohort, conditions, name)
        else:
            group, unknown = from_ids(
                cohort, list(map(stay_id, [ids] if isinstance(ids, str) else ids)), name
            )
        self.saved.add(group)
        self.unknown_ids = len(unknown)
        return self

    def combine(self, first: str, how: str, second: str, name: str = "") -> "SubgroupList":
        """Saves the stays in both (`and`), in either (`or`), or in the first only (`not`)."""
        group = combined(self[first], how, self[second], name)
        taken = (other.name for other in self.saved.all().values())
        self.saved.add(replace(group, name=name or free_name(group.name, taken)))
        return self

    def rename(self, name: str, new_name: str) -> "SubgroupList":
        self.saved.rename(self[name].key, new_name)
        return self

    def delete(self, name: str) -> "SubgroupList":
        self.saved.delete(self[name].key)
        return self

    def stays(self, name: str) -> pd.DataFrame:
        """The subgroup's rows of the patient table."""
        return self.saved.cohort.patients.iloc[self[name].rows]

    @property
    def table(self) -> pd.DataFrame:
        rows = [(group.name, len(group), group.origin, group.verdict) for group in self]
        return pd.DataFrame(rows, columns=["name", "stays", "origin", "verdict"])

    @property
    def overlaps(self) -> pd.DataFrame:
        return overlaps(list(self))

    @property
    def notes(self) -> list[str]:
        unknown = f"Not in the cohort, and left out: {self.unknown_ids:,} of the ids."
        return [unknown] * bool(self.unknown_ids) + self.saved.problems() + doubt_notes(self)

    def _display(self) -> Display:
        cohort, table = self.saved.cohort, self.table
        title, tables = f"Subgroups of '{cohort.name}': {len(table)}", {"": table, "Overlaps": self.overlaps}
        return Display(title, self.notes, tables, cohort.settings.simulated)
