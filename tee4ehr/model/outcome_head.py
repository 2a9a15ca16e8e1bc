"""From the state at a read-out, each variable's summaries and the static facts, to the outcome."""

import torch
from torch import Tensor, nn

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import SUMMARIES, Architecture, Sizes


class SummaryEncoder(nn.Module):
    """A small layer for each variable's summaries alone, then one across the variables."""

    def __init__(self, config: Architecture, variables: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.4 * torch.randn(variables, len(SUMMARIES), config.summary_width))
        self.bias = nn.Parameter(0.3 * torch.randn(variables, 1, config.summary_width))
        self.across = nn.Sequential(
            nn.Dropout(config.summary_dropout),
            nn.Linear(variables * config.summary_width, config.hidden_width),
            nn.GELU(),
        )

    def forward(self, summary: Tensor) -> Tensor:
        """(B, R, K, V) → (B, R, hidden)."""
        each = torch.baddbmm(self.bias, summary.nan_to_num().flatten(0, 1).permute(2, 0, 1), self.weight)
        return self.across(nn.functional.gelu(each).transpose(0, 1).flatten(1)).unflatten(
            0, summary.shape[:2]
        )


class OutcomeHead(nn.Module):
    def __init__(self, config: Architecture, state_width: int, sizes: Sizes) -> None:
        super().__init__()
        hidden, embeds = config.hidden_width, config.static_width and sizes.statics
        self.summary = SummaryEncoder(config, sizes.variables) if config.summary_width else None
        self.static = (
            nn.Sequential(nn.Linear(sizes.statics, config.static_width), nn.GELU())
            if embeds
            else nn.Identity()
        )
        width = state_width + hidden * bool(self.summary) + (config.static_width if embeds else sizes.statics)
        self.dropout = nn.Dropout(config.head_dropout)
        self.hidden = nn.Sequential(nn.Linear(width, hidden), nn.GELU())
        self.outcome = nn.Linear(hidden, 1)

    def forward(self, state: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logit, (B, R), and the layer before it, (B, R, hidden)."""
        if self.summary:
            state = torch.cat([state, self.summary(batch.summary)], dim=-1)
        hidden = self.hidden(torch.cat([self.dropout(state), self.static(batch.static)], dim=-1))
        return self.outcome(self.dropout(hidden)).squeeze(-1), hidden
