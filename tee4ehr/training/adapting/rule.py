"""Which method is the simplest that is adequate, from each one's risks for stays that it wasn't fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from drift.statistics.auroc import auroc, influences
from drift.statistics.intervals import Z
from tee4ehr.training.models.adaptation import METHODS, Candidate, HeldOut, Method, RiskScores

LEAST_GAIN = 0.01
"""The share of the log loss that a more complex method has to save, however sure that is."""
LEAST_AUROC_GAIN = 0.005
"""What another network has to add too. Calibration alone is no reason for one."""
TOLERATED = 1.1
"""The factor by which observed and expected outcomes may differ, however sure that is."""


@dataclass(frozen=True)
class Judge:
    """Some stays with a known outcome. One person's stays count as one piece of evidence."""

    outcome: np.ndarray
    persons: np.ndarray

    def candidates(self, risks: Mapping[Method, np.ndarray]) -> tuple[Candidate, ...]:
        """The last is always adequate. All but the first were calibrated on such stays."""
        losses = {method: self._losses(risk) for method, risk in risks.items()}
        scores, found = {method: self.scores(risk) for method, risk in risks.items()}, []
        for place, method in enumerate(METHODS):
            better = (
                each
                for each in METHODS[place + 1 :]
                if self._beats(losses[each], losses[method])
                and (each == "recalibrated" or scores[each].auroc >= scores[method].auroc + LEAST_AUROC_GAIN)
            )
            found.append(
                Candidate(
                    **dict(scores[method]),
                    method=method,
                    miscalibrated=method == "none" and self._miscalibrated(risks[method]),
                    beaten_by=next(better, None),
                )
            )
        return tuple(found)

    def held_out(self, adapted: np.ndarray, untouched: np.ndarray) -> HeldOut:
        """The interval is DeLong's, with the terms of each person summed."""
        ours, theirs = self.scores(adapted), self.scores(untouched)
        terms = influences(self.outcome, adapted)[1] - influences(self.outcome, untouched)[1]
        gain, margin = ours.auroc - theirs.auroc, Z * self._error(terms)
        return HeldOut(
            stays=len(adapted), adapted=ours, untouched=theirs, auroc_gain=(gain - margin, gain + margin)
        )

    def scores(self, risk: np.ndarray) -> RiskScores:
        return RiskScores(
            auroc=auroc(self.outcome, risk),
            observed_expected=self.outcome.sum() / risk.sum(),
            brier=np.mean((self.outcome - risk) ** 2),
            log_loss=self._losses(risk).mean(),
        )

    def _losses(self, risk: np.ndarray) -> np.ndarray:
        return -np.log(np.where(self.outcome == 1, risk, 1 - risk).clip(1e-6))

    def _beats(self, losses: np.ndarray, simpler: np.ndarray) -> bool:
        saved = simpler - losses
        return bool(saved.sum() > max(Z * self._error(saved - saved.mean()), LEAST_GAIN * simpler.sum()))

    def _miscalibrated(self, risk: np.ndarray) -> bool:
        residual = self.outcome - risk
        beyond_chance = abs(residual.sum()) > Z * self._error(residual - residual.mean())
        return bool(beyond_chance and not 1 / TOLERATED <= self.outcome.sum() / risk.sum() <= TOLERATED)

    def _error(self, centred: np.ndarray) -> float:
        """The standard error of the terms' sum."""
        return float(np.linalg.norm(np.bincount(np.unique(self.persons, return_inverse=True)[1], centred)))
