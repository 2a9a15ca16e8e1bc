"""What a user chooses about training, and the presets behind it."""

from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from drift.errors import InputError
from tee4ehr.cohort.settings import Frozen
from tee4ehr.model.config import Architecture


class Recipe(Frozen):
    architecture: Architecture = Architecture()
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.1
    observation_dropout: float = Field(default=0.3, ge=0, lt=1)
    mark_weight: NonNegativeFloat = 2.0
    density_weight: NonNegativeFloat = 2.0


PRESETS = {"default": Recipe()}


class Options(Frozen):
    preset: str = "default"
    epochs: int | None = None
    seed: int = 0
    splits: Path | None = None
    split: str | None = None
    where: tuple[str, ...] = ()

    def recipe(self) -> Recipe:
        if self.preset not in PRESETS:
            raise InputError(f"There is no preset '{self.preset}'. Choose from: {', '.join(PRESETS)}.")
        if self.epochs is not None and self.epochs < 1:
            raise InputError("Training needs at least one epoch.")
        if not 0 <= self.seed < 2**32:
            raise InputError("The seed must be a whole number from 0 to 4294967295.")
        if self.split and not self.splits:
            raise InputError("--split names a column of a file, so it needs --splits FILE.")
        preset = PRESETS[self.preset]
        return preset.model_copy(update={"epochs": self.epochs or preset.epochs})
