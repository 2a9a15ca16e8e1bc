"""The one step between a model card and its report: whatever rests on 1 to 4 people goes.

Every count in the report is of a set of stays, split by outcome. A `Ledger` holds those sets, and admits no new one
that differs from an earlier one by a few people.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from drift.prepared.headcount import people_in
from drift.small_counts import FEW, few
from tee4ehr.analysis.card import Performance
from tee4ehr.analysis.evaluation.bootstrap import Curve, Sample
from tee4ehr.analysis.validation import Validation
from tee4ehr.analysis.validation.against import PairedDecision
from tee4ehr.analysis.validation.decisions import THRESHOLDS, Decision, DecisionCurve
from tee4ehr.analysis.validation.estimates import Estimate
from tee4ehr.analysis.validation.flow import Stage
from tee4ehr.analysis.validation.groups import Group
from tee4ehr.analysis.validation.inputs import Input
from tee4ehr.analysis.validation.wording import ALERTS

FEWEST_IN_A_BAND, MOST_BANDS = 20, 20


@dataclass
class Ledger:
    sample: Sample
    shown: list[np.ndarray] = field(default_factory=list)

    def is_small(self, stays: np.ndarray) -> bool:
        """Whether 1 to 4 of their people have the outcome, or lack it."""
        outcome, persons = self.sample.outcome[stays], self.sample.persons[stays]
        return bool(few([people_in(persons[outcome == each]) for each in (0, 1)]).any())

    def admit(self, *sets: np.ndarray) -> bool:
        """All of them, or none."""
        shown = [np.ones(len(self.sample.outcome), dtype=bool), *self.shown]
        for new in sets:
            for old in shown:
                cells = [new & old, new & ~old, ~new & ~old, ~new & old]
                # Where one cell is empty, the two totals tell all the others.
                if not all(cell.any() for cell in cells) and any(map(self.is_small, cells)):
                    return False
            shown.append(new)
        self.shown = shown[1:]
        return True


@dataclass(frozen=True)
class SharedCard:
    model: Performance
    """Its curves have a point for each band of risk."""
    curve: DecisionCurve
    decisions: list[Decision]
    """At the bands' edges."""
    decision: Decision | None
    counts_both: bool
    """Whether the stays that have the score in use may be counted."""
    paired: PairedDecision | None
    groups: list[Group]
    groups_left_out: bool


def shared_card(validation: Validation, performance: Performance, threshold: float) -> SharedCard:
    sample, risk, found = validation.sample, validation.risk, validation.at(threshold)
    ledger, alert = Ledger(sample), risk >= threshold
    has_threshold = ledger.admit(alert)
    counts_both = ledger.admit(validation.both)
    paired = _paired(ledger, validation, found.paired, threshold) if has_threshold and counts_both else None
    groups = _groups(ledger, validation, found.groups, alert if has_threshold else None)
    cuts = _cuts(ledger, risk, [threshold] * has_threshold)
    return SharedCard(
        model=_banded(performance, sample, risk, cuts),
        curve=DecisionCurve.of(sample.outcome, risk, at=np.array(cuts)),
        decisions=[Decision.of(sample, risk >= cut, cut) for cut in cuts],
        decision=found.decision if has_threshold else None,
        counts_both=counts_both,
        paired=paired,
        groups=groups,
        groups_left_out=len(groups) < len(found.groups),
    )


def shared_flow(stages: Sequence[Stage]) -> list[Stage]:
    """A step that leaves out few people is joined to the next that leaves out many, or else to the last that did."""
    joined = [stages[0]]
    for stage in stages[1:]:
        joined.append(_joined(joined.pop(), stage) if few(joined[-1].people_left_out) else stage)
    while len(joined) > 1 and few(joined[-1].people_left_out):
        last = joined.pop()
        joined.append(_joined(joined.pop(), last))
    return joined


def shared_inputs(inputs: Sequence[Input]) -> list[Input]:
    """A share of few people, or of all but a few, is blank. What few people have isn't named."""
    blank = {"share": 0, "people": 0, "people_without": 0}
    unnamed = blank | {"source": "", "source_unit": "", "here": None}
    return [
        each.model_copy(update=unnamed if each.people < FEW else blank if few(each.people_without) else {})
        for each in inputs
    ]


def _joined(first: Stage, second: Stage) -> Stage:
    return replace(
        second,
        criterion=f"{first.criterion}; {second.criterion}",
        left_out=first.left_out + second.left_out,
        people_left_out=max(first.people_left_out, second.people_left_out),
    )


def _paired(
    ledger: Ledger, validation: Validation, paired: PairedDecision | None, threshold: float
) -> PairedDecision | None:
    if not (paired and (alerts := validation.alerts_of_both(threshold))):
        return None
    ours, theirs = np.zeros((2, len(validation.both)), dtype=bool)
    ours[validation.both], theirs[validation.both] = alerts
    if not ledger.admit(ours, theirs):
        return None
    if ledger.is_small(ours & ~theirs) or ledger.is_small(theirs & ~ours) or ledger.is_small(ours & theirs):
        return paired.model_copy(
            update={"gain": {}}
        )  # Its intervals would count those on whom they disagree.
    return paired


def _groups(
    ledger: Ledger, validation: Validation, groups: Sequence[Group], alert: np.ndarray | None
) -> list[Group]:
    """Those that are left out are everyone less the rest, so together they must be many too."""
    shown: list[Group] = []
    for fact in dict.fromkeys(each.fact for each in groups):
        own = [each for each in groups if each.fact == fact and each.measures]
        members = {each.level: validation.strata[fact, each.level] for each in own}
        kept = _admitted(ledger, members, [np.ones(len(validation.risk), dtype=bool)])
        alerted = (
            []
            if alert is None
            else _admitted(ledger, {level: members[level] for level in kept}, [alert, ~alert])
        )
        for each in own:
            if each.level in kept:
                measures = {
                    name: value
                    for name, value in each.measures.items()
                    if each.level in alerted or name not in ALERTS
                }
                gaps = {name: way for name, way in each.gaps.items() if name in measures}
                shown.append(each.model_copy(update={"measures": measures, "gaps": gaps}))
    return shown


def _admitted(ledger: Ledger, members: dict[str, np.ndarray], parts: Sequence[np.ndarray]) -> list[str]:
    """The largest levels whose stays can be counted within each of the parts, as can those of all the others."""
    levels = [
        level for level, own in members.items() if not any(ledger.is_small(own & part) for part in parts)
    ]
    levels.sort(key=lambda level: -members[level].sum())
    while levels:
        sets = [members[level] for level in levels]
        sets.append(~np.any(sets, axis=0))
        if ledger.admit(*(each & part for each in sets for part in parts)):
            break
        levels.pop()
    return levels


def _cuts(ledger: Ledger, risk: np.ndarray, cuts: list[float]) -> list[float]:
    """Round risks that cut the stays into bands. All curves share them, so that none can be set against another."""
    fewest, ranked = max(FEWEST_IN_A_BAND, len(risk) // MOST_BANDS), np.sort(risk)
    for cut in THRESHOLDS[::-1].tolist():
        edges = np.append(np.searchsorted(ranked, cuts), [0, len(risk)])
        if np.abs(edges - np.searchsorted(ranked, cut)).min() >= fewest and ledger.admit(risk >= cut):
            cuts = [*cuts, cut]
    return sorted(cuts)


def _banded(performance: Performance, sample: Sample, risk: np.ndarray, cuts: list[float]) -> Performance:
    def curve(x: list[float], among: Sequence[tuple[np.ndarray, np.ndarray]]) -> Curve:
        shares = [Estimate.quotient(those & whole, whole, sample, "share") for those, whole in among]
        ends = [each.interval for each in shares if each]
        return Curve(
            x=x,
            y=[each.value for each in ends],
            low=[each.low for each in ends],
            high=[each.high for each in ends],
        )

    had, band = sample.outcome == 1, np.searchsorted(cuts, risk, side="right")
    bands = [band == each for each in np.unique(band)]
    alerts = [band >= each for each in np.unique(band)[::-1]]
    nested = [np.zeros(len(risk), dtype=bool), *alerts]
    return Performance(
        observed_expected=performance.observed_expected,
        brier=performance.brier,
        auroc=performance.auroc,
        auprc=performance.auprc,
        roc=curve([each[~had].mean() for each in nested], [(each, had) for each in nested]),
        precision_recall=curve([each[had].mean() for each in alerts], [(had, each) for each in alerts]),
        calibration=curve([round(risk[each].mean(), 3) for each in bands], [(had, each) for each in bands]),
    )
