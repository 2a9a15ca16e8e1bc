"""The tests that need no outcomes: is each input arriving as it did, and are the risks and alerts the same?

A change must be beyond chance, and also larger than seasons and case mix usually bring.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from drift.small_counts import FEW
from tee4ehr.analysis.watching import budget
from tee4ehr.analysis.watching.records import Change, Kind
from tee4ehr.analysis.watching.stays import Input, StayArrays, clustering, enough_people, shown_share

TESTS = 7
"""The most that one input gets at a look."""
THINNER = 2 / 3
APART, APART_WITH_FACTOR, FACTOR = 0.25, 0.15, 1.5
"""How far from a half the chance is that a new value exceeds an old one: alone, or with the medians' factor."""
TAIL, MANY_OUTSIDE = 0.005, 0.1
STUCK, VARIED = 0.95, 2 / 3
CONVERTED = 0.25
SHIFT = 1.2
"""The factor by which the mean risk or the alerts must move."""


@dataclass(frozen=True)
class Side:
    """The baseline's stays or a look's, with each input's values sorted once."""

    stays: StayArrays
    clustering: float
    sorted: list[np.ndarray]
    risks: np.ndarray

    @classmethod
    def of(cls, stays: StayArrays) -> "Side":
        *values, risks = (np.sort(each[~np.isnan(each)]) for each in (*stays.value.T, stays.risk))
        return cls(stays, clustering(stays.person), values, risks)


def feed_changes(old: Side, new: Side, inputs: Sequence[Input], still: Collection[str]) -> budget.Tested:
    """For each input its gravest fault, and whether its unit is converted. `still` has the ids of the open findings."""
    tested: dict[str, Change | None] = {}
    strict = budget.FEED / (budget.LOOKS * TESTS * max(len(inputs), 1))
    for place, each in enumerate(inputs):
        key = f"unit:{each.key}"
        if (p := _conversion(old, new, place)) is not None:
            found = p < (budget.STILL if key in still else strict)
            tested[key] = Change(id=key, kind="converted", subject=each.name) if found else None
        key = f"feed:{each.key}"
        level = budget.STILL if key in still else strict
        signs = (sign for sign in _signs(old, new, place, each) if sign[1] < level)
        if sign := next(signs, None):
            tested[key] = Change(id=key, kind=sign[0], subject=each.name, before=sign[2], after=sign[3])
        elif np.count_nonzero(new.stays.rows[:, place]) >= FEW:
            tested[key] = None
    return tested


def risk_changes(old: Side, new: Side, threshold: float, still: Collection[str]) -> budget.Tested:
    if min(len(old.risks), len(new.risks)) < 2 * FEW:
        return {}
    level = {
        key: budget.STILL if key in still else budget.RISKS / (2 * budget.LOOKS)
        for key in ("risks", "alerts")
    }
    tested: dict[str, Change | None] = {"risks": None, "alerts": None}
    means = [float(side.risks.mean()) for side in (old, new)]
    if max(means) >= SHIFT * min(means) and _ranks(old, new, old.risks, new.risks)[1] < level["risks"]:
        before, after = (mean_risk(side.stays) for side in (old, new))
        tested["risks"] = Change(id="risks", kind="risks", before=before, after=after)
    alerts = [side.risks >= threshold for side in (old, new)]
    low, high = sorted(each.mean() for each in alerts)
    if high >= SHIFT * low and _fisher(old, new, *alerts) < level["alerts"]:
        before, after = (alert_share(side.stays, threshold) for side in (old, new))
        tested["alerts"] = Change(id="alerts", kind="alerts", before=before, after=after)
    return tested


def mean_risk(stays: StayArrays) -> float | None:
    scored = ~np.isnan(stays.risk)
    return round(float(stays.risk[scored].mean()), 3) if enough_people(stays.person[scored]) else None


def alert_share(stays: StayArrays, threshold: float) -> float | None:
    scored = ~np.isnan(stays.risk)
    return shown_share(stays.person[scored], stays.risk[scored] >= threshold)


Sign = tuple[Kind, float, float | None, float | None]
"""A change that is large enough, its p, and what may be shown of it before and after."""


def _signs(old: Side, new: Side, place: int, which: Input) -> Iterator[Sign]:
    sides = old.stays, new.stays

    def shares(kind: Kind, marks: list[np.ndarray], among: list[np.ndarray] | None = None) -> Sign:
        people = [side.person[among[at]] if among else side.person for at, side in enumerate(sides)]
        before, after = map(shown_share, people, marks)
        return kind, _fisher(old, new, *marks), before, after

    charted, filled = ([getattr(side, name)[:, place] > 0 for side in sides] for name in ("rows", "values"))
    if charted[1].mean() < THINNER * charted[0].mean():
        yield shares("missing", charted)
    if filled[1].mean() < THINNER * filled[0].mean():
        yield shares("blank", filled)
    valued = all(enough_people(side.person[has]) for side, has in zip(sides, filled, strict=True))
    before, after = old.sorted[place], new.sorted[place]
    if valued:
        values = [side.value[has, place] for side, has in zip(sides, filled, strict=True)]
        middles = [float(each[len(each) // 2]) for each in (before, after)]
        if which.ordered:
            above, p = _ranks(old, new, before, after)
            scaled = min(middles) > 0 and max(middles) >= FACTOR * min(middles)
            if abs(above - 0.5) >= (APART_WITH_FACTOR if scaled else APART):
                yield "scale", p, _typical(before), _typical(after)
            end = int(TAIL * len(before))
            outside = [(each < before[end]) | (each > before[-1 - end]) for each in values]
            if outside[1].mean() >= MANY_OUTSIDE:
                yield shares("outliers", outside, filled)
        same = [each == middles[1] for each in values]
        if same[1].mean() >= STUCK and same[0].mean() <= VARIED:
            yield shares("stuck", same, filled)
    field, having = ("values", filled) if len(before) else ("rows", charted)
    counts = [getattr(side, field)[has, place] for side, has in zip(sides, having, strict=True)]
    if (
        all(map(len, counts))
        and counts[1].mean() < THINNER * counts[0].mean()
        and all(enough_people(side.person[has]) for side, has in zip(sides, having, strict=True))
    ):
        p = _ranks(old, new, np.sort(counts[0]), np.sort(counts[1]))[1]
        yield "thinned", p, round(float(counts[0].mean()), 1), round(float(counts[1].mean()), 1)


def _conversion(old: Side, new: Side, place: int) -> float | None:
    """The p of a change in how much the import converts, 1 for a small one, and None where it can't be told."""
    shares = [side.stays.converted[side.stays.values[:, place] > 0, place] for side in (old, new)]
    shares = [each[~np.isnan(each)] for each in shares]
    if min(map(len, shares)) < FEW:
        return None
    if abs(shares[1].mean() - shares[0].mean()) < CONVERTED:
        return 1.0
    return _fisher(old, new, *(np.arange(len(each)) < round(float(each.sum())) for each in shares))


def _typical(values: np.ndarray) -> float:
    """The mean of the middle half, and of at least five, so that it is nobody's own."""
    cut = min(len(values) // 4, (len(values) - FEW) // 2)
    return float(f"{values[cut : len(values) - cut].mean():.3g}")


def _fisher(old: Side, new: Side, before: np.ndarray, after: np.ndarray) -> float:
    """Two-sided, on counts that are reduced for repeated people."""
    from scipy.stats import hypergeom

    (had, of), (have, among) = (
        (round(marks.sum() / side.clustering), round(len(marks) / side.clustering))
        for side, marks in ((old, before), (new, after))
    )
    if not (of and among):
        return 1.0
    urn = of + among, had + have, among
    return 2 * float(min(hypergeom.cdf(have, *urn), hypergeom.sf(have - 1, *urn)))


def _ranks(old: Side, new: Side, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The chance that a new value exceeds an old one, and Mann and Whitney's two-sided p. Both come sorted."""
    above = (
        (np.searchsorted(before, after) + np.searchsorted(before, after, "right")).mean() / 2 / len(before)
    )
    variance = (old.clustering / len(before) + new.clustering / len(after)) / 12
    return float(above), 2 * float(ndtr(-abs(above - 0.5) / np.sqrt(variance)))
