"""A watch's records, in words. No code reads them."""

from itertools import dropwhile

import pandas as pd

from drift.text import count, some
from tee4ehr.analysis.watching.records import BROKEN, Action, Baseline, Finding, Watch, action_for

SHARE, AMOUNT = ".1%", "g"
WORDS = {
    "missing": ("{} is missing for more stays", "Stays that have it", SHARE),
    "blank": ("{} arrives without a value that the model can read", "Stays with a value", SHARE),
    "unread": ("The model no longer reads {}, as its unit or scale doesn't fit", "", SHARE),
    "scale": ("{} is on another scale, as with a new unit", "A typical value", AMOUNT),
    "outliers": ("{} has many values beyond its usual range", "Stays beyond it", SHARE),
    "stuck": ("{} has the same value for nearly everyone", "Stays with that value", SHARE),
    "thinned": ("{} is charted less often", "Entries per stay", AMOUNT),
    "converted": ("{} arrives in another unit, and the import brought it to the stored one", "", SHARE),
    "risks": ("The risks have shifted", "Mean risk", SHARE),
    "alerts": ("The alerts have shifted", "Stays with an alert", SHARE),
    "calibration:more": ("More stays have the outcome at the same risk", "Observed over expected", ".2f"),
    "calibration:fewer": ("Fewer stays have the outcome at the same risk", "Observed over expected", ".2f"),
    "ranking": ("The model ranks stays less well", "AUROC", ".3f"),
}
GUARANTEE = "Over any twelve looks without a change, at most 5% of watches raise anything."


def title(finding: Finding) -> str:
    if finding.kind == "missing" and finding.after == 0:
        return f"{finding.subject} is missing for every stay"
    return WORDS[finding.id if finding.kind == "calibration" else finding.kind][0].format(finding.subject)


def sentence(finding: Finding) -> str:
    _, measure, pattern = WORDS[finding.id if finding.kind == "calibration" else finding.kind]
    if finding.status == "resolved" or finding.fleeting:
        return f"{title(finding)}. That began with {finding.since}, and is over."
    text = f"{title(finding)}, since {finding.since}."
    if finding.before is not None and finding.after is not None:
        text += f" {measure}: {finding.after:{pattern}}, against {finding.before:{pattern}} in the baseline."
    if finding.successor:
        text += f" It now comes as {finding.successor}, which the model doesn't read."
    return text + " The broken feed may explain it." * bool(finding.explained_by)


def advice(watch: Watch) -> tuple[Action, str]:
    action, reason = _advice(watch)
    if over := [f"{title(each)} ({each.since})" for each in watch.memory.findings if each.fleeting]:
        reason += f" Came and went among the latest stays, so check their risks: {some(over, 5)}."
    return action, reason


def _advice(watch: Watch) -> tuple[Action, str]:
    action, causes = action_for(list(watch.memory.findings))
    if not causes:
        looked = bool(watch.memory.looks)
        return (
            action,
            "No finding is open." if looked else "The baseline is set, and there are no new stays yet.",
        )
    first, subjects = causes[0], some(dict.fromkeys(each.subject for each in causes), 5)
    if first.kind in BROKEN:
        return action, f"The model no longer gets {subjects} as it did, so its risks can't be trusted."
    sound = (
        "neither the feed nor the ranking shows a fault"
        if watch.memory.ranked
        else "the feed shows no fault. There were too few outcomes to test the ranking"
    )
    reasons = {
        "converted": f"The unit of {subjects} has changed. The import converted it: confirm that the unit is right.",
        "ranking": "The model ranks stays less well than in the baseline, which recalibrating can't mend.",
        "calibration": f"{title(first)}, and {sound}.",
    }
    other = "The risks or alerts have shifted, but the feed looks sound, so the patients may have changed."
    reason = reasons.get(first.kind, other)
    return action, f"{reason} {_stays_to_adapt_on(watch, first.since)}" if action in (
        "recalibrate",
        "retrain",
    ) else reason


def _stays_to_adapt_on(watch: Watch, since: str) -> str:
    """Earlier ones would dilute the change."""
    text = f"Adapt on the stays since {since}"
    if watch.plan.period:
        text += f" (admitted={pd.Period(since).start_time:%Y-%m}..)"
    later = dropwhile(lambda look: look.label != since, watch.memory.looks)
    broken = [each.label for each in later if each.broken]
    return f"{text}, without {some(broken, 5)}, when the feed was broken." if broken else f"{text}."


def baseline_sentence(baseline: Baseline) -> str:
    span = f", admitted from {baseline.first} to {baseline.last}" if baseline.first else ""
    text = f"The baseline is {count(baseline.stays, 'stay')}{span}."
    if baseline.observed_expected is not None:
        text += (
            f" Its observed over expected is {baseline.observed_expected:.2f}: only a change is a finding."
        )
    if baseline.threshold is not None:
        text += f" An alert is a risk of {baseline.threshold:.1%} or more, the model's threshold."
    return text


def limits(watch: Watch) -> list[str]:
    """What the watch can't see, or not yet."""
    looks = watch.memory.looks
    lines: list[str] = []
    if not looks:
        return lines
    if watch.baseline.risk is None or looks[-1].risk is None:
        lines.append("Too few held-out stays have a risk, so only the feed is tested.")
    elif watch.detectable is None:
        lines.append("Too few outcomes of held-out stays are known to test calibration and ranking.")
    else:
        lines.append(
            "The smallest change that three looks would catch, 9 times in 10, is "
            f"{watch.detectable:.1f} times the odds of the outcome."
        )
        if due := [each.label for each in looks if not (each.judged or each.broken)]:
            lines.append(f"Not yet tested on outcomes, as stays or outcomes are still due: {some(due, 5)}.")
    if broken := [each.label for each in looks[-12:] if each.broken]:
        lines.append(f"Not tested on outcomes, as the feed was broken: {some(broken, 5)}.")
    latest = f"The latest look is {looks[-1].label}, with {count(looks[-1].stays, 'stay')}."
    if (ratio := looks[-1].observed_expected) is not None:
        latest += f" Observed over expected is {ratio:.2f}, without stays admitted too lately to count."
    return [*lines, latest]
