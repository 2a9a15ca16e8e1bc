"""The transformer event encoder (TEE): which labs were ordered, and when."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import Architecture
from tee4ehr.model.time_encoding import encode_time


@dataclass(frozen=True)
class Encoded:
    events: Tensor  # (B, L, D) h_j
    readouts: Tensor  # (B, R, D) h at each read-out
    attention: list[Tensor]  # per layer, (B, heads, L, L): row j over the keys that it sees


class Layer(nn.Module):
    def __init__(self, config: Architecture) -> None:
        super().__init__()
        width, inner = config.event_width, config.heads * config.key_width
        self.heads, self.key_width = config.heads, config.key_width
        self.query_key_value = nn.Linear(width, 3 * inner)
        self.merge = nn.Linear(inner, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, config.feed_forward), nn.GELU(), nn.Linear(config.feed_forward, width)
        )
        self.norm_attention, self.norm_feed_forward = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        attended, weights = self.attend(self.norm_attention(x), mask)
        x = x + self.dropout(attended)
        return x + self.dropout(self.feed_forward(self.norm_feed_forward(x))), weights

    def attend(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        projected = self.query_key_value(x).unflatten(-1, (3, self.heads, self.key_width))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # each (B, heads, N, key)
        scores = (query * self.key_width**-0.5) @ key.transpose(-1, -2) + mask  # (B, heads, N, N)
        weights = scores.softmax(dim=-1)
        return self.merge((weights @ value).transpose(1, 2).flatten(2)), weights


class EventEncoder(nn.Module):
    def __init__(self, config: Architecture, marks: int) -> None:
        super().__init__()
        self.config = config
        self.mark_embedding = nn.Parameter(0.3 * torch.randn(marks, config.mark_width))
        self.readout_mark = nn.Parameter(0.3 * torch.randn(config.mark_width))
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.event_width)

    def forward(self, batch: Batch) -> Encoded:
        """Read-outs are extra tokens after the events, so N = L + R."""
        length = batch.marks.shape[1]
        readout_marks = self.readout_mark.expand(*batch.readout_hour.shape, -1)
        marks = torch.cat([batch.marks @ self.mark_embedding, readout_marks], dim=1)  # (B, N, mark)
        hours = torch.cat([batch.event_hour, batch.readout_hour], dim=1)  # (B, N)
        x = torch.cat([marks, encode_time(hours, self.config.time_width, self.config.time_scale)], dim=-1)

        mask = torch.where(visible(batch), 0.0, -torch.inf)[:, None]  # (B, 1, N, N)
        attention = []
        for layer in self.layers:
            x, weights = layer(x, mask)
            attention.append(weights[..., :length, :length])
        x = self.norm(x)
        return Encoded(x[:, :length], x[:, length:], attention)


def visible(batch: Batch) -> Tensor:
    """(B, N, N): an event sees the events up to itself; a read-out, itself and the events up to its hour."""
    stays, length = batch.event_hour.shape
    position = torch.arange(length + batch.readout_hour.shape[1], device=batch.events.device)
    events_seen = torch.cat([(position[:length] + 1).expand(stays, -1), batch.readout_events], dim=1)
    return (position < events_seen[..., None]) | (position == position[:, None])
