"""The stays that neighbors are drawn from: all that were still in hospital at an hour, cut there."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.analysis.embeddings import (
    Embeddings,
    embedding,
    embeddings,
    stored_embeddings,
    unstored_embeddings,
)
from tee4ehr.analysis.embeddings.hours import stored_hours
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace

Match = Literal["both", "ordering", "physiology"]
MATCHES: dict[Match, str] = {"both": "Both", "ordering": "Ordering pattern", "physiology": "Physiology"}


@dataclass(frozen=True)
class Position:
    """A patient in the pool's terms."""

    vector: np.ndarray  # (d,)
    counts: np.ndarray  # (M,)
    risk: float


@dataclass(frozen=True, eq=False)
class Pool:
    """Stays that left before the window's end are in it too: leaving them out would use the future."""

    model: Model
    cohort: Cohort
    hour: float | None
    embeddings: Embeddings

    @property
    def rows(self) -> np.ndarray:
        return self.embeddings.rows

    def half(self, match: Match) -> slice:
        """The columns of the embedding that a kind of match compares."""
        if match not in matches(self.model):
            choices = " or ".join(matches(self.model))
            raise InputError(f"The model '{self.model.name}' can't match on '{match}'. Choose {choices}.")
        cut = len(self.model.card.pattern.centre)
        return {"both": slice(None), "ordering": slice(cut), "physiology": slice(cut, None)}[match]

    def distances(self, vector: np.ndarray, match: Match = "both") -> np.ndarray:
        """From a whole embedding to every stay's. A few thousand at a time stay in the processor's cache."""
        half, vectors = self.half(match), self.embeddings.vectors
        blocks = np.array_split(vectors[:, half], 1 + len(vectors) // 2048)
        return np.concatenate([np.linalg.norm(block - vector[half], axis=1) for block in blocks])

    def position(self, patient: Patient) -> Position:
        if patient.new:
            return self._read(patient)
        if patient.row not in self.rows:
            raise InputError(f"The stay '{patient.id}' had ended, or reached the outcome, by that hour.")
        own, embedded = np.searchsorted(self.rows, patient.row), self.embeddings
        return Position(embedded.vectors[own], embedded.counts[own], float(embedded.risk[own]))

    def _read(self, patient: Patient) -> Position:
        from tee4ehr.training.models.readout import passes

        if self.hour is None:
            raise InputError("A new patient's stay hasn't ended, so match it as of an hour.")
        [(_, batch, output)] = passes(self.model.network, [patient.batcher(self.model, self.hour)])
        vector = embedding(self.model, output.pattern[:, 0].numpy(), output.physiology[:, 0].numpy())
        counts = patient.events(self.hour, self.cohort).counts(1)
        return Position(vector[0], counts[0], float(self.model.risk(batch, output)[0, 0]))


def matches(model: Model) -> list[Match]:
    """A model without a TEE has no ordering pattern, and some without a DAM no physiology."""
    halves: dict[Match, tuple[float, ...]] = {
        "ordering": model.card.pattern.centre,
        "physiology": model.card.physiology.centre,
    }
    return ["both", *(match for match, centre in halves.items() if centre)]


def stored_pool(workspace: Workspace, model: Model, cohort: Cohort, until: float | None) -> Pool | None:
    """From that hour's own embeddings, or else from the stored hours. It needs no torch."""
    hour = model.horizon(cohort, until)
    found = stored_embeddings(workspace, model, cohort, hour)
    if found is None and (hours := stored_hours(workspace, model, cohort)):
        found = hours.at(hour)
    return Pool(model, cohort, hour, found) if found else None


def pool_at(
    workspace: Workspace,
    model: Model,
    cohort: Cohort,
    until: float | None = None,
    progress: Progress = silent,
    *,
    store: bool = True,
) -> Pool:
    """Reads what is stored. Without `store`, or in the demo, what has to be computed stays in memory."""
    hour = model.horizon(cohort, until)
    if found := stored_pool(workspace, model, cohort, hour):
        return found
    if store and not workspace.read_only:
        return Pool(model, cohort, hour, embeddings(workspace, model, cohort, hour, progress))
    return Pool(model, cohort, hour, unstored_embeddings(workspace, model, cohort, hour, progress))
