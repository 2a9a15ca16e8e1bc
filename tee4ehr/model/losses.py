"""The terms that training minimises. Each is a mean, and 0 where there is nothing to average."""

from torch import Tensor
from torch.nn import functional

from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output


def outcome_loss(output: Output, batch: Batch) -> Tensor:
    """Cross-entropy at every read-out of the stays whose outcome is known, summed over the read-outs."""
    known = ~batch.outcome.isnan()
    logit = output.logit[known]
    target = batch.outcome[known, None].expand_as(logit)
    return _mean(functional.binary_cross_entropy_with_logits(logit, target, reduction="none").sum(dim=1))


def next_marks(network: Network, output: Output, batch: Batch) -> tuple[Tensor, Tensor]:
    """Logits from the history up to event j, and the marks of event j + 1: both (pairs, M)."""
    follows = batch.is_event[:, 1:]
    return network.next_marks(output.history[:, :-1][follows]), batch.marks[:, 1:][follows]


def next_mark_loss(network: Network, output: Output, batch: Batch) -> Tensor:
    logits, marks = next_marks(network, output, batch)
    return _mean(functional.binary_cross_entropy_with_logits(logits, marks, reduction="none"))


def density_loss(network: Network, output: Output, batch: Batch) -> Tensor:
    """1 − cosine between a linear read-out of h and the stay's lab density (eq. 13)."""
    cosine = functional.cosine_similarity(network.density(output.pattern[:, 0]), batch.marks.sum(dim=1))
    return _mean(1 - cosine[batch.events > 0])


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(values.numel(), 1)
