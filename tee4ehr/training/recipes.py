"""How a network is built and trained: the presets, and the paper's variants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from drift.errors import InputError
from drift.options import Frozen
from tee4ehr.model.config import Architecture, Loss


class Recipe(Frozen):
    architecture: Architecture = Architecture()
    epochs: PositiveInt = 8
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 3e-3
    warm_up: float = Field(default=0.3, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.1
    head_decay: NonNegativeFloat = 0.5
    """The outcome head's weight decay at 10,000 training stays. More stays get less, and fewer up to twice this."""
    observation_dropout: float = Field(default=0.5, ge=0, lt=1)
    process_weight: NonNegativeFloat = 2.0
    density_weight: NonNegativeFloat = 2.0
    guide_weight: NonNegativeFloat = 0
    """How strongly the attention is trained toward the guide. The presets set it; a card of 0.1.0 has none."""
    networks: PositiveInt = 1
    """The risk averages this many seeds. The embedding and the attention come from the first."""
    baseline: bool = True
    """Whether boosted trees are fitted beside the network."""
    tree_weight: float | None = Field(default=0, ge=0, le=1)
    """Their share in the risk. With None, the validation stays choose it."""
    degraded: float = Field(default=0, ge=0, lt=1)
    """The share of training batches whose stays are recorded as other hospitals might have."""

    @property
    def guided(self) -> bool:
        return self.architecture.tee and self.guide_weight > 0

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        """With these of its own fields, or of its architecture's, replaced."""
        fields = self.model_dump()
        own, parts = set(fields) - {"architecture"}, fields["architecture"]
        for name, value in settings.items():
            if name not in own and name not in parts:
                raise InputError(
                    f"There is no setting '{name}'. Choose from: {', '.join(sorted([*own, *parts]))}."
                )
            (fields if name in own else parts)[name] = None if value == "none" else value
        try:
            return Recipe.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}.") from error


AS_IN_THE_PAPER = {"summary_width": 0, "density_weight": 0, "guide_weight": 0}
GUIDED = {"guide_weight": 0.5}
PRESETS = {
    "default": Recipe(tree_weight=None).changed(GUIDED),
    "portable": Recipe(tree_weight=None, degraded=0.5, epochs=10).changed(GUIDED),
    "best": Recipe(networks=3, tree_weight=0.5).changed(GUIDED),
    "paper": Recipe().changed(
        AS_IN_THE_PAPER
        | {"layers": 4, "mark_width": 8, "time_width": 8, "feed_forward": 16, "norm": "post", "mask_shift": 1}
        | {"heads": 4, "key_width": 8, "dropout": 0.1}
        | {"dam": "paper", "token_width": 128, "prefix_width": 64, "pool_heads": 4, "state_width": 128}
        | {
            "static_width": 4,
            "head_dropout": 0.1,
            "observation_dropout": 0,
            "weight_decay": 0,
            "head_decay": 0,
        }
        | {"epochs": 10, "batch_size": 128, "warm_up": 0}
    ),
    "sequences": Recipe().changed(
        AS_IN_THE_PAPER
        | GUIDED
        | {"dam": None, "mark_width": 32, "time_width": 32, "key_width": 32, "feed_forward": 128}
        | {"loss": "pp-mc", "epochs": 10, "batch_size": 16, "learning_rate": 5e-3}
    ),
}


@dataclass(frozen=True)
class Variant:
    title: str
    """As in the paper's Tables 4 to 6."""
    loss: Loss | None = None
    tee: bool = True
    dam: bool = True
    transfer: bool = False
    """The TEE is pretrained with the loss and no outcome, then frozen."""


VARIANTS = {
    "tee": Variant("TEE", dam=False),
    "dam": Variant("DAM", tee=False),
    "tee+dam": Variant("TEE+DAM"),
    "tee+dam-ae": Variant("TEE+DAM w AE", "ae"),
    "tee+dam-pp-ml": Variant("TEE+DAM w PP(ML)", "pp-ml"),
    "tee+dam-pp-single": Variant("TEE+DAM w PP(Single)", "pp-single"),
    "tee-ae+dam": Variant("[TEE w AE]+DAM", "ae", transfer=True),
    "tee-pp-ml+dam": Variant("[TEE w PP(ML)]+DAM", "pp-ml", transfer=True),
    "tee-pp-single+dam": Variant("[TEE w PP(Single)]+DAM", "pp-single", transfer=True),
}
LOSSES: dict[Loss, str] = {"ae": "AE", "pp-single": "PP(single)", "pp-mc": "PP(MC)", "pp-ml": "PP(ML)"}


def known_name(what: str, given: str, names: Any) -> Any:
    """The one of `names` that is meant. The paper's spelling works too: `[TEE w AE]+DAM`, `PP(ML)`."""
    for name in names:
        if _letters(name) == _letters(given):
            return name
    raise InputError(f"There is no {what} '{given}'. Choose from: {', '.join(names)}.")


def _letters(name: str) -> str:
    return re.sub(r"\bw(ith)?\b|[\W_]", "", name.lower())
