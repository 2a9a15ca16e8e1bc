"""Which few of many variables are worth a reader's look."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open

from tee4ehr.model.config import SUMMARIES
from tee4ehr.training.models import TREES, WEIGHTS, Model

OF_LEVEL = [
    SUMMARIES.index(name) for name in ("min", "max", "mean", "first", "last", "later mean", "recent mean")
]
REASSURING, SAME_PANEL = 0.3, 0.75


def relevance(model: Model, places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """From 0 to 1, how much these of the model's variables say of the outcome, at these normal scores.

    That is read from its baseline trees, which were fitted to its training stays: the squared steps in log-odds at
    all splits on a variable's level. A value on the side of lower risk counts less, as a low urea does.
    Without trees all variables count alike.
    """
    splits = _splits(model.folder / WEIGHTS, model.fingerprint, len(model.card.inputs.variables))
    if splits.empty:
        return np.ones(len(places))
    variable, threshold, step = (splits[name].to_numpy() for name in ("variable", "threshold", "step"))
    on = places[:, None] == variable
    crossed = (scores[:, None] > threshold).astype(int) - (threshold < 0)
    reassuring = ((on * crossed) @ step < 0) & np.isfinite(scores)
    return on @ step**2 / np.bincount(variable, step**2).max() * np.where(reassuring, REASSURING**2, 1)


@lru_cache(maxsize=16)
def _splits(weights: Path, fingerprint: str, variables: int) -> pd.DataFrame:
    """Each split's `variable` and `threshold`, and the `step` up from its left side to its right."""
    with safe_open(weights, framework="np") as file:
        if TREES + "roots" not in list(file.keys()):
            return pd.DataFrame()
        feature, threshold, left, right, value = (
            file.get_tensor(TREES + name) for name in ("feature", "threshold", "left", "right", "value")
        )
    # A leaf is its own child, so every fork settles on the mean of its two sides.
    while not np.array_equal(value, settled := (value[left] + value[right]) / 2):
        value = settled
    step = value[right] - value[left]
    kept = (step != 0) & np.isin(feature // variables, OF_LEVEL) & np.isfinite(threshold)
    return pd.DataFrame({"variable": feature % variables, "threshold": threshold, "step": step})[kept]


def varied(weight: pd.Series, panel: pd.Series, quantity: pd.Series, most: int) -> list[int]:
    """The labels of the heaviest. Each pick makes its panel count less, and rules out its quantity."""
    left, chosen = weight[weight > 0].astype(float), list[int]()
    while len(left) and len(chosen) < most:
        chosen.append(best := int(left.idxmax()))
        left = left[quantity[left.index] != quantity[best]]
        left = left.mask(panel[left.index] == panel[best], left * SAME_PANEL)
    return chosen
