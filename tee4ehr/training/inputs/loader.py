"""Brings a cohort's stays to the training loop, holding only a shard of them in memory."""

from collections.abc import Iterator

import numpy as np

from tee4ehr.cohort import Cohort
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.inputs.alignment import Alignment
from tee4ehr.training.inputs.batching import Batcher
from tee4ehr.training.inputs.degrading import Degrader
from tee4ehr.training.inputs.encoding import EncodedStays, encode
from tee4ehr.training.minimum_events import enough

SHARD_OBSERVATIONS = 16_000_000
SHARD_MARKS = 500_000_000
"""Events × event variables, a byte each."""
RUN = 512


class Loader:
    """Stays that fit one shard are read once. More are read anew on each pass, in runs that are shuffled."""

    def __init__(
        self, inputs: Inputs, cohort: Cohort, rows: np.ndarray, aligned: Alignment | None = None
    ) -> None:
        self.inputs, self.cohort, self.rows, self.aligned = inputs, cohort, rows, aligned
        self._runs = np.array_split(rows, -(-len(rows) // RUN))
        self._degrader = Degrader(inputs)
        counted = cohort.manifest
        shards = max(
            counted.observations / SHARD_OBSERVATIONS, counted.events * len(inputs.marks) / SHARD_MARKS
        )
        self._shards = min(1 + int(shards * len(rows) / len(cohort)), len(self._runs))
        self._whole = self._load(np.arange(len(self._runs))) if self._shards == 1 else None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lasting(self) -> np.ndarray:
        """The rows of the stays that are still at risk at the window's end."""
        return self.rows[self.cohort.eligible[self.rows]]

    @property
    def judges(self) -> bool:
        """Whether those have enough outcomes for a score."""
        return enough(self.cohort.outcomes[self.lasting], self.cohort.persons[self.lasting])

    def sample(self, most: int) -> "Loader":
        """The stays that last the window or, of more than `most`, an even sample."""
        rows = self.lasting[:: -(-len(self.lasting) // most)]
        return self if len(rows) == len(self) else Loader(self.inputs, self.cohort, rows, self.aligned)

    def shards(self, rng: np.random.Generator | None = None) -> Iterator[Batcher]:
        if self._whole:
            yield self._whole
            return
        order = rng.permutation(len(self._runs)) if rng else np.arange(len(self._runs))
        for runs in np.array_split(order, self._shards):
            yield self._load(runs)

    def degraded(self, shard: Batcher, group: np.ndarray, rng: np.random.Generator) -> Batcher:
        """These stays of a shard, each as another hospital might have recorded it."""
        return Batcher(self._degrader.at_random(shard.only(group), rng), shard.variables)

    def elsewhere(self, rng: np.random.Generator) -> Iterator[Batcher]:
        """Every stay once, degraded."""
        for shard in self.shards():
            stays = np.arange(len(shard.stays))
            for group in np.array_split(stays, -(-len(stays) // RUN)):
                yield self.degraded(shard, group, rng)

    def _load(self, runs: np.ndarray) -> Batcher:
        parts = [
            encode(self.inputs, self.cohort, self.cohort.stays(self._runs[run]), None, self.aligned)
            for run in runs
        ]
        return Batcher(EncodedStays.join(parts), len(self.inputs.variables))
