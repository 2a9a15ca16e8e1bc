"""What a user chooses about training."""

from pathlib import Path
from typing import Any

from pydantic import Field

from drift.errors import InputError, Option
from drift.options import Frozen
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.recipes import AS_IN_THE_PAPER, LOSSES, PRESETS, VARIANTS, Recipe, Variant, known_name


class Options(Frozen):
    preset: str = "default"
    variant: str | None = None
    loss: str | None = None
    self_supervised: bool = False
    pretrained: str | None = None
    """A model whose TEE is taken over, frozen."""
    epochs: int | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    """Fields of the `Recipe` or its architecture, which override all else."""
    seed: int = 0
    splits: Path | None = None
    split: str | None = None
    where: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    """Conditions that mark the stays to hold out, such as later dates or a site."""
    device: str = "cpu"

    @property
    def chosen_variant(self) -> Variant | None:
        return VARIANTS[known_name("variant", self.variant, VARIANTS)] if self.variant else None

    def recipe(self, inputs: Inputs | None = None, *, outcomes: bool = True) -> Recipe:
        """The preset, changed by the variant, by what the data lacks, and then by the user's settings."""
        if not 0 <= self.seed < 2**32:
            raise InputError("The seed must be a whole number from 0 to 4294967295.")
        if self.split and not self.splits:
            raise InputError(
                Option("split"), " names a column of a file, so it needs ", Option("splits", "FILE"), "."
            )
        preset = PRESETS[known_name("preset", self.preset, PRESETS)]
        changes: dict[str, Any] = {"loss": preset.architecture.loss}
        if variant := self.chosen_variant:
            dam = (preset.architecture.dam or "light") if variant.dam else None
            changes |= AS_IN_THE_PAPER | {"tee": variant.tee, "dam": dam, "loss": variant.loss}
            changes["tree_weight"] = preset.tree_weight or 0
        if self.self_supervised or not outcomes:
            loss = changes["loss"] or preset.architecture.loss
            changes |= {
                "supervised": False,
                "loss": loss,
                "summary_width": 0,
                "networks": 1,
                "tree_weight": 0,
                "degraded": 0,
            }
        if inputs and inputs.multi_label and changes["loss"] == "pp-mc":
            changes["loss"] = "pp-ml"
        if inputs and not variant and not inputs.has_values:
            changes["dam"] = None
        if inputs and not variant and not inputs.marks and changes.get("supervised", True):
            changes |= {"tee": False, "loss": None, "dam": preset.architecture.dam or "light"}
        if self.loss:
            changes["loss"] = known_name("loss", self.loss, LOSSES)
        if self.epochs is not None:
            changes["epochs"] = self.epochs
        recipe = preset.changed(changes | self.settings)
        if recipe.degraded and not recipe.architecture.supervised:
            raise InputError("Degraded stays teach a model the outcome, and this training has none.")
        if inputs:
            _check_fit(recipe, inputs)
        return recipe


def _check_fit(recipe: Recipe, inputs: Inputs) -> None:
    config = recipe.architecture
    if not inputs.marks and not config.supervised:
        raise InputError(
            "The training stays hold no events, so a model can only learn from the outcome. "
            "Import again with some variables as events, or train with outcomes."
        )
    if not inputs.marks and (config.tee or config.loss):
        raise InputError(
            "The training stays hold no events. Mark some variables as events, or use ",
            Option("variant", "dam"),
            ".",
        )
    if config.loss == "pp-mc" and inputs.multi_label:
        raise InputError("The pp-mc loss takes one mark per event, and these events have several. Use pp-ml.")
