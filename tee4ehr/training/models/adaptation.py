"""What an adapted model keeps of how it came about. These are totals, and no patient's value."""

from typing import Literal, get_args

from drift.options import Frozen

Method = Literal["none", "recalibrated", "fine-tuned", "retrained"]
METHODS: tuple[Method, ...] = get_args(Method)
"""The simplest first."""
TITLES: dict[Method, str] = {
    "none": "untouched",
    "recalibrated": "recalibrated",
    "fine-tuned": "fine-tuned",
    "retrained": "retrained",
}


class RiskScores(Frozen):
    auroc: float
    observed_expected: float
    brier: float
    log_loss: float


class Candidate(RiskScores):
    """One method's scores in cross-validation."""

    method: Method
    miscalibrated: bool = False
    beaten_by: Method | None = None

    @property
    def adequate(self) -> bool:
        return not (self.miscalibrated or self.beaten_by)


class HeldOut(Frozen):
    stays: int
    adapted: RiskScores
    untouched: RiskScores
    auroc_gain: tuple[float, float]
    """The 95% interval of the adapted model's AUROC less the untouched one's."""


class Adaptation(Frozen):
    parent: str
    method: Method
    window: float | None
    """That of the cohort. The model's own can be its parent's."""
    compared: int
    """The stays that the cross-validation scored."""
    folds: int
    candidates: tuple[Candidate, ...]
    held_out: HeldOut | None
    """None, where the held-out stays have too few outcomes."""

    @property
    def sentence(self) -> str:
        return {
            "none": f"It is '{self.parent}', checked on these records and left untouched.",
            "recalibrated": f"It is '{self.parent}', recalibrated on these records.",
            "fine-tuned": f"It is '{self.parent}', fine-tuned on these records.",
            "retrained": f"It was retrained on these records, to take the place of '{self.parent}'.",
        }[self.method]
