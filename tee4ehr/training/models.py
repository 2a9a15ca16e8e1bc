"""A stored model. Opening one doesn't import torch; using its network does."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from drift.errors import InputError
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.settings import Frozen
from tee4ehr.cohort.splits import TRAIN, UNUSED, VAL
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.options import Recipe
from tee4ehr.workspace import Workspace

if TYPE_CHECKING:
    from tee4ehr.model.network import Network

CARD, WEIGHTS, SPLIT = "model.json", "weights.safetensors", "split.parquet"


class Epoch(Frozen):
    epoch: int
    loss: float
    val_loss: float
    auroc: float | None
    auprc: float | None


class Block(Frozen):
    """One half of the embedding: centred, then divided by the root of its total training variance."""

    centre: tuple[float, ...]
    spread: float

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Block":
        spread = float(np.sqrt(vectors.var(axis=0, dtype=float).sum()))
        return cls(centre=vectors.mean(axis=0, dtype=float).tolist(), spread=spread if spread > 1e-6 else 1.0)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return ((vectors - np.array(self.centre)) / self.spread).astype(np.float32)


class Card(Frozen):
    """`model.json`: what a model was trained on, how, and all that it needs besides its weights."""

    format_version: Literal[1] = 1
    cohort: str
    cohort_fingerprint: str
    credit: str
    simulated: bool
    window: float | None
    outcome_label: str
    supervised: bool
    preset: str
    seed: int
    where: tuple[str, ...]
    recipe: Recipe
    stays: dict[str, int]
    left_out: dict[str, int]
    history: tuple[Epoch, ...]
    chosen_epoch: int
    threshold: float
    pattern: Block
    physiology: Block
    inputs: Inputs


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = Card.model_validate_json((folder / CARD).read_bytes())
        content = b"".join((folder / name).read_bytes() for name in (CARD, WEIGHTS, SPLIT))
        self.fingerprint = hashlib.sha256(content).hexdigest()

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def network(self) -> "Network":
        from safetensors import SafetensorError
        from safetensors.torch import load

        from tee4ehr.model.network import Network

        network = Network(self.card.recipe.architecture, self.card.inputs.sizes)
        try:
            network.load_state_dict(load((self.folder / WEIGHTS).read_bytes()))
        except (SafetensorError, RuntimeError) as error:
            raise InputError(f"The weights of the model '{self.name}' are damaged.") from error
        return network.eval()

    def roles(self, cohort: Cohort) -> np.ndarray:
        """Each stay's part in the model's split. A stay is known by its id and observations, in any cohort."""
        roles = np.append(self._split["role"].to_numpy(dtype=object), UNUSED)
        return roles[pd.Index(self._split["digest"]).get_indexer(cohort.digests)]

    def seen(self, cohort: Cohort) -> np.ndarray:
        """Marks every stay of the people that the model was trained or chosen on."""
        return np.isin(cohort.persons, cohort.persons[np.isin(self.roles(cohort), [TRAIN, VAL])])

    def horizon(self, cohort: Cohort, until: float | None = None) -> float | None:
        """The last hour read: the first of `until`, the cohort's window and the model's."""
        hours = (until, cohort.settings.window, self.card.window)
        return min((float(hour) for hour in hours if hour is not None), default=None)

    @cached_property
    def _split(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / SPLIT)


def load_model(workspace: Workspace, name: str) -> Model:
    return workspace.load("model", name, Model)


def write_model(folder: Path, card: Card, network: "Network", cohort: Cohort, roles: np.ndarray) -> None:
    from safetensors.torch import save

    (folder / CARD).write_bytes(card.model_dump_json().encode())
    (folder / WEIGHTS).write_bytes(save(network.state_dict()))
    split = pd.DataFrame(
        {"patient_id": cohort.patients["patient_id"], "digest": cohort.digests, "role": roles}
    )
    split[roles != UNUSED].to_parquet(folder / SPLIT, compression="zstd", index=False)
