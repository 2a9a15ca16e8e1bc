"""TEE and DAM, alone or together, with the heads that read them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import Architecture, Sizes
from tee4ehr.model.deep_attention import LightAttention, PaperAttention
from tee4ehr.model.event_encoder import EventEncoder
from tee4ehr.model.outcome_head import OutcomeHead
from tee4ehr.model.process import Process

DAMS = {"light": LightAttention, "paper": PaperAttention}


@dataclass(frozen=True)
class Output:
    """A part that the network lacks has width 0."""

    logit: Tensor  # (B, R) of the outcome, before calibration
    pattern: Tensor  # (B, R, D) h: the ordering pattern
    physiology: Tensor  # (B, R, hidden) the head's last layer or, without supervision, y
    state: Tensor  # (B, L + R, D + state) [h, y] at each event, then at each read-out
    attention: list[Tensor]  # per layer, (B, heads, L, L): row j over the keys that it sees


class Network(nn.Module):
    def __init__(self, config: Architecture, sizes: Sizes) -> None:
        super().__init__()
        self.config = config
        width = config.event_width * config.tee + config.state_width * bool(config.dam)
        self.encoder = EventEncoder(config, sizes.marks) if config.tee else None
        self.deep_attention = DAMS[config.dam](config, sizes.variables) if config.dam else None
        self.process = Process(config.loss, width, sizes) if config.loss else None
        self.density = nn.Linear(config.event_width, sizes.marks) if config.tee else None
        self.head = OutcomeHead(config, width, sizes)

    def forward(self, batch: Batch) -> Output:
        h, attention = self.read_events(batch)
        return self.read_out(batch, h, self.read_values(batch), attention)

    def read_events(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """The TEE's h at each event and read-out, and its attention."""
        return self.encoder(batch) if self.encoder else (_nothing(batch), [])

    def read_values(self, batch: Batch) -> Tensor:
        """The DAM's y at each event and read-out."""
        moments = torch.cat([batch.event_moment, batch.readout_moment], dim=1)  # (B, L + R)
        return self.deep_attention(batch, moments) if self.deep_attention else _nothing(batch)

    def read_out(self, batch: Batch, h: Tensor, y: Tensor, attention: list[Tensor]) -> Output:
        length, state = batch.event_hour.shape[1], torch.cat([h, y], dim=-1)
        supervised, read_out = self.config.supervised, state[:, length:]
        logit, hidden = self.head(read_out if supervised else read_out.detach(), batch)
        return Output(logit, h[:, length:], hidden if supervised else y[:, length:], state, attention)


def _nothing(batch: Batch) -> Tensor:
    stays, length = batch.event_hour.shape
    return batch.value.new_zeros(stays, length + batch.readout_hour.shape[1], 0)
