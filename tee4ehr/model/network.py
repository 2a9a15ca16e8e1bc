"""TEE and DAM together, with the heads that read them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import SUMMARIES, Architecture, Sizes
from tee4ehr.model.deep_attention import DeepAttention
from tee4ehr.model.event_encoder import EventEncoder


@dataclass(frozen=True)
class Output:
    logit: Tensor  # (B, R) of the outcome
    pattern: Tensor  # (B, R, D) h: the ordering pattern
    physiology: Tensor  # (B, R, hidden)
    history: Tensor  # (B, L, D + state) [h_j, y_j]
    attention: list[Tensor]  # per layer, (B, heads, L, L)


class Network(nn.Module):
    def __init__(self, config: Architecture, sizes: Sizes) -> None:
        super().__init__()
        history, hidden = config.event_width + config.state_width, config.hidden_width
        self.encoder = EventEncoder(config, sizes.marks)
        self.deep_attention = DeepAttention(config, sizes.variables)
        self.dropout = nn.Dropout(config.head_dropout)
        self.summary = nn.Sequential(nn.Linear(len(SUMMARIES) * sizes.variables, hidden), nn.GELU())
        self.hidden = nn.Sequential(nn.Linear(history + hidden + sizes.statics, hidden), nn.GELU())
        self.outcome = nn.Linear(hidden, 1)
        self.next_marks = nn.Linear(history, sizes.marks)
        self.density = nn.Linear(config.event_width, sizes.marks)

    def forward(self, batch: Batch) -> Output:
        length, readouts = batch.event_hour.shape[1], batch.readout_hour.shape[1]
        h = self.encoder(batch)
        y = self.deep_attention(batch, torch.cat([batch.event_moment, batch.readout_moment], dim=1))
        summary = self.summary(self.dropout(batch.summary.flatten(2).nan_to_num()))  # (B, R, hidden)

        learned = self.dropout(torch.cat([h.readouts, y[:, length:], summary], dim=-1))
        static = batch.static[:, None].expand(-1, readouts, -1)
        hidden = self.hidden(torch.cat([learned, static], dim=-1))  # (B, R, hidden)
        return Output(
            logit=self.outcome(self.dropout(hidden)).squeeze(-1),
            pattern=h.readouts,
            physiology=hidden,
            history=torch.cat([h.events, y[:, :length]], dim=-1),
            attention=h.attention,
        )
