"""Runs a network over stays without learning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from drift.progress import Progress, silent
from tee4ehr.cohort import Cohort, Stays
from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output
from tee4ehr.training.inputs.batching import ATTENTION_CELLS, Batcher, similar_lengths
from tee4ehr.training.inputs.encoding import encode
from tee4ehr.training.inputs.lengths import check_rows
from tee4ehr.training.models import Model
from tee4ehr.workspace.threads import in_pairs

READOUTS = 1024
"""In a batch that is read at many hours. More would leave the processor's cache."""

Pass = tuple[np.ndarray, Batch, Output]
"""The cohort rows of one batch, the batch, and what the network made of it."""


def passes(network: Network, shards: Iterable[Batcher], shares: Sequence[float] = (1,)) -> Iterator[Pass]:
    """Each stay is read out at these `shares` of the window."""
    batches = (
        (shard.stays.rows[group], batch) for shard in shards for group, batch in shard.in_order(shares)
    )
    return _passes(network.eval(), batches)


def model_batches(
    model: Model, cohort: Cohort, rows: np.ndarray, until: float | None = None, progress: Progress = silent
) -> Iterator[tuple[np.ndarray, Batch]]:
    """These stays as a stored model reads them, from disk block by block, each batch with its cohort rows."""
    for stays, batcher in _blocks(model, cohort, rows, until, progress):
        for group, batch in batcher.in_order():
            yield stays.rows[group], batch


def model_passes(
    model: Model, cohort: Cohort, rows: np.ndarray, until: float | None = None, progress: Progress = silent
) -> Iterator[Pass]:
    return _passes(model.network, model_batches(model, cohort, rows, until, progress))


def hourly_passes(
    model: Model, cohort: Cohort, rows: np.ndarray, hours: np.ndarray, progress: Progress = silent
) -> Iterator[tuple[Stays, Iterator[list[np.ndarray]]]]:
    """Each block of stays, read out at all these ascending hours at once.

    With it come each batch's rows, and its risk, pattern and physiology by stay and hour. They mean nothing at
    an hour by which the stay is over.
    """

    @torch.no_grad()
    def read(batcher: Batcher, group: np.ndarray) -> list[np.ndarray]:
        batch = batcher.at_hours(group, hours)
        output = model.network(batch)
        found = model.risk(batch, output), output.pattern.numpy(), output.physiology.numpy()
        return [batcher.stays.rows[group], *(each[:, ::-1] for each in found)]

    def read_block(batcher: Batcher) -> Iterator[list[np.ndarray]]:
        groups = similar_lengths(batcher.stays, math.ceil(READOUTS / len(hours)))
        return in_pairs(
            partial(read, batcher), groups, lambda group: _large(batcher.stays.events[group].max())
        )

    for stays, batcher in _blocks(model, cohort, rows, hours[-1], progress):
        yield stays, read_block(batcher)


def _passes(network: Network, batches: Iterable[tuple[np.ndarray, Batch]]) -> Iterator[Pass]:
    device = next(network.parameters()).device

    @torch.no_grad()
    def read(item: tuple[np.ndarray, Batch]) -> Pass:
        batch = item[1].to(device)
        return item[0], batch, network(batch)

    return in_pairs(read, batches, lambda item: device.type != "cpu" or _large(item[1].marks.shape[1]))


def _large(events: int) -> bool:
    """Whether a stay's attention takes too much memory for another batch to run beside it."""
    return events**2 > ATTENTION_CELLS


def _blocks(
    model: Model, cohort: Cohort, rows: np.ndarray, until: float | None, progress: Progress
) -> Iterator[tuple[Stays, Batcher]]:
    inputs, horizon, done = model.card.inputs, model.horizon(cohort, until), 0
    model.match(cohort)
    aligned = model.alignment(cohort)
    check_rows(model.card.recipe.architecture, aligned, cohort, rows, horizon)
    for stays in cohort.blocks(rows):
        progress(done / len(rows), "Reading the stays")
        yield stays, Batcher(encode(inputs, cohort, stays, horizon, aligned), len(inputs.variables))
        done += len(stays)


def in_row_order(parts: Iterable[Sequence[np.ndarray | torch.Tensor]]) -> list[np.ndarray]:
    """Joins each batch's rows and values, and sorts all by the rows."""
    copies = [[np.asarray(values).copy() for values in part] for part in parts]  # a view would hold its batch
    columns = [np.concatenate(column) for column in zip(*copies, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]
