"""What a watch finds and remembers. All of it is aggregates, and none is of one to four people."""

from typing import Literal

from drift.options import Frozen

Period = Literal["month", "quarter", "year"]
Action = Literal["nothing", "fix the feed", "recalibrate", "retrain"]
Status = Literal["new", "ongoing", "resolved"]
Kind = Literal[
    "missing",
    "blank",
    "thinned",
    "scale",
    "outliers",
    "stuck",
    "unread",
    "converted",
    "risks",
    "alerts",
    "calibration",
    "ranking",
]
BROKEN: tuple[Kind, ...] = ("missing", "blank", "unread", "scale", "outliers", "stuck", "thinned")
"""The kinds that mean that the model no longer gets what it got in the baseline, the gravest first."""


class Change(Frozen):
    """Its `id` names what changed, and is the same whenever that changes."""

    id: str
    kind: Kind
    subject: str = ""
    """The variable or the patient column."""
    before: float | None = None
    after: float | None = None
    successor: str | None = None
    """A variable that appeared as this one went."""


class Finding(Change):
    status: Status
    since: str
    """The look that raised it."""
    explained_by: tuple[str, ...] = ()
    """The findings about the feed that may account for it."""
    fleeting: bool = False
    """Whether it began and ended within the latest run, so that no run had it open."""


class Scores(Frozen):
    """Of held-out stays."""

    risk: float | None = None
    alerts: float | None = None
    observed_expected: float | None = None
    auroc: float | None = None


class Look(Scores):
    """The new stays of one period, or of one append."""

    number: int
    label: str
    stays: int
    complete: bool
    content: str = ""
    """A hash of all its stays together, by which a later run knows that there is nothing new."""
    judged: bool = False
    """Whether its outcomes have been tested."""
    broken: bool = False
    """Whether a fault of the feed came with other risks or alerts, so that its outcomes are left out."""
    findings: tuple[str, ...] = ()
    """The ids of those that were open."""


class Baseline(Scores):
    """As it was when it was settled."""

    stays: int
    first: str | None = None
    last: str | None = None
    """Its first and last month of admission."""
    threshold: float | None = None
    """The risk from which a stay has an alert."""


class Memory(Frozen):
    looks: tuple[Look, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The latest state of all that were ever raised."""
    ranked: bool = False
    """Whether the latest test on outcomes had enough of them to test the ranking."""

    @property
    def open(self) -> list[Finding]:
        return [each for each in self.findings if each.status != "resolved"]


class Plan(Frozen):
    """Which stays are the baseline, and which are new."""

    period: Period | None
    """None without dates: each append is then a look."""
    parts: int
    """The baseline's stays came with the first so many imports and appends."""
    first: int | None = None
    last: int | None = None
    """The numbers of its first and last period, where they limit it."""


class Watch(Frozen):
    """The file in the workspace."""

    format_version: Literal[1] = 1
    model: str
    cohort: str
    question: str
    """A hash of the model and the cohort's task. Another one starts the watch anew."""
    records: str | None
    deliveries: tuple[str, ...]
    """One for each import and append, so that they keep their numbers if one is erased."""
    read: tuple[str, ...]
    """The keys of the inputs that the model read at the start."""
    plan: Plan
    baseline: Baseline
    memory: Memory = Memory()
    fingerprint: str = ""
    """The cohort's at the latest run."""
    detectable: float | None = None
    """The odds ratio that three looks would show nine times in ten."""


def action_for(findings: list[Finding]) -> tuple[Action, list[Finding]]:
    """The one thing to do, and the open findings that ask for it."""
    order: list[tuple[Action, tuple[Kind, ...]]] = [
        ("fix the feed", BROKEN),
        ("retrain", ("ranking",)),
        ("recalibrate", ("calibration",)),
        ("fix the feed", ("converted",)),
        ("nothing", ("risks", "alerts")),
    ]
    still = [each for each in findings if each.status != "resolved"]
    for action, kinds in order:
        if causes := [each for kind in kinds for each in still if each.kind == kind]:
            return action, causes
    return "nothing", []
