"""A small random forest's importances, and its exact SHAP values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

DEPTH = 3
SMALLEST_LEAF = 10
MOST_TRAINED, MOST_EXPLAINED = 5000, 200
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss((DEPTH + 1) // 2)


@dataclass(frozen=True)
class Leaves:
    """Each leaf of each tree as a box. All but `value` are (leaves, DEPTH); an unused side lets every row in."""

    value: np.ndarray
    column: np.ndarray
    low: np.ndarray
    high: np.ndarray
    cover: np.ndarray
    """The share of training rows that the splits on this column let through."""


def importances(x: np.ndarray, y: np.ndarray, trees: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's share of the fall in impurity, and its mean absolute SHAP value. `x` has no blanks."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[:MOST_TRAINED]
    x, y = np.asfortranarray(x[rows], dtype=np.float32), y[rows]
    forest = grow(x, y, trees, seed)
    fall = np.sum([tree.tree_.compute_feature_importances(normalize=False) for tree in forest], axis=0)
    return fall / (fall.sum() or 1), np.abs(shap_values(forest, x[:MOST_EXPLAINED])).mean(axis=0)


def grow(x: np.ndarray, y: np.ndarray, trees: int, seed: int) -> list[DecisionTreeRegressor]:
    """`RandomForestRegressor` checks and clones for longer than such small trees take to grow."""
    state = np.random.RandomState(np.random.MT19937(seed))
    with config_context(skip_parameter_validation=True):
        return [
            DecisionTreeRegressor(
                max_depth=DEPTH, min_samples_leaf=SMALLEST_LEAF, max_features=0.5, random_state=state
            ).fit(x, y, sample_weight=state.poisson(size=len(y)).astype(float), check_input=False)
            for _ in range(trees)
        ]


def shap_values(forest: Sequence[DecisionTreeRegressor], x: np.ndarray) -> np.ndarray:
    """Path-dependent tree SHAP, (rows, columns).

    With aᵢ = 1 where the row lies within side i of a leaf and cᵢ that side's cover, the leaf gives its column
    value · (aᵢ − cᵢ) · ∫₀¹ Π_{j≠i} (cⱼ + t (aⱼ − cⱼ)) dt. The integrand is a polynomial, so quadrature is exact.
    """
    leaves = _leaves(forest)
    seen = x[:, leaves.column]  # (rows, leaves, DEPTH)
    gain = ((seen > leaves.low) & (seen <= leaves.high)) - leaves.cover
    integral = np.zeros(gain.shape)
    for t, weight in zip((NODES + 1) / 2, NODE_WEIGHTS / 2, strict=True):
        factors = leaves.cover + t * gain
        integral += weight * factors.prod(axis=2, keepdims=True) / factors
    parts = (leaves.value[:, None] * gain * integral).reshape(len(x), -1)
    return parts @ np.eye(x.shape[1])[leaves.column.ravel()] / len(forest)


def _leaves(forest: Sequence[DecisionTreeRegressor]) -> Leaves:
    values, boxes = [], []
    for tree in (each.tree_ for each in forest):
        left, right, columns, cuts = tree.children_left, tree.children_right, tree.feature, tree.threshold
        rows, means = tree.weighted_n_node_samples, tree.value
        stack: list[tuple[int, dict[int, tuple[float, float, float]]]] = [(0, {})]
        while stack:
            node, sides = stack.pop()
            if left[node] < 0:
                values.append(means[node, 0, 0])
                used = [(column, *side) for column, side in sides.items()]
                boxes.append(used + [(0, -np.inf, np.inf, 1)] * (DEPTH - len(used)))
                continue
            low, high, cover = sides.get(columns[node], (-np.inf, np.inf, 1))
            for child, span in ((left[node], (low, cuts[node])), (right[node], (cuts[node], high))):
                stack.append((child, sides | {columns[node]: (*span, cover * rows[child] / rows[node])}))
    column, lows, highs, covers = np.moveaxis(np.array(boxes, dtype=float), 2, 0)
    return Leaves(np.array(values), column.astype(int), lows, highs, covers)
