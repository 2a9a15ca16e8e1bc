"""A stored model. Opening one doesn't import torch; using its network does."""

import copy
import hashlib
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidationInfo, field_validator

from drift.errors import InputError
from drift.options import Frozen
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import TRAIN
from tee4ehr.display import Display, Displayed
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.inputs.alignment import Alignment
from tee4ehr.training.inputs.matching import LEAST_SHARE, Match, align
from tee4ehr.training.minimum_events import too_few
from tee4ehr.training.models.adaptation import Adaptation
from tee4ehr.training.models.calibration import Calibration
from tee4ehr.training.models.rosters import KEY, add_roster, changing_model, read_roster, roster_path
from tee4ehr.training.recipes import Recipe
from tee4ehr.training.recognition import Recognition, recognise
from tee4ehr.training.recognition.roster import lists_just, roster_of
from tee4ehr.workspace import Workspace

if TYPE_CHECKING:
    from tee4ehr.model.network import Network
    from tee4ehr.training.models.risk import Risk

CARD, WEIGHTS, SPLIT = "model.json", "weights.safetensors", "split.parquet"
"""`SPLIT` holds the roster of a model whose card names none."""
TREES = "trees."
LEAST_AGREEMENT = 0.8
REMEMBERED = 8
"""Cohorts whose recognition and alignment a model keeps in memory."""


class Epoch(Frozen):
    epoch: int
    loss: float
    val_loss: float
    auroc: float | None
    auprc: float | None


class Scaler(Frozen):
    """One half of the embedding: centred, then divided by the root of its total training variance."""

    centre: tuple[float, ...]
    spread: float

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Scaler":
        spread = float(np.sqrt(vectors.var(axis=0, dtype=float).sum()))
        return cls(centre=vectors.mean(axis=0, dtype=float).tolist(), spread=spread if spread > 1e-6 else 1.0)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return ((vectors - np.array(self.centre)) / self.spread).astype(np.float32)


class ModelMetadata(Frozen):
    """`model.json`: what a model was trained on, how, and all that it needs besides its weights."""

    format_version: Literal[1, 2]
    cohort: str
    cohort_fingerprint: str
    credit: str
    simulated: bool
    window: float | None
    outcome_label: str
    preset: str
    variant: str | None
    pretrained: str | None
    seed: int
    where: tuple[str, ...]
    test: tuple[str, ...] = ()
    recipe: Recipe
    stays: dict[str, int]
    short_stays: int = 0
    """How many of those ended, or reached the outcome, inside the window."""
    left_out: dict[str, int]
    history: tuple[Epoch, ...]
    chosen_epoch: int
    guide_agreement: float | None = None
    """The correlation between its I and the guide's, on training stays."""
    chosen_tree_weight: float | None = Field(default=None, ge=0, le=1)
    """The trees' share in the risk, where the validation stays chose it."""
    calibration: Calibration | None
    threshold: float
    pattern: Scaler
    physiology: Scaler
    inputs: Inputs
    cautions: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """Those of its training cohort, and of the model whose TEE it took over."""
    roster: str | None = Field(default=None, pattern=f"^{KEY}$", exclude_if=not_)
    """The random key under which the workspace that trained it keeps the list of its stays."""
    adaptation: Adaptation | None = Field(default=None, exclude_if=not_)
    ancestors: tuple["ModelMetadata", ...] = Field(default=(), exclude_if=not_)
    """The models that it was adapted from, its parent first. Each names a copy of its roster."""

    @field_validator("inputs")
    @classmethod
    def _correct_format_1(cls, inputs: Inputs, read: ValidationInfo) -> Inputs:
        """As its cohort is corrected: format 1 gives PhysioNet 2012's magnesium, in mg/dL, the unit mEq/L."""
        if read.data.get("format_version") != 1 or "Cardiology Challenge 2012" not in read.data.get(
            "credit", ""
        ):
            return inputs
        units = (
            "mg/dL" if name == "Mg" else unit
            for name, unit in zip(inputs.variables, inputs.units, strict=True)
        )
        return inputs.model_copy(update={"units": tuple(units)})

    @property
    def supervised(self) -> bool:
        """Whether the outcome shaped the embedding."""
        return self.recipe.architecture.supervised

    @property
    def guided(self) -> bool:
        """Whether its attention was trained toward the guide."""
        return self.recipe.guided

    @property
    def attention_repeats(self) -> bool:
        """Whether it follows the guide closely enough for another seed to give the same I."""
        return (self.guide_agreement or 0) >= LEAST_AGREEMENT

    @property
    def has_risk(self) -> bool:
        return self.calibration is not None

    @property
    def tree_weight(self) -> float:
        """The trees' share in the risk at the window's end."""
        return self.chosen_tree_weight or self.recipe.tree_weight or 0.0

    @property
    def risk_source(self) -> str:
        """What gives the risk, in words that can follow "The risk comes from". Empty without a risk."""
        if not self.has_risk:
            return ""
        networks = "the network" if self.recipe.networks == 1 else f"{self.recipe.networks} networks"
        source = {0.0: networks, 1.0: "the boosted trees"}.get(
            self.tree_weight, f"a blend of {networks} and the boosted trees"
        )
        return source if self.chosen_tree_weight is None else f"{source}, as chosen on validation stays"

    @property
    def unjudged(self) -> bool:
        """Whether it gives a risk that its validation stays had too few outcomes to check."""
        return self.has_risk and self.history[self.chosen_epoch - 1].auroc is None

    @property
    def caveats(self) -> list[str]:
        rare = (
            f"It reads the {len(self.inputs.variables):,} variables that most training stays have, "
            f"and leaves out {self.inputs.rare:,} rarer ones."
        )
        sentences = {
            rare: self.inputs.rare,
            "The training stays hold no events, so it reads the values alone.": not self.inputs.marks,
            too_few("the validation stays"): self.unjudged,
        }
        lineage = [self.adaptation.sentence] if self.adaptation else []
        return lineage + [sentence for sentence, applies in sentences.items() if applies]


class Model(Displayed):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        text = (folder / CARD).read_bytes()
        self.card = ModelMetadata.model_validate_json(text)
        # The random keys are left out, so that the same seed gives the same fingerprint.
        for card in (self.card, *self.card.ancestors):
            text = text.replace((card.roster or "").encode(), b"")
        content = hashlib.sha256(text)
        self.ancestors: list[Model] = []
        """They serve only to know the stays of the models that this one was adapted from."""
        self.ancestors = [self._as(card) for card in self.card.ancestors]
        rosters = (each.roster_file for each in (self, *self.ancestors))
        for file in filter(None, (folder / WEIGHTS, *rosters)):
            content.update(file.read_bytes())
        self.fingerprint = content.hexdigest()
        self._recognised: dict[str, Recognition] = {}
        self._aligned: dict[str, Alignment] = {}
        self._own = {self.card.cohort_fingerprint: True}

    def _as(self, card: ModelMetadata) -> "Model":
        other = copy.copy(self)
        other.card, other._own = card, {card.cohort_fingerprint: True}
        other._recognised, other._aligned = {}, {}
        return other

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def roster_file(self) -> Path | None:
        """The list by which it knows its stays. A model that was copied to another workspace has none."""
        file = roster_path(self.folder, self.card.roster) if self.card.roster else self.folder / SPLIT
        return file if file.exists() else None

    @property
    def network(self) -> "Network":
        """The one that gives the embedding and the attention."""
        return self.risk.networks[0]

    @cached_property
    def risk(self) -> "Risk":
        from safetensors import SafetensorError
        from safetensors.torch import load
        from torch import nn

        from tee4ehr.model.network import Network
        from tee4ehr.training.models.risk import Risk
        from tee4ehr.training.models.trees import Trees

        card, recipe = self.card, self.card.recipe
        networks = [Network(recipe.architecture, card.inputs.sizes).eval() for _ in range(recipe.networks)]
        try:
            tensors = load((self.folder / WEIGHTS).read_bytes())
            nodes = {
                key[len(TREES) :]: tensors.pop(key).numpy() for key in list(tensors) if key.startswith(TREES)
            }
            nn.ModuleList(networks).load_state_dict(tensors)
        except (SafetensorError, RuntimeError) as error:
            raise InputError(f"The weights of the model '{self.name}' are damaged.") from error
        ended = None if card.chosen_tree_weight is None else card.inputs.ended
        trees = Trees(**nodes) if nodes else None
        return Risk(networks, trees, card.tree_weight, card.window, card.calibration, ended)

    def is_own(self, cohort: Cohort) -> bool:
        """Whether this is the cohort that it was trained on, less any people who were forgotten since."""
        card = self.card
        if cohort.fingerprint not in self._own:
            shrunk = len(cohort) < sum(card.stays.values()) + sum(card.left_out.values())
            task = cohort.name, cohort.settings.window, cohort.settings.outcome_label
            window = card.adaptation.window if card.adaptation else card.window
            if not (shrunk and task == (card.cohort, window, card.outcome_label) and self.roster_file):
                return False
            self._own[cohort.fingerprint] = lists_just(read_roster(self.roster_file, self.name), cohort)
        return self._own[cohort.fingerprint]

    def is_native(self, cohort: Cohort) -> bool:
        """Whether its inputs were fitted on this cohort too. An adapted model keeps its parent's, unless retrained."""
        adaptation = self.card.adaptation
        return (adaptation is None or adaptation.method == "retrained") and self.is_own(cohort)

    def why_not_adaptable(self, cohort: Cohort) -> str:
        """Empty, where nothing but too few outcomes could stand in the way."""
        reasons = {
            f"The model '{self.name}' gives no risk, so there is none to adapt. Train a model on "
            f"'{cohort.name}' instead.": not self.card.has_risk,
            f"The model '{self.name}' learnt from simulated patients, so it can't be adapted to real ones. "
            f"Train a model on '{cohort.name}' instead.": self.card.simulated
            and not cohort.settings.simulated,
            f"The model '{self.name}' is from release 0.1.0 and holds its patients' exact values, which an "
            "adapted model would keep. Train it again first.": self.card.format_version == 1,
            f"The cohort '{cohort.name}' has no outcomes to adapt a model to. Import it with an outcome, or "
            "define one.": cohort.manifest.outcome_rate is None,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    def alignment(self, cohort: Cohort) -> Alignment:
        """How the cohort's variables and columns become the model's. A sample of another cohort is read, once."""
        found = self._aligned.get(cohort.fingerprint)
        if found is None:
            own = self.is_native(cohort)
            inputs = self.card.inputs
            found = Alignment.by_name(inputs, cohort) if own else align(inputs, cohort, self.horizon(cohort))
            self._aligned = dict([*self._aligned.items(), (cohort.fingerprint, found)][-REMEMBERED:])
        return found

    def alignment_key(self, cohort: Cohort) -> list[str]:
        """For the key of a result. Nothing, where all is read by name and as it is."""
        if self.is_native(cohort):
            return []
        content = self.alignment(cohort).content
        plain = content == Alignment.by_name(self.card.inputs, cohort).content
        return [] if plain else [hashlib.sha256(repr(content).encode()).hexdigest()]

    def match(self, cohort: Cohort) -> Match:
        """What the model can read of the cohort. Too little is refused."""
        match = Match.of(self.card.inputs, cohort, self.alignment(cohort))
        if match.share < LEAST_SHARE:
            raise InputError(
                f"The cohort '{cohort.name}' has only {match.share:.0%} of the variables that the model "
                f"'{self.name}' reads, by name or concept, and needs {LEAST_SHARE:.0%}. "
                + " ".join([*match.sentences[:2], *self.alignment(cohort).cautions])
                + " An import can be told the concept of a variable that it didn't recognise."
            )
        return match

    def recognise(self, cohort: Cohort) -> Recognition:
        """What each stay of the cohort is to the model. Only a sample of the observations is read, once."""
        found = self._recognised.get(cohort.fingerprint)
        if found is None:
            found = recognise(self.card, self._roster(cohort), cohort, own=self.is_own(cohort))
            for ancestor in self.ancestors:
                found = found.inheriting(ancestor.recognise(cohort))
            self._recognised = dict([*self._recognised.items(), (cohort.fingerprint, found)][-REMEMBERED:])
        return found

    def roles(self, cohort: Cohort) -> np.ndarray:
        """Each stay's part in the model's split, in any export of it."""
        return self.recognise(cohort).roles.copy()

    def seen(self, cohort: Cohort) -> np.ndarray:
        """Marks every stay of the people that the model was trained or chosen on."""
        return self.recognise(cohort).seen.copy()

    def trained_on(self, cohort: Cohort) -> bool:
        """Whether this is the model's cohort, or holds most of its training stays."""
        if self.is_own(cohort):
            return True
        return bool(2 * (self.recognise(cohort).roles == TRAIN).sum() > self.card.stays[TRAIN])

    def cautions(self, cohort: Cohort) -> list[str]:
        """What has to stand beside every score of the model on this cohort."""
        found, card, recorded = self.recognise(cohort), self.card, cohort.settings.outcome_label
        inherited = [line for line in card.cautions if line not in cohort.cautions]
        cautions = [
            *self.alignment(cohort).cautions,
            *found.cautions,
            *cohort.cautions,
            *(f"Where the model was trained: {line}" for line in inherited),
        ]
        if not card.has_risk or cohort.manifest.outcome_rate is None:
            return cautions
        if card.outcome_label != recorded:
            other = f"The model's risk is for the outcome '{card.outcome_label}', and this cohort's is '{recorded}'."
        elif found.other_outcome:
            other = "The model's own stays have other outcomes here than it learnt, so its risk is for another outcome."
        else:
            return cautions
        return [*cautions, other]

    def horizon(self, cohort: Cohort, until: float | None = None) -> float | None:
        """The last hour read: the first of `until`, the cohort's window and the model's."""
        hours = (until, cohort.settings.window, self.card.window)
        return min((float(hour) for hour in hours if hour is not None), default=None)

    def _display(self) -> Display:
        card = self.card
        stays = "{train:,} stays for training, {val:,} for validation and {test:,} for the test.".format(
            **card.stays
        )
        epochs = pd.DataFrame([epoch.model_dump() for epoch in card.history])
        tables = {f"Validation by epoch. Epoch {card.chosen_epoch} was kept.": epochs}
        return Display(
            f"Model '{self.name}', trained on '{card.cohort}'",
            [stays, *card.caveats, *card.cautions],
            tables,
            card.simulated,
        )

    def _roster(self, cohort: Cohort) -> pd.DataFrame | None:
        """That of format 1, or of a shipped model, has no traits or people. Its cohort supplies them, if unchanged."""
        if (file := self.roster_file) is None:
            return None
        if self.is_own(cohort):
            return read_roster(file, self.name, ["patient_id", "role"])
        roster = read_roster(file, self.name)
        if "outcome" not in roster:
            for root in (self.folder.parents[1], cohort.folder.parents[1]):
                with suppress(InputError):
                    origin = Workspace(root).cohort(self.card.cohort)
                    if self.is_own(origin):
                        return roster_of(origin, self.roles(origin), meeting=cohort)
        return roster


def load_model(workspace: Workspace, name: str) -> Model:
    return workspace.load("model", name, Model)


def replace_roster(workspace: Workspace, model: Model, roster: pd.DataFrame) -> None:
    with changing_model(workspace, model.name):
        if model.card.roster:
            add_roster(workspace, model.card.roster, roster)
            return
        with workspace.create("model", model.name, force=True) as folder:
            for name in (CARD, WEIGHTS):
                shutil.copyfile(model.folder / name, folder / name)
            roster.to_parquet(folder / SPLIT, compression="zstd", index=False)


def save_model(
    workspace: Workspace,
    name: str,
    card: ModelMetadata,
    risk: "Risk",
    roster: pd.DataFrame,
    *,
    force: bool,
    ancestors: Sequence[Model] = (),
) -> None:
    """It gets its own copies of the `ancestors`' rosters, so that it outlives them."""
    import torch
    from safetensors.torch import save

    tensors = torch.nn.ModuleList(risk.networks).state_dict()
    if risk.trees:
        tensors |= {TREES + part: torch.from_numpy(nodes) for part, nodes in vars(risk.trees).items()}
    rosters, cards = {(key := secrets.token_hex(8)): roster}, []
    for each in ancestors:
        copied = each.roster_file and secrets.token_hex(8)
        if each.roster_file and copied:
            rosters[copied] = read_roster(each.roster_file, each.name)
        cards.append(each.card.model_copy(update={"roster": copied, "ancestors": ()}))
    card = card.model_copy(update={"roster": key, "ancestors": tuple(cards)})
    with changing_model(workspace, name), workspace.create("model", name, force=force) as folder:
        (folder / CARD).write_bytes(card.model_dump_json().encode())
        (folder / WEIGHTS).write_bytes(save(tensors))
        for key, listed in rosters.items():
            add_roster(workspace, key, listed)
