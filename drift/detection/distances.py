"""The two metrics that compare sums of rows."""

import numpy as np


def jensen_shannon(first: np.ndarray, second: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each feature's divergence in bits, from counts (draws, bins) whose features begin at `starts`.

    JSD = H(M) − (H(P) + H(Q)) / 2 with M = (P + Q) / 2, which equals ½ KL(P‖M) + ½ KL(Q‖M).
    """
    widths = np.diff(starts, append=first.shape[1])

    def shares(counts: np.ndarray) -> np.ndarray:
        return counts / np.repeat(np.add.reduceat(counts, starts, axis=1), widths, axis=1)

    def entropy(p: np.ndarray) -> np.ndarray:
        return -np.add.reduceat(p * np.log2(np.maximum(p, 1e-300)), starts, axis=1)

    p, q = shares(first), shares(second)
    return entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2


def divergence_noise(first_rows: int, second_rows: int) -> float:
    """The SD of √JSD that chance gives an even yes-or-no column: 0.6 for |z|, times the root's slope."""
    return 0.6 * np.sqrt((1 / first_rows + 1 / second_rows) / (8 * np.log(2)))


def cosine_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 − cos between centroids (draws, dimensions), as half the squared distance of their directions."""

    def direction(sums: np.ndarray) -> np.ndarray:
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    return ((direction(first) - direction(second)) ** 2).sum(axis=1) / 2
