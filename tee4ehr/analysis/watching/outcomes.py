"""The tests that need outcomes: calibration and ranking, over the latest looks together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from drift.statistics.auroc import Auroc
from drift.statistics.logistic import fit, variance_of
from tee4ehr.analysis.watching import budget
from tee4ehr.analysis.watching.records import Change
from tee4ehr.analysis.watching.stays import StayArrays, clustering, enough_people

LEAST_OUTCOMES = 10
"""People with the outcome, and without, that the baseline needs, and a test of the ranking."""
WAITING, MOST_BLANK = 0.02, 0.3
"""The share of outcomes that may still be due, and the most that may be blank for good."""
LEAST_ODDS, LEAST_DROP = 1.2, 0.03
STILL_Z = 1.0


@dataclass(frozen=True)
class Known:
    """Held-out stays with their outcomes."""

    person: np.ndarray
    log_odds: np.ndarray
    y: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Known"]) -> "Known":
        return cls(
            *(np.concatenate([getattr(each, name) for each in parts]) for name in ("person", "log_odds", "y"))
        )

    @property
    def fewer(self) -> int:
        """People with the outcome, or without if those are fewer."""
        return min(len(np.unique(self.person[self.y == each])) for each in (0, 1))

    @property
    def observed_expected(self) -> float | None:
        shown = all(enough_people(self.person[self.y == each]) for each in (0, 1))
        return round(float(self.y.sum() / expit(self.log_odds).sum()), 2) if shown else None

    @property
    def auroc(self) -> float | None:
        return round(Auroc.of(self.y, self.log_odds).value, 3) if self.fewer >= LEAST_OUTCOMES else None


def usual_blanks(periods: Sequence[StayArrays]) -> float:
    """The share of outcomes that never come, as after a transfer. Periods that have none yet don't count."""
    ended = (each.outcome[each.followed & ~each.open] for each in periods)
    shares = [share for each in ended if len(each) and (share := np.isnan(each).mean()) <= MOST_BLANK]
    return float(np.median(shares)) if shares else 0.0


def known(stays: StayArrays, blanks: float) -> Known | None:
    """None while outcomes are due, since those that come first are no fair sample.

    Stays are chosen by when they were admitted, never by whether they are over.
    """
    scored = ~np.isnan(stays.risk)
    due = scored & stays.followed
    if not due.any() or 2 * due.sum() < scored.sum():
        return None
    blank = np.isnan(stays.outcome)
    allowed = blanks + WAITING + 2 * np.sqrt(blanks * (1 - blanks) / due.sum())
    if (blank & stays.open)[due].mean() > WAITING or blank[due].mean() > allowed or blank[due].all():
        return None
    due &= ~blank
    return Known(
        stays.person[due], logit(stays.risk[due].astype(float).clip(1e-6, 1 - 1e-6)), stays.outcome[due]
    )


class Reference:
    """How outcomes followed the risk in the baseline, and how well that is known."""

    def __init__(self, stays: Known) -> None:
        self.stays = stays
        self.curve = fit(stays.log_odds[:, None], stays.y)
        terms, fitted = _terms(stays), self.expected(stays)
        self.information = float(variance_of(fitted).mean())
        self.dependence = _dependence(stays.person, stays.y - expit(fitted))
        self.covariance = self.dependence * np.linalg.pinv((terms.T * variance_of(fitted)) @ terms)
        self.ranking = Auroc.of(stays.y, stays.log_odds)

    def expected(self, stays: Known) -> np.ndarray:
        return self.curve.log_odds(stays.log_odds[:, None])

    def shift(self, stays: Known) -> tuple[float, float]:
        """In log odds, and its z: the likelihood ratio's root, shrunk for the baseline's error and repeated people."""
        before = self.expected(stays)
        total = np.clip(stays.y.sum(), 0.1, len(before) - 0.1)
        shift = float(brentq(lambda by: expit(before + by).sum() - total, -100, 100, xtol=1e-4))
        gain = np.sum(stays.y * shift - np.logaddexp(0, before + shift) + np.logaddexp(0, before))
        weights = variance_of(before)
        pull = weights @ _terms(stays)
        own = weights.sum() * _dependence(stays.person, stays.y - expit(before + shift))
        share = weights.sum() / (own + pull @ self.covariance @ pull)
        return shift, float(np.sign(shift) * np.sqrt(2 * max(gain, 0) * share))

    def drop(self, stays: Known) -> tuple[float, float]:
        """In AUROC, and its z. DeLong's spread is the larger of the two sides', as few outcomes understate it."""
        old, new = self.ranking, Auroc.of(stays.y, stays.log_odds)
        variance = clustering(self.stays.person) * old.spread @ (1 / old.counts)
        variance += clustering(stays.person) * np.maximum(old.spread, new.spread) @ (1 / new.counts)
        return old.value - new.value, float((old.value - new.value) / np.sqrt(max(variance, 1e-12)))

    def detectable(self, stays: float) -> float:
        """The odds ratio that three looks of so many stays show nine times in ten."""
        size = len(self.stays.y)
        error = np.sqrt(self.dependence * (1 / (3 * stays) + 1 / size) / self.information)
        return float(np.exp(min(error * (budget.limit(budget.MORE_OUTCOMES, stays / size) + ndtri(0.9)), 7)))


def outcome_changes(reference: Reference, looks: Sequence[Known], still: Collection[str]) -> budget.Tested:
    """`looks` end with the one that is judged now."""
    weight = np.mean([len(each.y) for each in looks[-budget.LOOKS :]]) / len(reference.stays.y)
    tested: dict[str, Change | None] = {"calibration:more": None, "calibration:fewer": None}
    main = min(3, len(looks))

    def passes(key: str, z: float, span: int, chance: float) -> bool:
        if key in still:  # Long spans would keep it open for a year after it has passed.
            return span <= main and z > (STILL_Z if span == main else -ndtri(budget.STILL))
        return z - budget.SPANS[span] > budget.limit(chance, float(weight))

    for span in sorted((each for each in budget.SPANS if each <= len(looks)), key=budget.SPANS.__getitem__):
        stays = Known.joined(looks[-span:])
        shift, z = reference.shift(stays)
        key, chance = (
            ("calibration:more", budget.MORE_OUTCOMES)
            if z > 0
            else ("calibration:fewer", budget.FEWER_OUTCOMES)
        )
        if not tested[key] and abs(shift) >= np.log(LEAST_ODDS) and passes(key, abs(z), span, chance):
            before, after = reference.stays.observed_expected, stays.observed_expected
            tested[key] = Change(id=key, kind="calibration", before=before, after=after)
        if not tested.get("ranking") and stays.fewer >= LEAST_OUTCOMES:
            drop, z = reference.drop(stays)
            tested["ranking"] = None
            if drop >= LEAST_DROP and passes("ranking", z, span, budget.RANKING):
                tested["ranking"] = Change(
                    id="ranking", kind="ranking", before=reference.stays.auroc, after=stays.auroc
                )
    return tested


def _terms(stays: Known) -> np.ndarray:
    return np.column_stack([np.ones(len(stays.y)), stays.log_odds])


def _dependence(person: np.ndarray, residual: np.ndarray) -> float:
    """By how much a person's stays err together. It is never taken to help."""
    sums = np.bincount(np.unique(person, return_inverse=True)[1], residual)
    return max(1.0, float(sums @ sums / max(residual @ residual, 1e-12)))
