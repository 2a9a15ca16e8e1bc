"""The training loop."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.model import losses
from tee4ehr.model.network import Network
from tee4ehr.training import metrics
from tee4ehr.training.inputs.batching import similar_lengths
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.guide import Guide
from tee4ehr.training.loop.optimizer import ClippedAdamW
from tee4ehr.training.loop.step import TrainingBatch, step, total_loss
from tee4ehr.training.models import Epoch
from tee4ehr.training.models.readout import passes
from tee4ehr.training.recipes import Recipe
from tee4ehr.workspace.threads import one_torch_thread, second_thread

GUIDED_STEPS, SETTLING_RATE = 40, 0.01
"""The steps toward the guide that each epoch is worth at least."""
FEWEST_TO_SETTLE = 250
"""Fewer training stays settle no guide that is worth following."""


@contextmanager
def repeatable(seed: int) -> Iterator[np.random.Generator]:
    """Seeds torch, and keeps each sum to one thread."""
    with one_torch_thread(), threadpool_limits(1, "blas"), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def find_device(name: str) -> torch.device:
    """`auto` is the GPU where there is one."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    choices = {"cpu": torch.device("cpu"), "auto": gpu or torch.device("cpu")} | (
        {gpu.type: gpu} if gpu else {}
    )
    if name.lower() not in choices:
        raise InputError(f"This computer has no device '{name}'. Choose from: {', '.join(choices)}.")
    return choices[name.lower()]


def fit(
    network: Network,
    recipe: Recipe,
    train: Loader,
    val: Loader,
    guide: Guide | None,
    rng: np.random.Generator,
    progress: Progress,
    *,
    keep_last: bool = False,
) -> tuple[list[Epoch], int]:
    """Trains in place, and keeps the epoch with the lowest validation loss. Returns the history and that epoch.

    The guide's term is no part of that loss, nor of the history. With `keep_last`, `val` chooses nothing.
    """
    device = next(network.parameters()).device
    body = [weight for name, weight in network.named_parameters() if not name.startswith("head.")]
    head_decay = recipe.head_decay * min(10_000 / len(train), 2)
    # Clipped apart, or a probe would steer the rest.
    optimizers = ClippedAdamW(body, recipe.weight_decay), ClippedAdamW(network.head.parameters(), head_decay)
    _reuse_freed_memory()
    if guide:
        _settle_attention(network, recipe, train, guide, rng)
    history: list[Epoch] = []
    chosen, weights, seen = 1, network.state_dict(), 0
    message = f"Epoch 1 of {recipe.epochs}"
    for epoch in range(1, recipe.epochs + 1):
        _learning_mode(network)
        total, following = 0.0, partial(next, _training_batches(network, recipe, train, guide, rng), None)
        with second_thread(wanted=device.type == "cpu") as beside:
            coming = following()
            while current := coming:
                done, stays = seen / (recipe.epochs * len(train)), len(current.batch.events)
                progress(done, message)
                loss, coming = step(network, recipe, current, beside, following)
                for optimizer in optimizers:
                    optimizer.step(recipe.learning_rate * one_cycle(done, recipe.warm_up))
                total, seen = total + loss * stays, seen + stays

        if not math.isfinite(total):
            raise InputError(
                "Training diverged. Try a lower learning rate, with the setting learning_rate=0.001."
            )
        history.append(_validate(network, recipe, val, epoch, total / len(train)))
        if keep_last or history[-1].val_loss <= history[chosen - 1].val_loss:
            chosen, weights = epoch, copy.deepcopy(network.state_dict())
        message = _describe(history[-1], recipe.epochs, val)
    progress(1, message)
    network.load_state_dict(weights)
    return history, chosen


def _settle_attention(
    network: Network, recipe: Recipe, train: Loader, guide: Guide, rng: np.random.Generator
) -> None:
    """A small cohort's epochs have too few steps for the attention to reach the guide. The TEE takes the rest first."""
    steps = recipe.epochs * (GUIDED_STEPS - math.ceil(len(train) * (1 - recipe.degraded) / recipe.batch_size))
    if steps <= 0 or len(train) < FEWEST_TO_SETTLE or network.encoder is None:
        return
    optimizer = ClippedAdamW(network.encoder.parameters(), 0)
    as_recorded = _training_batches(network, recipe.changed({"degraded": 0}), train, guide, rng)
    batches = [(each.batch, each.target) for each in as_recorded]
    for batch, target in islice(cycle(batches), steps):
        assert target is not None
        losses.guide_loss(network.encoder(batch)[1], target).backward()
        optimizer.step(SETTLING_RATE)


def one_cycle(done: float, warm_up: float) -> float:
    """The share of the peak learning rate. It follows the stays seen, as batches vary in size and number."""
    if done < warm_up:
        return 0.04 + 0.96 * math.sin(math.pi / 2 * done / warm_up) ** 2
    return math.cos(math.pi / 2 * (done - warm_up) / (1 - warm_up)) ** 2


def _reuse_freed_memory() -> None:
    """glibc hands large blocks back to the system, and each step would pay for fresh pages.

    It keeps those smaller than the largest that was ever freed, up to 32 MiB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(31 * 2**20, dtype=np.uint8)


def _learning_mode(network: Network) -> None:
    """A frozen encoder gets no dropout."""
    network.train()
    if network.encoder and not network.encoder.mark_embedding.requires_grad:
        network.encoder.eval()


def _training_batches(
    network: Network, recipe: Recipe, loader: Loader, guide: Guide | None, rng: np.random.Generator
) -> Iterator[TrainingBatch]:
    """One epoch's, on the network's device."""
    device = next(network.parameters()).device
    for shard in loader.shards(rng):
        for group in similar_lengths(shard.stays, recipe.batch_size, rng):
            if recipe.degraded and rng.random() < recipe.degraded:
                elsewhere = loader.degraded(shard, group, rng)
                batch = elsewhere.for_training(np.arange(len(group)), recipe.observation_dropout, rng)
                yield TrainingBatch(batch.to(device), None, degraded=True)
                continue
            batch = shard.for_training(group, recipe.observation_dropout, rng)
            target = guide.target(batch, network.config.mask_shift).to(device) if guide else None
            yield TrainingBatch(batch.to(device), target)


@torch.no_grad()
def _validate(network: Network, recipe: Recipe, val: Loader, epoch: int, train_loss: float) -> Epoch:
    total, outcomes, logits = 0.0, [], []
    for rows, batch, output in passes(network, val.shards()):
        total += total_loss(network, recipe, output, batch)[0].item() * len(rows)
        known = ~batch.outcome.isnan() & batch.at_risk[:, 0]
        outcomes.append(batch.outcome[known].cpu().numpy())
        logits.append(output.logit[known, 0].cpu().numpy())
    outcome, logit = np.concatenate(outcomes), np.concatenate(logits)
    judged = val.judges
    return Epoch(
        epoch=epoch,
        loss=train_loss,
        val_loss=total / len(val),
        auroc=metrics.auroc(outcome, logit) if judged else None,
        auprc=metrics.auprc(outcome, logit) if judged else None,
    )


def _describe(epoch: Epoch, epochs: int, val: Loader) -> str:
    scores = "" if np.isnan(val.cohort.outcomes[val.rows]).all() else "; too few outcomes for a score"
    if epoch.auroc is not None:
        scores = f", AUROC {epoch.auroc:.3f}, AUPRC {epoch.auprc:.3f}"
    return f"After epoch {epoch.epoch} of {epochs}: validation loss {epoch.val_loss:.3f}{scores}"
