"""One run of a watch, as a pure function of what it remembers and of the stays' arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

from tee4ehr.analysis.watching import budget, outcomes
from tee4ehr.analysis.watching.feed import Side, alert_share, feed_changes, mean_risk, risk_changes
from tee4ehr.analysis.watching.records import BROKEN, Change, Finding, Look, Memory, Scores
from tee4ehr.analysis.watching.stays import Input, StayArrays


@dataclass(frozen=True)
class Batch:
    """The new stays of a period, or of an append."""

    number: int
    label: str
    stays: StayArrays
    complete: bool = True
    content: str = ""


class Watcher:
    def __init__(
        self, baseline: StayArrays, periods: Sequence[StayArrays], inputs: Sequence[Input], threshold: float
    ) -> None:
        """`periods` are the baseline's stays again, period by period."""
        self.inputs, self.threshold, self.baseline = inputs, threshold, Side.of(baseline)
        self.blanks = outcomes.usual_blanks(periods)
        ready = [found for each in periods if (found := outcomes.known(each, self.blanks))]
        stays = outcomes.Known.joined(ready) if ready else None
        enough = stays is not None and stays.fewer >= outcomes.LEAST_OUTCOMES
        self.reference = outcomes.Reference(stays) if stays and enough else None

    @property
    def scores(self) -> Scores:
        return self._scores(self.baseline.stays, self.reference.stays if self.reference else None)

    def run(self, memory: Memory, batches: Sequence[Batch], unread: Sequence[Input] = ()) -> Memory:
        """Looks at each batch that is new or has changed, and tests each one's outcomes once, when they are in.

        `unread` are the inputs that the model no longer takes from the cohort.
        """
        said = {each.id for each in memory.open}
        findings = {each.id: each for each in memory.findings}
        looks = {each.number: each for each in memory.looks}
        latest = max(looks, default=None)
        judged = max((each.number for each in memory.looks if each.judged), default=None)
        ready: list[tuple[set[str], outcomes.Known]] = []
        raised: set[str] = set()
        ranked = memory.ranked
        for batch in batches:
            look, known = looks.get(batch.number), outcomes.known(batch.stays, self.blanks)
            current = latest is None or batch.number >= latest
            if look is None or look.content != batch.content:
                tested = self._without_outcomes(batch, _open(findings), unread if current else ())
                if current:
                    raised |= _note(findings, tested, batch.label)
                shown = _open(findings) if current else look.findings if look else ()
                look = Look(
                    number=batch.number,
                    label=batch.label,
                    stays=len(batch.stays),
                    complete=batch.complete,
                    content=batch.content,
                    judged=bool(look and look.judged),
                    broken=_spoilt(tested),
                    findings=shown,
                )
            if self.reference and known and batch.complete and not look.broken:
                faults = {key for key in look.findings if findings[key].kind in BROKEN}
                ready.append((faults, known))
                if not look.judged and (judged is None or batch.number > judged):
                    # What a fault did to the risks is not held against the model once it is mended.
                    pooled = [stays for had, stays in ready if had <= faults]
                    tested = outcomes.outcome_changes(self.reference, pooled, _open(findings))
                    raised |= _note(findings, tested, batch.label)
                    ranked = "ranking" in tested
                    holding = [key for key, change in tested.items() if change]
                    others = [key for key in look.findings if key not in tested]
                    look = look.model_copy(update={"findings": (*others, *holding)})
                look = look.model_copy(update={"judged": True})
            if look is not looks.get(batch.number) or known or batch.complete != look.complete:
                scores = self._scores(batch.stays, known).model_dump()
                looks[batch.number] = look.model_copy(update=scores | {"complete": batch.complete})
        return Memory(
            looks=tuple(looks[number] for number in sorted(looks)),
            findings=_told(findings, said, raised),
            ranked=ranked,
        )

    def _without_outcomes(self, batch: Batch, still: Sequence[str], unread: Sequence[Input]) -> budget.Tested:
        new = Side.of(batch.stays)
        tested = dict(feed_changes(self.baseline, new, self.inputs, still))
        for each in unread:
            key = f"feed:{each.key}"
            if (found := tested.get(key)) is None or found.kind not in BROKEN:
                tested[key] = Change(id=key, kind="unread", subject=each.name)
        return tested | dict(risk_changes(self.baseline, new, self.threshold, still))

    def _scores(self, stays: StayArrays, known: outcomes.Known | None) -> Scores:
        return Scores(
            risk=mean_risk(stays),
            alerts=alert_share(stays, self.threshold),
            observed_expected=known.observed_expected if known else None,
            auroc=known.auroc if known else None,
        )


def news(before: Memory, after: Memory) -> list[Finding]:
    """What a run tells: the open findings, those that it resolved, and as new those that came and went in it."""
    said = {each.id for each in before.open}
    return [
        each.model_copy(update={"status": "new"}) if each.fleeting else each
        for each in after.findings
        if each.status != "resolved" or each.fleeting or each.id in said
    ]


def _open(findings: dict[str, Finding]) -> tuple[str, ...]:
    return tuple(key for key, each in findings.items() if each.status != "resolved")


def _spoilt(tested: budget.Tested) -> bool:
    """Whether the feed has a fault, unless the risks and alerts were tested and held."""
    moved = any(key not in tested or tested[key] for key in ("risks", "alerts"))
    return moved and any(each.kind in BROKEN for each in tested.values() if each)


def _note(findings: dict[str, Finding], tested: budget.Tested, label: str) -> set[str]:
    """Returns the ids of those that hold."""
    for key, change in tested.items():
        old = findings.get(key)
        if change:
            since = old.since if old and old.status != "resolved" else label
            findings[key] = Finding(**change.model_dump(), status="new", since=since)
        elif old:
            findings[key] = old.model_copy(update={"status": "resolved"})
    return {key for key, change in tested.items() if change}


def _told(findings: dict[str, Finding], said: set[str], raised: set[str]) -> tuple[Finding, ...]:
    """An open finding is new unless the last run had it open too. The feed's come first."""
    broken = tuple(key for key in _open(findings) if findings[key].kind in BROKEN)
    told = [
        each.model_copy(update={"fleeting": each.id in raised - said})
        if each.status == "resolved"
        else each.model_copy(
            update={
                "status": "ongoing" if each.id in said else "new",
                "explained_by": () if each.kind in (*BROKEN, "converted") else broken,
            }
        )
        for each in findings.values()
    ]
    return tuple(sorted(told, key=lambda each: (each.status == "resolved", each.kind not in BROKEN)))
