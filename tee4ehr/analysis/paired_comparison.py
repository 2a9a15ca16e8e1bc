"""Which of two models ranks risk better, and for whom.

Each test is DeLong's for two AUROCs on the same stays, with the variance summed by person. Where
no model is better for anyone, at most about 1 comparison in 20 names one.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from drift.options import Frozen
from drift.statistics.auroc import placements
from drift.statistics.budget import ALPHA
from drift.text import count, listed
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample

Strata = Mapping[tuple[str, str], np.ndarray]


class AurocDifference(Frozen):
    """Between two models' AUROCs, in one stratum or, without a `fact`, overall."""

    fact: str | None = None
    level: str | None = None
    patients: int
    positives: int
    first_auroc: float
    second_auroc: float
    lead: Interval
    """The first's minus the second's. The interval is widened for all the tests of the comparison."""
    better: str | None
    """The model that is ahead by more than chance."""

    @property
    def whom(self) -> str:
        return "Everyone" if self.fact is None else f"{self.fact}: {self.level}"


class PairedComparison(Frozen):
    first: str
    second: str
    overall: AurocDifference
    strata: tuple[AurocDifference, ...]
    """Those with enough outcomes."""


def compare_pairs(
    risks: Sequence[tuple[str, np.ndarray]], sample: Sample, strata: Strata
) -> list[PairedComparison]:
    """Of every pair of models. Half of the 5% goes to the overall tests, and the strata share the other half."""
    pairs = list(combinations(risks, 2)) if sample.enough else []
    tested = {key: members for key, members in strata.items() if not members.all() and sample[members].enough}
    alpha = ALPHA / max(len(pairs), 1) / (2 if tested else 1)
    found = []
    for pair in pairs:
        (first, ours), (second, theirs) = pair
        within = (
            _difference(
                [(first, ours[members]), (second, theirs[members])], sample[members], alpha / len(tested)
            ).model_copy(update={"fact": fact, "level": level})
            for (fact, level), members in tested.items()
        )
        overall = _difference(pair, sample, alpha)
        found.append(PairedComparison(first=first, second=second, overall=overall, strata=tuple(within)))
    return found


def _difference(pair: Sequence[tuple[str, np.ndarray]], sample: Sample, alpha: float) -> AurocDifference:
    from scipy.special import stdtrit

    (first, ours), (second, theirs) = ((name, placements(sample.outcome, risk)) for name, risk in pair)
    person = np.unique(sample.persons, return_inverse=True)[1]
    pull, people = np.zeros(person.max() + 1), []
    for outcome, sign in ((0, -1), (1, 1)):  # A stay without the outcome that outranks more lowers the AUROC.
        own, apart = person[sample.outcome == outcome], ours[outcome] - theirs[outcome]
        people.append(len(np.unique(own)))
        unbiased = np.sqrt(people[-1] / (people[-1] - 1))
        pull += sign * unbiased * np.bincount(own, apart - apart.mean(), len(pull)) / len(own)
    lead = float(ours[1].mean() - theirs[1].mean())
    margin = float(stdtrit(min(people) - 1, 1 - alpha / 2) * np.sqrt(pull @ pull))
    return AurocDifference(
        patients=len(person),
        positives=len(ours[1]),
        first_auroc=ours[1].mean(),
        second_auroc=theirs[1].mean(),
        lead=Interval(value=lead, low=max(lead - margin, -1), high=min(lead + margin, 1)),
        better=first if lead > margin else second if lead < -margin else None,
    )


def in_words(compared: PairedComparison) -> str:
    overall, names = compared.overall, (compared.first, compared.second)
    ahead = {name: [each.whom for each in compared.strata if each.better == name] for name in names}
    aurocs = [f"{overall.first_auroc:.3f}", f"{overall.second_auroc:.3f}"]
    if overall.better:
        (winner, high), (loser, low) = sorted(
            zip(names, aurocs, strict=True), key=lambda each: each[0] != overall.better
        )
        said = [f"'{winner}' ranks risk better than '{loser}' overall (AUROC {high} against {low})."]
    else:
        said = [f"Overall, '{names[0]}' and '{names[1]}' can't be told apart (AUROC {listed(aurocs)})."]
    for name, groups in ahead.items():
        if groups:
            said.append(f"'{name}' is better for {'; '.join(groups)}.")
    if unsure := sum(each.better is None for each in compared.strata):
        other = "other " * any(ahead.values())
        said.append(f"In {count(unsure, f'{other}group')}, the difference may be chance.")
    return " ".join(said)
