"""One cohort and split made ready for training, and networks trained on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drift.errors import InputError, Option
from drift.progress import Progress, part
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import TEST, TRAIN, UNUSED, VAL
from tee4ehr.model.config import Encoder
from tee4ehr.model.network import Network
from tee4ehr.training.inputs import Inputs, places
from tee4ehr.training.inputs.alignment import Alignment
from tee4ehr.training.inputs.lengths import check_rows
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.fit import find_device, fit, repeatable
from tee4ehr.training.loop.guide import Guide
from tee4ehr.training.loop.roles import assign_roles
from tee4ehr.training.models import Epoch, Model, load_model
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import Recipe
from tee4ehr.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    network: Network
    recipe: Recipe
    history: list[Epoch]
    chosen_epoch: int


class Run:
    def __init__(self, workspace: Workspace, cohort: Cohort, options: Options) -> None:
        options.recipe()
        self.options, self.device = options, find_device(options.device)
        self.roles, self.left_out = assign_roles(cohort, options)
        train, val = (np.flatnonzero(self.roles == role) for role in (TRAIN, VAL))
        outcomes = cohort.outcomes[train[cohort.eligible[train]]]
        self.has_outcomes = {0, 1} <= set(outcomes)
        if not (self.has_outcomes or options.self_supervised or np.isnan(outcomes).all()):
            raise InputError(
                "Training needs stays with the outcome and stays without it, or else ",
                Option("self_supervised"),
                ".",
            )
        self.inputs = Inputs.fit(cohort, train)
        self.pretrained = load_model(workspace, options.pretrained) if options.pretrained else None
        if self.pretrained:
            self._check_pretrained(self.pretrained, cohort)
            self.inputs = self.inputs.model_copy(update={"marks": self._marks_of(self.pretrained)})
        self.recipe = options.recipe(self.inputs, outcomes=self.has_outcomes)
        self.inputs = self.inputs.model_copy(update={"reads_lacking": self.recipe.degraded > 0})
        check_rows(
            self.recipe.architecture,
            Alignment.by_name(self.inputs, cohort),
            cohort,
            np.flatnonzero(cohort.eligible | (self.roles != UNUSED)),
        )
        self.train, self.val = Loader(self.inputs, cohort, train), Loader(self.inputs, cohort, val)

    @cached_property
    def guide(self) -> Guide:
        return Guide.fit(self.train)

    def network(self, recipe: Recipe, seed: int, progress: Progress) -> Trained:
        """Trains one, after pretraining its TEE if the variant asks for that and none was given."""
        variant = self.options.chosen_variant
        if self.pretrained:
            inherited = recipe.changed({"guide_weight": self.pretrained.card.recipe.guide_weight})
            return self._transfer(self.pretrained.network, inherited, seed, progress)
        if variant and variant.transfer:
            source = self._fit(
                recipe.changed({"supervised": False, "degraded": 0}), seed, part(progress, 0, 0.55)
            )
            return self._transfer(source.network, recipe, seed, part(progress, 0.55, 1))
        return self._fit(recipe, seed, progress)

    def _transfer(self, source: Network, recipe: Recipe, seed: int, progress: Progress) -> Trained:
        if not recipe.architecture.supervised:
            raise InputError("A frozen TEE is for learning an outcome, and this training has none.")
        encoder = source.config.model_dump(include=set(Encoder.model_fields))
        return self._fit(recipe.changed(encoder | {"tee": True, "loss": None}), seed, progress, source)

    def _fit(self, recipe: Recipe, seed: int, progress: Progress, source: Network | None = None) -> Trained:
        guide = self.guide if recipe.guided and source is None else None
        with repeatable(seed) as rng:
            network = Network(recipe.architecture, self.inputs.sizes)
            if source and source.encoder and network.encoder:
                network.encoder.requires_grad_(False).load_state_dict(source.encoder.state_dict())
            history, chosen = fit(network.to(self.device), recipe, self.train, self.val, guide, rng, progress)
        return Trained(network.cpu().eval(), recipe, history, chosen)

    def _marks_of(self, pretrained: Model) -> tuple[str, ...]:
        """A model of 0.1.0 names rare variables too, so only those that are read here keep their names."""
        marks = pretrained.card.inputs.marks
        if pretrained.card.format_version > 1:
            return marks
        read = places(self.inputs.variables, marks) >= 0
        return tuple(name if read[at] else f"Unread variable {at + 1}" for at, name in enumerate(marks))

    def _check_pretrained(self, model: Model, cohort: Cohort) -> None:
        if not model.card.recipe.architecture.tee:
            raise InputError(f"The model '{model.name}' has no TEE to take over.")
        model.match(cohort)
        learned = (model.roles(cohort) == TRAIN) & (self.roles == VAL)
        if seen := int((learned | (model.seen(cohort) & (self.roles == TEST))).sum()):
            raise InputError(
                f"The model '{model.name}' has seen {seen:,} of this split's validation and test stays, "
                "which would flatter the scores. Pretrain on the same split."
            )
