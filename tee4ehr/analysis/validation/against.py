"""The model against the score in use, on the stays that have both."""

from typing import Any

import numpy as np

from drift.options import Frozen
from tee4ehr.analysis.card import Gain, Performance, gain_of, performance
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample
from tee4ehr.analysis.validation.decisions import Decision, alert_measures, as_many_alerts
from tee4ehr.analysis.validation.score_in_use import ScoreInUse
from tee4ehr.training.minimum_events import too_few


class Against(Frozen):
    column: str
    title: str
    probability: bool
    assumed: tuple[str, ...]
    patients: int
    positives: int
    model: Performance | None = None
    score: Performance | None = None
    gain: Gain | None = None
    """The model's minus the score's, on the same resamples of people."""
    brier_gain: Interval | None = None
    verdict: str

    @property
    def both(self) -> dict[str, Performance | None]:
        return {"Model": self.model, f"'{self.title}'": self.score}

    @classmethod
    def of(cls, score: ScoreInUse, sample: Sample, risk: np.ndarray, theirs: np.ndarray) -> "Against":
        facts: dict[str, Any] = {
            "column": score.name,
            "title": score.title,
            "probability": score.probability,
            "assumed": score.assumed,
            "patients": len(risk),
            "positives": int(sample.outcome.sum()),
        }
        if not sample.enough:
            return cls(verdict=too_few(f"the stays with '{score.title}'"), **facts)
        areas = sample.areas(risk), sample.areas(theirs)
        gain = gain_of(*areas)
        brier = Interval.of(sample.errors(risk)[1] - sample.errors(theirs)[1]) if score.probability else None
        return cls(
            model=performance(sample, risk, areas[0]),
            score=performance(sample, theirs, areas[1], probability=score.probability),
            gain=gain,
            brier_gain=brier,
            verdict=_verdict(score, gain.auroc, brier),
            **facts,
        )


class PairedDecision(Frozen):
    """A probability alerts at the same threshold, and points at the cut-off that raises about as many alerts."""

    model: Decision
    score: Decision
    gain: dict[str, Interval]
    """The model's `sensitivity` and `net_benefit` minus the score's."""

    @classmethod
    def of(cls, sample: Sample, ours: np.ndarray, theirs: np.ndarray, threshold: float) -> "PairedDecision":
        first, second = (alert_measures(sample, alert, threshold) for alert in (ours, theirs))
        return cls(
            model=Decision.of(sample, ours, threshold),
            score=Decision.of(sample, theirs, threshold),
            gain={
                name: (one - other).interval
                for name in ("sensitivity", "net_benefit")
                if (one := first[name]) and (other := second[name])
            },
        )


def score_alerts(score: np.ndarray, ours: np.ndarray, threshold: float, *, probability: bool) -> np.ndarray:
    return score >= threshold if probability else as_many_alerts(score, int(ours.sum()))


def _verdict(score: ScoreInUse, auroc: Interval, brier: Interval | None) -> str:
    title = score.title
    if auroc.low > 0:
        verdict = f"The model ranks risk better than '{title}'."
    elif auroc.high < 0:
        verdict = f"'{title}' ranks risk better than the model."
    else:
        verdict = f"Neither the model nor '{title}' clearly ranks risk better."
    if score.turned:
        verdict += " The score was turned round first, since its higher values go with fewer outcomes here."
    errors = f", Brier score {brier.text('+.3f')}, where below 0 favours the model" if brier else ""
    return f"{verdict} The model minus the score: AUROC {auroc.text('+.3f')}{errors}."
