"""Fine-tuning and retraining on some of the local stays."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from drift.progress import Progress, part
from tee4ehr.cohort import Cohort
from tee4ehr.training.adapting.stays import LocalStays
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.fit import fit, repeatable
from tee4ehr.training.models import Epoch, Model
from tee4ehr.training.models.risk import Risk
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace

FINE_TUNING = {
    "epochs": 3,
    "learning_rate": 5e-4,
    "batch_size": 32,
    "weight_decay": 0,
    "head_decay": 0,
    "degraded": 0,
}
RETRAINING: dict[str, object] = {}
"""Changes to the default preset."""


@dataclass(frozen=True)
class Methods:
    parent: Model
    local: LocalStays
    given: Cohort
    """The cohort with its own window."""
    seed: int
    scratch: Path

    def loader(self, rows: np.ndarray) -> Loader:
        """The stays as the parent reads them."""
        return Loader(self.parent.card.inputs, self.local.cohort, rows, self.parent.alignment(self.given))

    def fine_tuned(self, stays: Loader, watched: Loader, progress: Progress) -> tuple[Risk, list[Epoch]]:
        """Every weight of every network moves, and the trees stay. The `watched` stays give the history alone."""
        recipe, networks = (
            self.parent.card.recipe.changed(FINE_TUNING),
            copy.deepcopy(self.parent.risk.networks),
        )
        histories = []
        for index, network in enumerate(networks):
            own = part(progress, index / len(networks), (index + 1) / len(networks))
            with repeatable(self.seed + index) as rng:
                histories.append(fit(network, recipe, stays, watched, None, rng, own, keep_last=True)[0])
            network.eval()
        return replace(self.parent.risk, networks=networks), histories[0]

    def retrained(self, rows: np.ndarray, progress: Progress, *, guided: bool) -> Model:
        """As `train` would, into scratch. The guide is for the attention, so a comparison of risks can spare it."""
        cohort, split = self.local.cohort, self.scratch / "split.parquet"
        roles = pd.DataFrame({"patient_id": cohort.patients["patient_id"], "role": self.local.roles})
        roles.iloc[rows].to_parquet(split, index=False)
        settings = RETRAINING | ({} if guided else {"guide_weight": 0})
        options = Options(splits=split, seed=self.seed, settings=settings)
        return train(
            Workspace(self.scratch, None), cohort, "retrained", options, force=True, progress=progress
        )
