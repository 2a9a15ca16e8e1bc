"""From a batch to a risk: the networks, the trees and the calibration together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network, Output
from tee4ehr.training.models.calibration import Calibration
from tee4ehr.training.models.trees import Trees, features


@dataclass(frozen=True)
class Risk:
    """Results are (B, R). `output` is the first network's."""

    networks: Sequence[Network]
    trees: Trees | None
    tree_weight: float
    window: float | None
    calibration: Calibration | None = None
    """None for a model that never saw an outcome."""
    ended: int | None = None
    """The static input that marks a record's end, if the trees count only there."""

    def __call__(self, batch: Batch, output: Output) -> np.ndarray:
        if self.calibration is None:
            return np.full(batch.readout_hour.shape, np.nan)
        return self.calibration(self.log_odds(batch, output), batch.readout_hour.numpy())

    @torch.no_grad()
    def log_odds(self, batch: Batch, output: Output) -> np.ndarray:
        logits = [output.logit, *(network(batch).logit for network in self.networks[1:])]
        mean = torch.stack(logits).mean(dim=0).numpy()
        if self.trees is None or not self.tree_weight:
            return mean
        # The trees know only the end of the window, so their share grows toward it.
        share = self.tree_weight * (batch.readout_hour.numpy() / self.window if self.window else 1)
        if self.ended is not None:
            share = share * batch.static[..., self.ended].numpy()
        return (1 - share) * mean + share * self.baseline(batch)

    def baseline(self, batch: Batch) -> np.ndarray:
        """The trees' log-odds, or NaN without trees."""
        if self.trees is None:
            return np.full(batch.readout_hour.shape, np.nan)
        return self.trees(np.concatenate(features(batch))).reshape(batch.readout_hour.shape)
