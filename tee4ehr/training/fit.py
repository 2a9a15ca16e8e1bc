"""The training loop."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from drift.progress import Progress
from tee4ehr.model import losses
from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output
from tee4ehr.training import metrics
from tee4ehr.training.batching import similar_lengths
from tee4ehr.training.feed import Feed
from tee4ehr.training.models import Epoch
from tee4ehr.training.options import Recipe
from tee4ehr.training.readout import passes

WARM_UP = 0.3


@contextmanager
def repeatable(seed: int) -> Iterator[np.random.Generator]:
    """Seeds torch and runs it on one thread, since the order of sums depends on the number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield np.random.default_rng(seed)
    finally:
        torch.set_num_threads(threads)


def fit(
    network: Network, recipe: Recipe, train: Feed, val: Feed, rng: np.random.Generator, progress: Progress
) -> tuple[list[Epoch], int]:
    """Trains in place, and keeps the epoch with the lowest validation loss. Returns the history and that epoch."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
    history: list[Epoch] = []
    chosen, weights, seen = 1, network.state_dict(), 0
    message = f"Epoch 1 of {recipe.epochs}"
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        total = 0.0
        for batch in _training_batches(train, recipe, rng):
            done = seen / (recipe.epochs * len(train))
            progress(done, message)
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * one_cycle(done)
            loss = total_loss(network, recipe, network(batch), batch)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimizer.step()
            total += loss.item() * len(batch.events)
            seen += len(batch.events)

        history.append(_validate(network, recipe, val, epoch, total / len(train)))
        if history[-1].val_loss <= history[chosen - 1].val_loss:
            chosen, weights = epoch, copy.deepcopy(network.state_dict())
        message = _describe(history[-1], recipe.epochs)
    progress(1, message)
    network.load_state_dict(weights)
    return history, chosen


def total_loss(network: Network, recipe: Recipe, output: Output, batch: Batch) -> Tensor:
    return (
        losses.outcome_loss(output, batch)
        + recipe.mark_weight * losses.next_mark_loss(network, output, batch)
        + recipe.density_weight * losses.density_loss(network, output, batch)
    )


def one_cycle(done: float) -> float:
    """The share of the peak learning rate. It follows the stays seen, as batches vary in size and number."""
    if done < WARM_UP:
        return 0.04 + 0.96 * math.sin(math.pi / 2 * done / WARM_UP) ** 2
    return math.cos(math.pi / 2 * (done - WARM_UP) / (1 - WARM_UP)) ** 2


def _training_batches(feed: Feed, recipe: Recipe, rng: np.random.Generator) -> Iterator[Batch]:
    for shard in feed.shards(rng):
        for group in similar_lengths(shard.stays, recipe.batch_size, rng):
            yield shard.for_training(group, recipe.observation_dropout, rng)


def _validate(network: Network, recipe: Recipe, val: Feed, epoch: int, train_loss: float) -> Epoch:
    total, outcomes, logits = 0.0, [], []
    with torch.no_grad():
        for rows, batch, output in passes(network, val.shards()):
            total += total_loss(network, recipe, output, batch).item() * len(rows)
            known = ~batch.outcome.isnan()
            outcomes.append(batch.outcome[known].numpy())
            logits.append(output.logit[known, 0].numpy())
    outcome, logit = np.concatenate(outcomes), np.concatenate(logits)
    return Epoch(
        epoch=epoch,
        loss=train_loss,
        val_loss=total / len(val),
        auroc=metrics.auroc(outcome, logit),
        auprc=metrics.auprc(outcome, logit),
    )


def _describe(epoch: Epoch, epochs: int) -> str:
    scores = "" if epoch.auroc is None else f", AUROC {epoch.auroc:.3f}, AUPRC {epoch.auprc:.3f}"
    return f"After epoch {epoch.epoch} of {epochs}: validation loss {epoch.val_loss:.3f}{scores}"
