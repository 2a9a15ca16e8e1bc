"""The baseline: boosted trees on each variable's summaries and the static facts, kept as plain arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tee4ehr.model.batch import Batch

MOST_CELLS = 50_000_000
"""Stays × features. Of a larger table, the trees get an even sample."""


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees in one list. A leaf is its own child."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    blank_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    @classmethod
    def fit(cls, table: np.ndarray, outcome: np.ndarray, seed: int) -> "Trees":
        """Thresholds lie on a fixed grid, since one taken from the table could be a patient's value."""
        trees = cls.of(boost(_up_to_grid(table), outcome, seed))
        return replace(trees, threshold=-_up_to_grid(-trees.threshold))

    @classmethod
    def of(cls, booster: object) -> "Trees":
        """scikit-learn offers no export but pickle, so this reads its nodes. A test holds the two together."""
        fitted = vars(booster)
        trees = [predictor.nodes for [predictor] in fitted["_predictors"]]
        sizes = [len(tree) for tree in trees]
        roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
        left, right = (
            np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side] + roots.repeat(sizes)).astype(
                np.int32
            )
            for side in ("left", "right")
        )
        return cls(
            roots=roots,
            feature=nodes["feature_idx"].astype(np.int32),
            threshold=nodes["num_threshold"].copy(),
            blank_goes_left=nodes["missing_go_to_left"].astype(bool),
            left=left,
            right=right,
            value=nodes["value"] + fitted["_baseline_prediction"].item() / len(trees),
        )

    def __call__(self, table: np.ndarray) -> np.ndarray:
        """The log-odds of each row."""
        node = np.tile(self.roots, len(table))  # (rows × trees,)
        row_start = np.arange(0, table.size, table.shape[1]).repeat(len(self.roots))
        cells, is_fork = table.ravel(), self.left != self.right
        walking = np.flatnonzero(is_fork[node])
        while len(walking):
            at = node[walking]
            x = cells[row_start[walking] + self.feature[at]]
            goes_left = (x <= self.threshold[at]) | (np.isnan(x) & self.blank_goes_left[at])
            left, right = self.left[at], self.right[at]
            node[walking] = at = right + goes_left * (left - right)
            walking = walking.compress(is_fork.take(at))
        return self.value[node].reshape(len(table), len(self.roots)).sum(axis=1)


def _up_to_grid(numbers: np.ndarray) -> np.ndarray:
    """Steps of 1/32 up to 1, and beyond it 16 steps to each doubling."""
    shift = 5 - np.maximum(np.frexp(numbers)[1], 0)
    return np.ldexp(np.ceil(np.ldexp(numbers, shift)), -shift)


def boost(table: np.ndarray, outcome: np.ndarray, seed: int) -> object:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import ThreadpoolController

    booster = HistGradientBoostingClassifier(
        max_iter=300,
        learning_rate=0.04,
        max_leaf_nodes=12,
        max_features=0.2,
        min_samples_leaf=30,
        l2_regularization=10,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    # Beside torch's, a second pool of threads can stall on a busy machine. OpenMP's limit is this thread's alone.
    with ThreadpoolController().select(user_api="openmp").limit(limits=1):
        return booster.fit(np.where(np.isnan(table).all(axis=0), 0, table), outcome)


def features(batch: Batch) -> np.ndarray:
    """(B, R, features)."""
    return np.concatenate([batch.summary.flatten(2), batch.static, batch.readout_hour[..., None]], axis=2)


def training_table(batches: Iterable[Batch], stays: int) -> tuple[np.ndarray, np.ndarray]:
    """Features and outcomes at the window's end, of the stays that are at risk there and have a known outcome."""
    tables, outcomes = [], []
    for batch in batches:
        table, outcome = features(batch)[:, 0], batch.outcome.numpy()
        known = np.flatnonzero(~np.isnan(outcome) & batch.at_risk[:, 0].numpy())
        known = known[:: 1 + stays * table.shape[1] // MOST_CELLS]
        tables.append(table[known])
        outcomes.append(outcome[known])
    return np.concatenate(tables), np.concatenate(outcomes)
