"""When each stay had the outcome or ended, as far as the records can tell."""

import re
from dataclasses import dataclass

import numpy as np

from drift.tables.meanings import DEATH, plain
from drift.text import capitalised, count
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.outcomes import LongStay, Readmission
from tee4ehr.cohort.part import end_given
from tee4ehr.readers import READERS

OPEN, OUTCOME, ENDED, UNKNOWN = 0, 1, 2, -1
TIMED = 0.95
"""The share of outcomes that must have a time, or of ends that must be stated, for the rest to go with them."""
SAME_DAY = 24
"""An outcome within so many hours after the end belongs to the stay, since either may be just a date."""
PILED, FEWEST_PILED = 0.02, 5
"""So many records that stop in the very last hour were cut there."""


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Each array has an entry for every stay of the cohort."""

    hour: np.ndarray
    """Infinite for a stay that ended some time after `last_hour`."""
    event: np.ndarray
    """`OUTCOME` or `ENDED`, whichever came first; `OPEN` for a stay that was last seen then; or `UNKNOWN`."""
    titles: dict[int, str]
    """Of the events whose times can be told."""
    last_hour: float
    """Nothing can be told beyond it."""
    later: np.ndarray
    """Marks the stays that count as `ENDED` because their outcome came only afterwards."""
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Times:
    end: np.ndarray
    outcome: np.ndarray
    stated: bool
    """Whether the ends are the stays', and not just the records'."""
    cut: float
    notes: list[str]


def is_death(cohort: Cohort) -> bool:
    """By the vocabulary that the readers know a death by."""
    return bool(re.match(DEATH, plain(cohort.settings.outcome_label)))


def follow_up(cohort: Cohort) -> FollowUp:
    still_open = cohort.patients.reindex(columns=["still_open"])["still_open"].eq(True).to_numpy()
    times, had = _times(cohort, still_open), cohort.outcomes == 1
    ended = "Stay ended" if times.stated else "Record ended"
    titles, notes, last = {}, list(times.notes), times.cut
    event = np.select([still_open, had, cohort.outcomes == 0], [OPEN, OUTCOME, ENDED], UNKNOWN)
    hour, label, timed = times.end, cohort.settings.outcome_label, had & np.isfinite(times.outcome)
    later, death = np.zeros(len(had), dtype=bool), times.stated and is_death(cohort)

    if reason := _no_competitor(cohort):
        event, titles = np.where(still_open, OPEN, ENDED), {ENDED: ended}
        notes.insert(0, reason)
    elif timed.sum() >= TIMED * had.sum():
        after = timed & ~still_open & (times.outcome > times.end + SAME_DAY)
        later = after & times.stated  # A record's last row is no event that could come first.
        first = timed & ~later
        event = np.select([first, later], [OUTCOME, ENDED], event)
        hour = np.where(first, times.outcome, hour)
        titles = {OUTCOME: capitalised(label), ENDED: "Discharged alive" if death else f"{ended} without it"}
        if later.any():
            titles[OUTCOME] += ", during the stay"
        elif after.any():
            titles[ENDED] = f"{ended}, and no outcome later"
        if untimed := int((had & ~timed).sum()):
            notes.append(f"For {count(untimed, 'stay')} the outcome has no time, and counts at the end.")
    else:
        titles = {
            OUTCOME: f"{ended}: {label}",
            ENDED: "Discharged, and survived" if death else f"{ended} without it",
        }
        notes.insert(
            0, "The outcome has no time of its own, so it counts when the stay ends, even if it came later."
        )

    if not (np.isfinite(times.end) & ~still_open).any():
        told = OUTCOME in titles and timed.any() and timed.sum() >= TIMED * had.sum()
        titles, last = ({OUTCOME: titles[OUTCOME]}, float(hour[timed].max())) if told else ({}, 0.0)
        notes = ["The records don't say when stays ended, so only the outcome is shown."] if told else []
    return FollowUp(hour, np.where(np.isnan(hour), UNKNOWN, event), titles, last, later, notes)


def _no_competitor(cohort: Cohort) -> str:
    """Why the outcome can't be drawn as competing with the end of the stay."""
    if np.isnan(cohort.outcomes).all():
        return "No outcome is recorded, so only the end of the stay is shown."
    if isinstance(cohort.defined_outcome, Readmission):
        return "A readmission comes after discharge, so only the end of the stay is shown."
    if isinstance(cohort.defined_outcome, LongStay):
        return "The outcome is the length of the stay, so only the end of the stay is shown."
    return ""


def _times(cohort: Cohort, still_open: np.ndarray) -> _Times:
    patients, settings = cohort.patients, cohort.settings
    end, outcome = patients.reindex(columns=["end_hour", "outcome_hour"]).to_numpy(float, na_value=np.nan).T
    # An outcome that is read from the observations can be seen only as long as they last.
    for reader in READERS if "outcome_hour" not in patients else ():
        if (days := reader.stay_times(settings, patients)) is not None:
            end = days["end_hour"].to_numpy()
            if (
                cohort.task.outcome is None
            ):  # The reader's own outcome is one of the stay, whatever its day says.
                outcome = np.where(days["outcome_hour"] > end, end, days["outcome_hour"])
            return _Times(end, outcome, True, np.inf, ["Times are in whole days."])

    assumed = ~still_open & ~(end_given(cohort.records.table)[cohort.record_rows] | settings.simulated)
    lines = [f"For {count(int(assumed.sum()), 'stay')} the files give no end, so the last row stands for it."]
    if assumed.sum() <= (1 - TIMED) * (~still_open).sum():
        return _Times(end, outcome, True, np.inf, lines if assumed.any() else [])
    cut = _cut(end[~still_open], cohort.records.settings.window)
    return _Times(np.where(assumed & (end >= cut), np.inf, end), outcome, False, cut, lines)


def _cut(ends: np.ndarray, window: float | None) -> float:
    """The hour at which records were cut off, or stays are only known to outlast the window. Else infinity."""
    if ends.min() == window:
        return float(ends.min())
    piled = ends > ends.max() - 1
    return (
        float(ends[piled].min())
        if piled.all() or piled.sum() >= max(PILED * len(ends), FEWEST_PILED)
        else np.inf
    )
