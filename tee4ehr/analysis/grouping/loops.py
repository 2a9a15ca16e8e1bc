"""Loops drawn on a map, as text that fits an address. It holds places on that map, and nothing of a stay."""

import math
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence

import numpy as np

from tee4ehr.analysis.grouping.subgroups import Outline

MOST_CORNERS = 200
"""Of all loops together. More are thinned evenly."""
STEPS = 2**16 - 1


def spelled(loops: Sequence[Outline]) -> str:
    """Each loop's bounds, and its corners in steps between them."""
    parts = []
    for loop in loops:
        corners = np.column_stack([loop.x, loop.y])
        corners = corners[:: math.ceil(len(corners) / max(MOST_CORNERS // len(loops), 4))]
        low, high = bounds = np.array([corners.min(axis=0), corners.max(axis=0)], dtype="<f4")
        steps = np.round(((corners - low) / np.maximum(high - low, 1e-9)).clip(0, 1) * STEPS).astype("<u2")
        parts.append(urlsafe_b64encode(bounds.tobytes() + steps.tobytes()).decode().rstrip("="))
    return ".".join(parts)


def read(text: str, this_map: str) -> list[Outline]:
    """Empty, if the text isn't of `spelled`."""
    loops = []
    for part in text.split("."):
        try:
            data = urlsafe_b64decode(part + "==")
            bounds, steps = np.frombuffer(data[:16], "<f4"), np.frombuffer(data[16:], "<u2").reshape(-1, 2)
        except ValueError:
            return []
        if not (3 <= len(steps) <= MOST_CORNERS and np.isfinite(bounds).all()):
            return []
        low, high = bounds.astype(float).reshape(2, 2)
        x, y = (low + steps / STEPS * (high - low)).T.tolist()
        loops.append(Outline(this_map, tuple(x), tuple(y)))
    return loops
