"""Every measure by group, and the gaps that exceed chance.

Each group is tested against the rest of the stays. Bonferroni's correction covers all groups and measures, so
where the groups are alike, at most about 1 card in 20 marks any gap.
"""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from drift.options import Frozen
from drift.prepared.headcount import people_in
from drift.statistics.budget import ALPHA
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample
from tee4ehr.analysis.paired_comparison import Strata
from tee4ehr.analysis.validation.decisions import alert_measures, intervals
from tee4ehr.analysis.validation.estimates import Estimate, chance_of_gap
from tee4ehr.training.minimum_events import FEWEST

Measures = dict[str, Estimate | None]
Tested = dict[str, tuple[Interval | None, float | None]]
"""Each measure, and the p-value of its gap to the rest, with the sign of that gap."""


class Group(Frozen):
    fact: str
    level: str
    patients: int
    positives: int
    expected: float
    measures: dict[str, Interval]
    """Those that it has enough outcomes for."""
    gaps: dict[str, str]
    """The measures that are `higher` or `lower` than the rest's, by more than chance."""


class Groups:
    """What no threshold changes is worked out once."""

    def __init__(
        self, sample: Sample, risk: np.ndarray, strata: Strata, score: np.ndarray | None = None
    ) -> None:
        self.sample, self.risk, self.strata, self.score = sample, risk, strata, score
        self._people = {
            key: (self._fewest(members), self._fewest(~members)) for key, members in strata.items()
        }
        self._shown = {
            key for key, members in strata.items() if people_in(sample.persons[members]) >= 2 * FEWEST
        }

    def at(self, threshold: float) -> list[Group]:
        alerts = self._tested(partial(self._alerts, threshold))
        found = {key: self._fixed[key] | alerts[key] for key in self.strata}
        levels = Counter(fact for fact, _ in found)
        tests = sum(  # Two levels are each other's rest, and make one test.
            (p is not None) / (2 if levels[fact] == 2 else 1)
            for (fact, _), each in found.items()
            for _, p in each.values()
        )
        return [
            Group(
                fact=fact,
                level=level,
                patients=int(members.sum()),
                positives=int(self.sample.outcome[members].sum()),
                expected=float(self.risk[members].sum()),
                measures={name: value for name, (value, _) in found[fact, level].items() if value},
                gaps={
                    name: "higher" if p > 0 else "lower"
                    for name, (_, p) in found[fact, level].items()
                    if p is not None and abs(p) * tests < ALPHA
                },
            )
            for (fact, level), members in self.strata.items()
        ]

    @cached_property
    def _fixed(self) -> dict[tuple[str, str], Tested]:
        return self._tested(self._accuracy)

    def _accuracy(self, members: np.ndarray) -> Measures:
        sample, risk = self.sample[members], self.risk[members]
        found = {"observed_expected": Estimate.quotient(sample.outcome, risk, sample, "ratio")}
        if not sample.enough:
            return found
        found["brier"] = Estimate.quotient((sample.outcome - risk) ** 2, np.ones(len(risk)), sample, "ratio")
        found["auroc"] = Estimate.auroc(sample, risk)
        if self.score is not None and (paired := self.sample[both := members & ~np.isnan(self.score)]).enough:
            found["lead"] = Estimate.auroc(paired, self.risk[both]) - Estimate.auroc(paired, self.score[both])
        return found

    def _alerts(self, threshold: float, members: np.ndarray) -> Measures:
        sample, alert = self.sample[members], self.risk[members] >= threshold
        found = alert_measures(sample, alert, threshold)
        if not sample.enough:
            return {"alerts_per_100": found["alerts_per_100"]}
        return found if people_in(sample.persons[alert]) >= FEWEST else found | {"ppv": None}

    def _tested(self, measure: Callable[[np.ndarray], Measures]) -> dict[tuple[str, str], Tested]:
        everyone, tested = measure(np.ones(len(self.risk), dtype=bool)), {}
        for key, members in self.strata.items():
            inside, outside = self._people[key]
            own, chances = measure(members) if key in self._shown else {}, {}
            # Few outcomes where many were expected are a finding too.
            expected = min(self.risk[members].sum(), (1 - self.risk[members]).sum())
            people = min(inside if inside >= FEWEST else int(expected), outside)
            rest = measure(~members) if own and people >= FEWEST else {}
            for name, ours in own.items():
                if ours and (theirs := rest.get(name)) and (whole := everyone[name]):
                    p = max(chance_of_gap(ours, theirs, whole, people), np.finfo(float).tiny)
                    chances[name] = float(np.copysign(p, ours.value - theirs.value))
            tested[key] = {name: (value, chances.get(name)) for name, value in intervals(own).items()}
        return tested

    def _fewest(self, members: np.ndarray) -> int:
        """The people with the outcome, or without it if they are fewer."""
        sample = self.sample[members]
        return min(people_in(sample.persons[sample.outcome == each]) for each in (0, 1))
