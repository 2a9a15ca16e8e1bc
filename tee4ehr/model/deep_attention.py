"""The deep attention module (DAM, eq. 7 to 9): what the observations showed.

It pools every prefix of a stay in time linear in its observations. An observation is scored against its own
prefix, so later ones never change its score, and the softmax over any prefix is a ratio of two running sums.
"""

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import Architecture
from tee4ehr.model.time_encoding import encode_time

TIME_WIDTH = 16
KEY_WIDTH = 64


class LightAttention(nn.Module):
    """A token is one layer with weights of its own for each variable, and each head pools a part of it."""

    def __init__(self, config: Architecture, variables: int) -> None:
        super().__init__()
        width = config.token_width
        self.heads, self.time_scale = config.pool_heads, config.time_scale
        self.bias, self.slope, self.bend = (
            nn.Parameter(0.3 * torch.randn(variables, width)) for _ in range(3)
        )
        self.time = nn.Linear(TIME_WIDTH, width, bias=False)
        self.own_score = nn.Linear(width, self.heads)
        self.prefix_score = _mlp(width, config.prefix_width, self.heads)
        self.output = _mlp(width, config.state_width, config.state_width)

    def forward(self, batch: Batch, moments: Tensor) -> Tensor:
        """y at each of the (B, N) `moments`: (B, N, state)."""
        token = self.tokens(batch)  # (P, D)
        score = self.own_score(token) + _per_observation(self.prefix_score(_prefix_mean(token, batch)), batch)
        return self.output(_pool(token.unflatten(-1, (self.heads, -1)), _bounded(score, 4), batch, moments))

    def tokens(self, batch: Batch) -> Tensor:
        value, time = batch.value[:, None], encode_time(batch.moment_hour, TIME_WIDTH, self.time_scale)
        token = _per_observation(self.time(time), batch)
        token += self.bias.index_select(0, batch.variable)
        token.addcmul_(self.slope.index_select(0, batch.variable), value)
        token.addcmul_(self.bend.index_select(0, batch.variable), value.abs())
        return token.relu_()


class PaperAttention(nn.Module):
    """The paper's set functions h′, g′, h and g, on u = (time, variable, value)."""

    def __init__(self, config: Architecture, variables: int) -> None:
        super().__init__()
        self.variables, self.time_scale = variables, config.time_scale
        width, prefix, heads = config.token_width, config.prefix_width, config.pool_heads
        element = TIME_WIDTH + variables + 1
        self.h_prime, self.g_prime = _mlp(element, prefix, prefix), _mlp(prefix, width, width)
        self.h, self.g = _mlp(element, width, width), _mlp(heads * width, width, config.state_width)
        self.key = nn.Parameter(torch.randn(heads, width + element, KEY_WIDTH) / (width + element) ** 0.5)
        self.query = nn.Parameter(torch.zeros(heads, KEY_WIDTH))

    def forward(self, batch: Batch, moments: Tensor) -> Tensor:
        time = _per_observation(encode_time(batch.moment_hour, TIME_WIDTH, self.time_scale), batch)
        variable = nn.functional.one_hot(batch.variable, self.variables)
        u = torch.cat([time, variable, batch.value[:, None]], dim=1)  # (P, element)
        f_prime = self.g_prime(_prefix_mean(self.h_prime(u), batch))  # (B, T, width), eq. 7

        # Eq. 8 and 9. The query is multiplied into the key matrix first, which spares the keys themselves.
        direction = torch.einsum("hik,hk->ih", self.key, self.query) / KEY_WIDTH**0.5
        of_prefix, of_element = direction.split([f_prime.shape[-1], u.shape[-1]])
        score = _per_observation(f_prime @ of_prefix, batch) + u @ of_element  # (P, heads)
        return self.g(_pool(self.h(u)[:, None], _bounded(score, 15), batch, moments))


def _pool(values: Tensor, score: Tensor, batch: Batch, moments: Tensor) -> Tensor:
    """The softmax-weighted mean of (P, heads or 1, C) values up to each moment: (B, N, heads × C)."""
    weight = score.exp()  # (P, heads)
    numerator = _at(_running_sum((values * weight[..., None]).flatten(1), batch), moments)
    denominator = _at(_running_sum(weight, batch), moments)  # (B, N, heads); 0 before the first observation
    denominator = torch.where(denominator > 0, denominator, 1)
    return (numerator.unflatten(-1, (weight.shape[1], -1)) / denominator[..., None]).flatten(2)


def _bounded(score: Tensor, limit: float) -> Tensor:
    """Keeps the running sums of exponentials stable."""
    return limit * torch.tanh(score / limit)


def _prefix_mean(values: Tensor, batch: Batch) -> Tensor:
    return _running_sum(values, batch) / _running_sum(values.new_ones(len(values), 1), batch).clamp(min=1)


def _running_sum(values: Tensor, batch: Batch) -> Tensor:
    """(P, C) → (B, T, C): the sum over each stay's observations up to each moment."""
    per_moment = values.new_zeros(batch.moment_hour.numel(), values.shape[1])
    return per_moment.index_add_(0, batch.slot, values).unflatten(0, batch.moment_hour.shape).cumsum(dim=1)


def _per_observation(per_moment: Tensor, batch: Batch) -> Tensor:
    return per_moment.flatten(0, 1).index_select(0, batch.slot)


def _at(per_moment: Tensor, moments: Tensor) -> Tensor:
    stays, length, _ = per_moment.shape
    slots = moments + length * torch.arange(stays, device=moments.device)[:, None]
    return per_moment.flatten(0, 1).index_select(0, slots.flatten()).unflatten(0, moments.shape)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
