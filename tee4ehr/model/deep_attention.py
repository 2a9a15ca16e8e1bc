"""The deep attention module (DAM, eq. 7 to 9): what the observations showed."""

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import Architecture
from tee4ehr.model.time_encoding import encode_time

TIME_WIDTH = 16
SCORE_LIMIT = 4.0


class DeepAttention(nn.Module):
    """Attention pooling of every prefix of a stay, in time linear in its observations.

    An observation is scored against its own prefix, so later ones never change its score. The softmax
    over any prefix is then a ratio of two running sums. Scores are bounded, which keeps them stable.
    """

    def __init__(self, config: Architecture, variables: int) -> None:
        super().__init__()
        width = config.token_width
        self.heads, self.time_scale = config.pool_heads, config.time_scale
        self.bias, self.slope, self.bend = (
            nn.Parameter(0.3 * torch.randn(variables, width)) for _ in range(3)
        )
        self.time = nn.Linear(TIME_WIDTH, width, bias=False)
        self.own_score = nn.Linear(width, self.heads)
        self.prefix_score = nn.Sequential(
            nn.Linear(width, config.prefix_width), nn.ReLU(), nn.Linear(config.prefix_width, self.heads)
        )
        self.channels = nn.Linear(width, width)
        self.output = nn.Sequential(
            nn.Linear(width, config.state_width), nn.GELU(), nn.Linear(config.state_width, config.state_width)
        )

    def forward(self, batch: Batch, moments: Tensor) -> Tensor:
        """y at each of the (B, N) `moments`: (B, N, state)."""
        token = self.tokens(batch)  # (P, D)
        count = _running_sum(token.new_ones(len(token), 1), batch).clamp(min=1)  # (B, T, 1)
        prefix_mean = _running_sum(token, batch) / count  # (B, T, D)
        score = self.own_score(token) + _per_observation(self.prefix_score(prefix_mean), batch)
        weight = (SCORE_LIMIT * torch.tanh(score / SCORE_LIMIT)).exp()  # (P, heads)

        weighted = self.channels(token).unflatten(-1, (self.heads, -1)) * weight[..., None]
        numerator = _at(_running_sum(weighted.flatten(1), batch), moments)  # (B, N, D)
        denominator = _at(_running_sum(weight, batch), moments).clamp(min=1e-6)  # (B, N, heads)
        pooled = numerator.unflatten(-1, (self.heads, -1)) / denominator[..., None]
        return self.output(pooled.flatten(2))

    def tokens(self, batch: Batch) -> Tensor:
        value = batch.value[:, None]
        token = _per_observation(
            self.time(encode_time(batch.moment_hour, TIME_WIDTH, self.time_scale)), batch
        )
        token += self.bias.index_select(0, batch.variable)
        token.addcmul_(self.slope.index_select(0, batch.variable), value)
        token.addcmul_(self.bend.index_select(0, batch.variable), value.abs())
        return token.relu_()


def _running_sum(values: Tensor, batch: Batch) -> Tensor:
    """(P, C) → (B, T, C): the sum over each stay's observations up to each moment."""
    per_moment = values.new_zeros(batch.moment_hour.numel(), values.shape[1]).index_add_(
        0, batch.slot, values
    )
    return per_moment.unflatten(0, batch.moment_hour.shape).cumsum(dim=1)


def _per_observation(per_moment: Tensor, batch: Batch) -> Tensor:
    return per_moment.flatten(0, 1).index_select(0, batch.slot)


def _at(per_moment: Tensor, moments: Tensor) -> Tensor:
    return per_moment.gather(1, moments[..., None].expand(-1, -1, per_moment.shape[-1]))
