"""Runs a network over stays without learning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from drift.progress import Progress, silent
from tee4ehr.cohort import Cohort
from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output
from tee4ehr.training.batching import Batcher
from tee4ehr.training.encoding import encode
from tee4ehr.training.models import Model

Pass = tuple[np.ndarray, Batch, Output]
"""The cohort rows of one batch, the batch, and what the network made of it."""


@dataclass(frozen=True)
class Readout:
    rows: np.ndarray  # (n,) ascending
    risk: np.ndarray  # (n,)
    pattern: np.ndarray  # (n, D)
    physiology: np.ndarray  # (n, hidden)


@torch.no_grad()
def passes(network: Network, shards: Iterable[Batcher]) -> Iterator[Pass]:
    network.eval()
    for shard in shards:
        for group, batch in shard.in_order():
            yield shard.stays.rows[group], batch, network(batch)


def model_passes(
    model: Model, cohort: Cohort, rows: np.ndarray, until: float | None = None, progress: Progress = silent
) -> Iterator[Pass]:
    """A stored model over these stays, read from disk block by block."""
    inputs = model.card.inputs

    def shards() -> Iterator[Batcher]:
        done = 0
        for stays in cohort.blocks(rows):
            progress(done / len(rows), "Reading the stays")
            yield Batcher(encode(inputs, cohort, stays, model.horizon(cohort, until)), len(inputs.variables))
            done += len(stays)

    return passes(model.network, shards())


def collect(results: Iterable[Pass]) -> Readout:
    parts = [
        (rows, output.logit[:, 0].sigmoid(), output.pattern[:, 0].clone(), output.physiology[:, 0].clone())
        for rows, _, output in results
    ]
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0])
    return Readout(*(column[order] for column in columns))
