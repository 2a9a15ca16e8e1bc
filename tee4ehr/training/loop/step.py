"""One step's gradients. The TEE and the DAM share no weight, so the DAM can run beside the TEE, both ways."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from tee4ehr.model import losses
from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output
from tee4ehr.training.recipes import Recipe
from tee4ehr.workspace.threads import Starter


@dataclass(frozen=True)
class TrainingBatch:
    batch: Batch
    target: Tensor | None
    """The guide's, if there is one."""
    degraded: bool = False
    """Its orders are not the hospital's own, so the next event isn't learnt from them."""


def step(
    network: Network,
    recipe: Recipe,
    current: TrainingBatch,
    beside: Starter,
    following: Callable[[], TrainingBatch | None],
) -> tuple[float, TrainingBatch | None]:
    """Leaves the gradients on the weights. Returns the loss and the `following` batch, which is made meanwhile.

    Whatever draws from torch's random stream stays in this thread, and the DAM draws nothing.
    """
    batch = current.batch
    values = beside(partial(network.read_values, batch))
    made = beside(following)
    h, attention = network.read_events(batch)
    guided = (
        [] if current.target is None else [recipe.guide_weight * losses.guide_loss(attention, current.target)]
    )
    y = values()

    cut_h, cut_y = (part.detach().requires_grad_(part.requires_grad) for part in (h, y))
    output = network.read_out(batch, cut_h, cut_y, attention)
    loss, probe = total_loss(network, recipe, output, batch, forecasts=not current.degraded)
    (loss + probe).backward()

    passed_back = beside(partial(_pass_back, y, cut_y.grad))
    _pass_back(h, cut_h.grad, *guided)
    coming = made()
    passed_back()
    return loss.item(), coming


def total_loss(
    network: Network, recipe: Recipe, output: Output, batch: Batch, *, forecasts: bool = True
) -> tuple[Tensor, Tensor]:
    """What the network learns from and is chosen by, and what only a probe learns from."""
    outcome = losses.outcome_loss(output, batch)
    loss, probe = (
        (outcome, outcome.new_zeros(())) if network.config.supervised else (outcome.new_zeros(()), outcome)
    )
    if network.process and forecasts:
        loss = loss + recipe.process_weight * losses.process_loss(network.process, output, batch)
    if network.density and recipe.density_weight:
        loss = loss + recipe.density_weight * losses.density_loss(network.density, output, batch)
    return loss, probe


def _pass_back(states: Tensor, gradient: Tensor | None, *terms: Tensor) -> None:
    """A part that is frozen, or that the network lacks, has no gradient."""
    if gradient is not None:
        torch.autograd.backward([states, *terms], [gradient, *(None for _ in terms)])
