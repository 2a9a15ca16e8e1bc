"""Whether the risk is the network's, the trees' or their blend."""

import numpy as np

BLEND = 0.5


def choose_tree_weight(network: np.ndarray, trees: np.ndarray, outcome: np.ndarray) -> float:
    """From validation stays' log-odds: the blend, unless one alone beats its AUROC by over a standard error."""
    from scipy.stats import rankdata

    positive = outcome == 1
    classes = positive, ~positive

    def placements(weight: float) -> list[np.ndarray]:
        """DeLong's: for each class, the share of the other that each stay lies above."""
        score = (1 - weight) * network + weight * trees
        ranks = rankdata(score)
        return [(ranks[each] - rankdata(score[each])) / (~each).sum() for each in classes]

    def lead(weight: float) -> float:
        gains = [own - blend for own, blend in zip(placements(weight), placements(BLEND), strict=True)]
        return float(gains[0].mean() - np.sqrt(sum(gain.var(ddof=1) / len(gain) for gain in gains)))

    leads = {BLEND: 0.0, 0.0: lead(0), 1.0: lead(1)}
    return max(leads, key=leads.__getitem__)
