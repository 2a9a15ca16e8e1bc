"""The three metrics that learn from some rows and score others."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

MOST_TRAINING_ROWS = 2000
KEPT_VARIANCE = 0.65
TRAINING_STEPS, BATCH = 200, 64
RIDGE = 0.1
CHUNK = 8192

Rebuild = Callable[[np.ndarray], np.ndarray]


def fit_pca(rows: np.ndarray) -> Rebuild:
    """Keeps the components that hold 65% of the variance, and never all of them."""
    mean = rows.mean(axis=0)
    variances, axes = np.linalg.eigh((rows - mean).T @ (rows - mean))
    needed = np.searchsorted(np.cumsum(variances[::-1]), KEPT_VARIANCE * variances.sum()) + 1
    rank = int((variances > 1e-5 * variances[-1]).sum())
    axes = axes[:, ::-1][:, : max(min(needed, rank - 1), 0)].copy()
    return lambda other: (other - mean) @ axes @ axes.T + mean


def fit_autoencoder(rows: np.ndarray, seed: int) -> Rebuild:
    mean, batch = rows.mean(axis=0), min(BATCH, len(rows))
    network = MLPRegressor(
        hidden_layer_sizes=(32, int(np.clip(rows.shape[1] // 3, 1, 8)), 32),
        activation="tanh",
        batch_size=batch,
        learning_rate_init=0.01,
        max_iter=int(np.clip(TRAINING_STEPS * batch // len(rows), 1, 40)),
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(rows - mean, (rows - mean).squeeze())
    return lambda other: network.predict(other - mean).reshape(other.shape) + mean


def reconstruction_errors(rebuild: Rebuild, vectors: sparse.csr_array) -> np.ndarray:
    """Each row's mean squared error, (rows, 1)."""
    chunks = (vectors[start : start + CHUNK].toarray() for start in range(0, vectors.shape[0], CHUNK))
    return np.vstack([((rows - rebuild(rows)) ** 2).mean(axis=1, keepdims=True) for rows in chunks])


def fit_classifier(
    reference: np.ndarray, period: np.ndarray, numbers: int
) -> Callable[[sparse.csr_array], np.ndarray]:
    """A regularised linear discriminant, higher for rows like the period's.

    It also reads the squares of the first `numbers` columns, and so sees a change in their spread.
    """
    middle = (reference[:, :numbers].mean(axis=0) + period[:, :numbers].mean(axis=0)) / 2
    first, second = (np.hstack([(rows[:, :numbers] - middle) ** 2, rows]) for rows in (reference, period))
    within = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
    covariance = within.T @ within / len(within) + RIDGE * np.eye(within.shape[1])
    weights = np.linalg.solve(covariance, second.mean(axis=0) - first.mean(axis=0))
    return lambda rows: (
        (rows[:, :numbers].toarray() - middle) ** 2 @ weights[:numbers] + rows @ weights[numbers:]
    )
