"""What follows from raising an alert at a threshold."""

import numpy as np

from drift.options import Frozen
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample
from tee4ehr.analysis.validation.estimates import Estimate

THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 100) / 100])


class Decision(Frozen):
    threshold: float
    alerts: int
    alerts_per_100: Interval
    sensitivity: Interval | None
    ppv: Interval | None
    net_benefit: Interval
    """True alerts per stay, less the false ones weighted by the threshold's odds."""

    @classmethod
    def of(cls, sample: Sample, alert: np.ndarray, threshold: float) -> "Decision":
        found = intervals(alert_measures(sample, alert, threshold))
        return cls.model_validate({"threshold": threshold, "alerts": int(alert.sum()), **found})


class DecisionCurve(Frozen):
    thresholds: list[float]
    model: list[float]
    alert_all: list[float]
    against: list[float] | None = None

    @classmethod
    def of(
        cls,
        outcome: np.ndarray,
        risk: np.ndarray,
        other: np.ndarray | None = None,
        at: np.ndarray = THRESHOLDS,
    ) -> "DecisionCurve":
        def benefits(risk: np.ndarray) -> list[float]:
            false, true = (
                len(own) - np.searchsorted(own, at)
                for own in (np.sort(risk[outcome == each]) for each in (0, 1))
            )
            return ((true - false * at / (1 - at)) / len(risk)).tolist()

        return cls(
            thresholds=at.tolist(),
            model=benefits(risk),
            alert_all=benefits(np.ones(len(risk))),
            against=None if other is None else benefits(other),
        )


def alert_measures(sample: Sample, alert: np.ndarray, threshold: float) -> dict[str, Estimate | None]:
    stays, true = np.ones(len(alert)), alert * sample.outcome
    benefit = true - (alert - true) * threshold / (1 - threshold)
    return {
        "alerts_per_100": Estimate.quotient(alert, stays, sample, "share"),
        "sensitivity": Estimate.quotient(true, sample.outcome, sample, "share"),
        "ppv": Estimate.quotient(true, alert, sample, "share"),
        "net_benefit": Estimate.quotient(benefit, stays, sample, "difference"),
    }


def intervals(measures: dict[str, Estimate | None]) -> dict[str, Interval | None]:
    found = {name: each.interval if each else None for name, each in measures.items()}
    if share := found.get("alerts_per_100"):
        found["alerts_per_100"] = Interval(**{end: 100 * value for end, value in share})
    return found


def as_many_alerts(points: np.ndarray, alerts: int) -> np.ndarray:
    """The stays above the cut-off that raises the nearest number of alerts."""
    cuts = np.append(np.unique(points), np.inf)
    raised = len(points) - np.searchsorted(np.sort(points), cuts)
    return points >= cuts[np.abs(raised - alerts).argmin()]
