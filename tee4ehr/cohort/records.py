"""What was imported: the first files' stays, and those of every append."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from drift.tables.identifiers import Identifier, identifiers
from tee4ehr.cohort.part import HIDDEN, Part
from tee4ehr.cohort.settings import Manifest, Settings
from tee4ehr.cohort.stays import Stays


class Records:
    """A stay that came again is whole in its latest part. A later part only adds to the list of variables.

    Stays are addressed by their row in `patients`, which is sorted by id.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self.parts = [Part(folder) for folder in folders]

    def __len__(self) -> int:
        return self.parts[0].manifest.patients if len(self.parts) == 1 else len(self.table)

    @property
    def settings(self) -> Settings:
        return self.parts[-1].manifest.settings

    @cached_property
    def fingerprint(self) -> str:
        first, *later = (part.manifest.fingerprint for part in self.parts)
        return hashlib.sha256("".join([first, *later]).encode()).hexdigest() if later else first

    @cached_property
    def manifest(self) -> Manifest:
        """The latest part's, with the counts and notes of all."""
        manifests = [part.manifest for part in self.parts]
        if len(manifests) == 1:
            return manifests[0]
        whole = {
            "fingerprint": self.fingerprint,
            "visits": (),  # A visit may come again, so the parts' counts don't add up.
            "dropped": dict(sum((Counter(each.dropped) for each in manifests), Counter[str]())),
            "notes": tuple(dict.fromkeys(note for each in manifests for note in each.notes)),
            "cautions": tuple(dict.fromkeys(line for each in manifests for line in each.cautions)),
        }
        return manifests[-1].counting(self.patients, self.counts).model_copy(update=whole)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The patient table with its hidden columns."""
        if len(self.parts) == 1:
            return self.parts[0].patients
        tables = [part.patients for part in self.parts]
        filled = pd.concat([table.dropna(axis="columns", how="all") for table in tables], ignore_index=True)
        columns = dict.fromkeys(name for table in tables for name in table)
        latest = filled.reindex(columns=list(columns)).take(self._latest).reset_index(drop=True)
        if "still_open" in latest:
            latest["still_open"] = latest["still_open"].eq(True)
        return latest

    @cached_property
    def patients(self) -> pd.DataFrame:
        return self.table.drop(columns=list(HIDDEN), errors="ignore")

    @cached_property
    def identifiers(self) -> dict[str, Identifier]:
        """The columns that identify people, and that nobody chose to store. Format 1 names no reader, and kept them."""
        first, settings = self.parts[0].manifest, self.settings
        if first.reader is not None or settings.simulated:
            return {}
        names = [name for name in first.settings.columns if not settings.columns[name].is_cleared]
        return identifiers(self.patients, [name for name in names if name in self.patients]) if names else {}

    @cached_property
    def counts(self) -> np.ndarray:
        """Each stay's observations and events, (stays, 2)."""
        return np.concatenate([part.counts for part in self.parts])[self._latest]

    def stays(self, rows: np.ndarray) -> Stays:
        """The observations of these ascending rows."""
        if len(self.parts) == 1 or not len(rows):
            return self.parts[0].stays(rows)
        number, place = (each[rows] for each in self._homes)
        pieces = []
        for each in np.unique(number):
            found = self.parts[each].stays(place[number == each])
            stay = np.flatnonzero(number == each)[found.stay]
            pieces.append((stay, found.hour, found.known, found.variable, found.value))
        columns = [np.concatenate(column) for column in zip(*pieces, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Stays(rows, *(column[order] for column in columns))

    def scan(self, columns: Sequence[str], rows: np.ndarray) -> Iterator[list[np.ndarray]]:
        """All observations of the `rows`, in batches and in no order: their place in `rows`, then the `columns`."""
        number, place = (each[rows] for each in self._homes)
        for each, part in enumerate(self.parts):
            position = np.full(part.manifest.patients, -1, dtype=np.int32)
            position[place[number == each]] = np.flatnonzero(number == each)
            for stay, *others in part.scan(["stay", *columns]) if (number == each).any() else ():
                batch = [position[stay], *others]
                wanted = batch[0] >= 0
                yield batch if wanted.all() else [column[wanted] for column in batch]

    @cached_property
    def _latest(self) -> np.ndarray:
        """Where each stay is among the rows of all parts."""
        if len(self.parts) == 1:
            return np.arange(len(self))
        ids = pd.concat([part.patients["patient_id"] for part in self.parts], ignore_index=True)
        return ids.drop_duplicates(keep="last").sort_values().index.to_numpy()

    @cached_property
    def _homes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each stay's part, and its row there."""
        starts = np.cumsum([0, *(part.manifest.patients for part in self.parts)])
        number = np.searchsorted(starts, self._latest, side="right") - 1
        return number, self._latest - starts[number]
