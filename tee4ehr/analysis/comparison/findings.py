"""The measures in which two groups differ by more than chance: how much, and which of them say the same."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drift.prepared.columns import commonest_first
from drift.prepared.headcount import people_behind, people_beyond, smallest
from drift.statistics.rounding import rounded
from drift.tables import as_text
from tee4ehr.analysis.comparison.measures import Kind, Measure
from tee4ehr.analysis.comparison.resampling import Contrast
from tee4ehr.analysis.comparison.sides import Sides
from tee4ehr.cohort import Cohort
from tee4ehr.workspace.threads import in_threads

HEADLINE = 5
NEGLIGIBLE = 0.1
"""A smaller standardised difference is in the headline only if there is no larger one."""
ALIKE = 0.7
"""The correlation within the groups from which two measures say the same."""
CELL = 0.75
"""What the size of a cell of C counts for against that of a test's orders, which are easier to read."""
MOST_STAYS = 4000
"""The correlations between measures are taken on a sample of this many."""
TOPICS: dict[Kind, str] = {
    "trait": "patients",
    "outcome": "patients",
    "value": "results",
    "recorded": "charting",
    "ordered": "orders",
    "rate": "orders",
    "C": "orders",
    "I": "attention",
}


@dataclass(frozen=True)
class Finding:
    """`kind`, `subject`, `level`, `unit` and `source` are its measure's."""

    kind: Kind
    subject: str
    level: str
    unit: str
    source: str
    statistic: str
    """What `figures` are: "share", "rate", "median", "mean" or "median year"."""
    figures: tuple[float, float]
    people: tuple[int, int]
    """The fewest that each figure rests on."""
    higher: int
    """The group, 0 or 1, that has more."""
    effect: float
    """The standardised difference of the first group from the second. Infinite, if neither varies."""
    low: float
    high: float
    p_adjusted: float
    family: int
    """Equal for findings that say much the same."""
    separates: bool
    """Whether the groups have no value of this patient column in common, as when they were chosen by it."""
    follows_orders: bool
    """Whether it is a cell of I whose panels or pairs differ in number, which moves a share of pairs by itself."""


@dataclass(frozen=True)
class Findings:
    ranked: tuple[Finding, ...] = ()
    """The largest first."""
    tested: int = 0

    def leading(self) -> list[Finding]:
        """One of each family: the outcome, or else the largest, where a cell yields to what is plainer."""
        families: dict[int, list[Finding]] = {}
        for each in self.ranked:
            families.setdefault(each.family, []).append(each)
        leaders = [
            max(
                family,
                key=lambda each: (
                    each.kind == "outcome",
                    not each.follows_orders,
                    abs(each.effect) * (CELL if each.kind == "C" else 1),
                ),
            )
            for family in families.values()
        ]
        return sorted(leaders, key=lambda each: -abs(each.effect))

    def headline(self, most: int = HEADLINE) -> list[Finding]:
        """The largest of those that lead, where a topic's second counts for half and its third for a third."""
        leading = [each for each in self.leading() if not (each.separates or each.follows_orders)]
        leading = [each for each in leading if abs(each.effect) >= NEGLIGIBLE] or leading[:1]
        before, weights = Counter[str](), []
        for each in leading:
            before[TOPICS[each.kind]] += 1
            weights.append(-np.nan_to_num(abs(each.effect)) / before[TOPICS[each.kind]])
        return [leading[place] for place in np.sort(np.argsort(weights, kind="stable")[:most])]


def findings(
    measures: Sequence[Measure], found: Contrast, sides: Sides, cohort: Cohort, rows: np.ndarray
) -> Findings:
    """`found` has a ratio for each measure, and `sides` a place for each of the cohort's `rows`."""
    marked, members = np.flatnonzero(found.marked), sides.members
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.array(in_threads(lambda place: _spread(measures[place], sides), marked.tolist()))
        effect, low, high = (each[2, marked] / spread for each in (found.value, found.low, found.high))
    order = np.argsort(-np.abs(effect), kind="stable")
    chosen = [measures[place] for place in marked[order]]
    columns = {each.source for each in chosen if each.kind in ("trait", "outcome")}
    separating = {name for name in columns if _separates(cohort, name, rows[members[0]], rows[members[1]])}
    separating |= {each.source for each, size in zip(chosen, effect[order], strict=True) if np.isinf(size)}
    ranked, people = [], dict(zip(chosen, in_threads(lambda each: _people(each, sides), chosen), strict=True))
    for at, each, family in zip(order, chosen, _families(chosen, effect[order] > 0, members), strict=True):
        higher = int(effect[at] < 0)
        statistic, figures = _figures(each, found.value[:2, marked[at]], members, higher)
        first, second = people[each]
        ranked.append(
            Finding(
                each.kind,
                each.subject,
                each.level,
                each.unit,
                each.source,
                statistic,
                figures=(float(figures[0]), float(figures[1])),
                people=(first, second),
                higher=higher,
                effect=float(effect[at]),
                low=float(low[at]),
                high=float(high[at]),
                p_adjusted=float(found.p_adjusted[marked[at]]),
                family=family,
                separates=each.kind in ("trait", "outcome") and each.source in separating,
                follows_orders=each.kind == "I" and any(_moves(other, each) for other in chosen),
            )
        )
    return Findings(tuple(ranked), int(np.isfinite(found.p_adjusted).sum()))


def _moves(measure: Measure, cell: Measure) -> bool:
    """Whether it counts the cell's pairs, or the orders of one of its two panels."""
    if measure.kind == "C":
        later, earlier = cell.subject, cell.level
        return (measure.subject, measure.level) in ((later, earlier), (later, later), (earlier, earlier))
    return measure.kind in ("ordered", "rate") and bool(measure.tests & cell.tests)


def _spread(measure: Measure, sides: Sides) -> float:
    """The root of the groups' mean variance. Each stay's own ratio weighs as much as its denominator."""
    top, bottom, variances = measure.top, measure.bottom, []
    weights = bottom.at(top.stays)
    ratios = top.amounts / np.where(weights > 0, weights, 1)
    for group, (whole, stays) in enumerate(sides.totals(bottom)):
        chosen = np.flatnonzero(sides.members[group].take(top.stays) & (weights > 0))
        own, weight = ratios.take(chosen), weights.take(chosen)
        if len(own) < stays:  # The others all have a ratio of 0.
            own, weight = np.append(own, 0), np.append(weight, whole - weight.sum())
        mean = (own * weight).sum() / whole
        variances.append((own.min() < own.max()) * ((own - mean) ** 2 * weight).sum() / whole)
    return float(np.sqrt(np.mean(variances)))


def _separates(cohort: Cohort, name: str, first: np.ndarray, second: np.ndarray) -> bool:
    column, listed = cohort.patients[name], name in cohort.settings.lists
    if len(first) + len(second) > 2 * MOST_STAYS:  # A value in common is mostly found among the first stays.
        ours, theirs = (column.iloc[rows[:MOST_STAYS]].dropna() for rows in (first, second))
        if not listed and as_text(ours[ours.isin(theirs)], blanks=()).notna().any():
            return False
    ours, theirs = column.iloc[first].dropna(), column.iloc[second].dropna()
    if listed or ours.empty or theirs.empty:
        return False
    if column.dtype.kind in "iufM":
        return bool(ours.max() < theirs.min() or theirs.max() < ours.min())
    level = commonest_first(as_text(column, blanks=()))[0]
    return not (np.intersect1d(level[first], level[second]) >= 0).any()


def _families(measures: Sequence[Measure], positive: np.ndarray, members: np.ndarray) -> list[int]:
    """Each measure, the largest first, joins the first family of its topic that says the same, or else starts one.

    It says the same as the other levels of its column. Where they differ in the same direction, it also says the
    same as the tests of its panel, as a measure that it correlates with and, being a cell, as one of its tests.
    """
    sample = np.unique(np.linspace(0, members.shape[1] - 1, MOST_STAYS).astype(int))
    residuals = np.array([_residuals(each, members, sample) for each in measures], dtype=np.float32)
    leaders: list[int] = []
    families: list[int] = []
    named: dict[tuple[str, str, bool], int] = {}

    def follows(place: int, leader: int) -> bool:
        ours, theirs, agree = measures[place], measures[leader], positive[place] == positive[leader]
        if TOPICS[ours.kind] != TOPICS[theirs.kind]:
            return False
        if ours.kind in ("C", "I") and agree and ours.tests & theirs.tests:
            return True
        return bool(residuals[place] @ residuals[leader] * (1 if agree else -1) >= ALIKE)

    for place, each in enumerate(measures):
        key = (TOPICS[each.kind], each.family, each.kind == "trait" or bool(positive[place]))
        if not each.family or key not in named:
            named[key] = next((n for n, leader in enumerate(leaders) if follows(place, leader)), len(leaders))
        if named[key] == len(leaders):
            leaders.append(place)
        families.append(named[key])
    return families


def _residuals(measure: Measure, members: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """How far each stay is from what is usual in its group, scaled to a length of 1."""
    top, bottom = measure.top.at(sample), measure.bottom.at(sample)
    side = members[0, sample] + 2 * members[1, sample]
    residuals = top - bottom * (np.bincount(side, top) / np.maximum(np.bincount(side, bottom), 1e-12))[side]
    return residuals / max(float(np.linalg.norm(residuals)), 1e-6)


def _figures(
    measure: Measure, ratios: np.ndarray, members: np.ndarray, higher: int
) -> tuple[str, Sequence[float]]:
    """Of numbers the medians or, where those don't show the difference, the means."""
    if measure.numbers is None:
        return measure.scale, ratios.tolist()
    samples = [measure.numbers[member[measure.bottom.stays]] for member in members]
    medians, means = ([float(average(each)) for each in samples] for average in (np.median, np.mean))
    if measure.scale == "year":
        return "median year", medians
    shown = medians[higher] > medians[1 - higher] and rounded(medians[0]) != rounded(medians[1])
    return ("median", medians) if shown or means[higher] <= means[1 - higher] else ("mean", means)


def _people(measure: Measure, sides: Sides) -> list[int]:
    if measure.numbers is None:
        having, lacking, _ = sides.people(measure)
        return smallest(having[:2], lacking[:2]).tolist()
    found = []
    for own in sides.members[:, measure.bottom.stays]:
        numbers, who = measure.numbers[own], sides.person[measure.bottom.stays[own]]
        found.append(
            int(smallest(people_behind(numbers, who), people_beyond(numbers, np.median(numbers), who)))
        )
    return found
