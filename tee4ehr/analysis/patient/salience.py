"""Which few of many variables are worth a reader's look."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open

from tee4ehr.model.config import SUMMARIES
from tee4ehr.training.models import TREES, WEIGHTS, Model

OF_VALUES = SUMMARIES.index("freshness")
"""The summaries before this one describe a variable's values, and the rest how often it was measured."""
SAME_PANEL = 0.75


def relevance(model: Model) -> np.ndarray:
    """From 0 to 1, how much each of the model's variables says of the outcome among its training stays.

    That is how often its baseline trees split on the variable's values. A tree counts by the square of its leaves'
    range, since the late ones fit little but noise. Without trees all variables count alike.
    """
    return _relevance(model.folder / WEIGHTS, model.fingerprint, len(model.card.inputs.variables))


@lru_cache(maxsize=16)
def _relevance(weights: Path, fingerprint: str, variables: int) -> np.ndarray:
    with safe_open(weights, framework="np") as file:
        if TREES + "roots" not in list(file.keys()):
            return np.ones(variables)
        roots, feature, left, right, value = (
            file.get_tensor(TREES + name) for name in ("roots", "feature", "left", "right", "value")
        )
    fork = left != right
    leaves = np.where(fork, np.nan, value)
    reach = np.fmax.reduceat(leaves, roots) - np.fmin.reduceat(leaves, roots)
    counted = fork & (feature < OF_VALUES * variables)
    weight = (reach**2).repeat(np.diff(roots, append=len(fork)))
    splits = np.bincount(feature[counted] % variables, weight[counted], variables)
    return splits / splits.max() if splits.any() else np.ones(variables)


def varied(weight: pd.Series, panel: pd.Series, quantity: pd.Series, most: int) -> list[int]:
    """The labels of the heaviest. Each pick makes its panel count less, and rules out its quantity."""
    left, chosen = weight[weight > 0].astype(float), list[int]()
    while len(left) and len(chosen) < most:
        chosen.append(best := int(left.idxmax()))
        left = left[quantity[left.index] != quantity[best]]
        left = left.mask(panel[left.index] == panel[best], left * SAME_PANEL)
    return chosen
