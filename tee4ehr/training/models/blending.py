"""Whether the risk is the network's, the trees' or their blend."""

import numpy as np

from drift.statistics.auroc import placements

BLEND = 0.5


def choose_tree_weight(network: np.ndarray, trees: np.ndarray, outcome: np.ndarray) -> float:
    """From validation stays' log-odds: the blend, unless one alone beats its AUROC by over a standard error."""
    blend = placements(outcome, (1 - BLEND) * network + BLEND * trees)

    def lead(alone: np.ndarray) -> float:
        gains = [own - blended for own, blended in zip(placements(outcome, alone), blend, strict=True)]
        return float(gains[1].mean() - np.sqrt(sum(gain.var(ddof=1) / len(gain) for gain in gains)))

    leads = {BLEND: 0.0, 0.0: lead(network), 1.0: lead(trees)}
    return max(leads, key=leads.__getitem__)
