"""The outcome and the end of the stay over the following days, as competing events."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from drift.statistics.intervals import wilson
from drift.text import count
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.follow_up import OPEN, OUTCOME, UNKNOWN, follow_up
from tee4ehr.analysis.words import SEQUENCES, words_for

NEIGHBORS, EVERYONE = "neighbors", "everyone"
COLUMNS = ["event", "group", "day", "share", "low", "high", "events", "remaining", "stays"]
FEWEST_DAYS, MOST_DAYS, SETTLED = 2, 60, 0.95
"""The curves go on until this share of all stays, and every neighbor's outcome, is settled."""
STEPS = 200


@dataclass(frozen=True, eq=False)
class Incidence:
    table: pd.DataFrame
    """For each `event` (`outcome`, `end`) and `group` (`neighbors`, `everyone`): the `share` that had it by each
    `day` after the hour, with its 95% interval, the `events` so far, and the `remaining` of the group's `stays`."""
    titles: dict[str, str]
    """Of each event in the table."""
    hour: float | None
    notes: list[str]
    """What to know when reading the curves. What concerns a neighbor comes first."""
    reason: str = ""
    """Why there are no curves. Empty where there are."""


def incidence(answer: Answer) -> Incidence:
    cohort, hour = answer.pool.cohort, answer.pool.hour

    def refused(reason: str) -> Incidence:
        return Incidence(pd.DataFrame(columns=COLUMNS), {}, hour, [], reason)

    if words_for(cohort) == SEQUENCES:
        return refused("These sequences have no outcome and no discharge to follow.")
    if hour is None:
        return refused("These stays were matched to their ends, so nothing came next: choose an hour.")
    if answer.found.empty:
        return refused("There are no neighbors to follow.")
    followed = follow_up(cohort)
    if not followed.titles:
        return refused("The records say neither when stays ended nor when the outcome came.")
    if followed.last_hour <= hour:
        return refused(f"The records don't say what happened when after hour {followed.last_hour:g}.")

    asked = {NEIGHBORS: answer.found["row"].to_numpy(), EVERYONE: answer.others}
    groups = {name: rows[followed.event[rows] != UNKNOWN] for name, rows in asked.items()}
    day, event, near = (followed.hour - hour).clip(min=0) / 24, followed.event, groups[NEIGHBORS]
    if not ((day[near] > 0) | (event[near] != OPEN)).any():
        return refused("It isn't known what happened to any of the neighbors, or when.")
    needed = [np.quantile(day[groups[EVERYONE]], SETTLED, method="lower"), *day[near][event[near] == OUTCOME]]
    last = min(np.clip(np.ceil(max(needed)), FEWEST_DAYS, MOST_DAYS), (followed.last_hour - hour) / 24)
    days = np.unique([*np.linspace(0, last, STEPS + 1), *np.arange(last), *day[near][day[near] <= last]])

    names = {code: "outcome" if code == OUTCOME else "end" for code in followed.titles}
    curves = [
        cumulative_incidence(day[rows], event[rows], code, days).assign(event=name, group=group)
        for code, name in names.items()
        for group, rows in groups.items()
    ]
    notes = list(followed.notes)
    if (shortest := cohort.patients["end_hour"].min()) > hour and shortest == cohort.settings.window:
        notes.append(f"Only stays that lasted {shortest:g} hours are in the records, so none ends sooner.")
    of_neighbors: list[str] = []
    for lost, what in (
        (
            {name: int(followed.later[rows].sum()) for name, rows in groups.items()},
            "Had the outcome only after the stay, so they count for its end",
        ),
        (
            {name: len(asked[name]) - len(rows) for name, rows in groups.items()},
            "Left out, as the outcome or its time is unknown",
        ),
        (
            {name: int((event[rows] == OPEN).sum()) for name, rows in groups.items()},
            "Still open, and counted up to their last row",
        ),
    ):
        if lost[EVERYONE]:
            (of_neighbors if lost[NEIGHBORS] else notes).append(
                f"{what}: {count(lost[NEIGHBORS], 'neighbor')}, and {lost[EVERYONE]:,} of all stays."
            )
    titles = {name: followed.titles[code] for code, name in names.items()}
    return Incidence(pd.concat(curves, ignore_index=True)[COLUMNS], titles, hour, [*of_neighbors, *notes])


def cumulative_incidence(time: np.ndarray, event: np.ndarray, wanted: int, days: np.ndarray) -> pd.DataFrame:
    """Aalen and Johansen's estimate on each of the `days` up to which somebody is followed.

    The interval is Wilson's, on the stays that weren't censored before the day. Unlike one from the estimate's
    variance it has a width with no events, and without censoring it is that of the plain share.
    """
    times, at = np.unique(time, return_inverse=True)
    leaving, censored, events = (
        np.bincount(at, weights, len(times)) for weights in (None, event == OPEN, event == wanted)
    )
    at_risk = len(time) - np.cumsum(leaving) + leaving
    free = np.cumprod(1 - (leaving - censored) / at_risk)
    steps = np.append(1, free[:-1]) * events / at_risk
    days = days[days <= times[-1]] if censored[-1] else days

    def total(values: np.ndarray, side: Literal["left", "right"] = "right") -> np.ndarray:
        return np.append(0, np.cumsum(values))[np.searchsorted(times, days, side)]

    share = total(steps).clip(0, 1)
    low, high = np.clip(wilson(share, len(time) - total(censored, "left")), 0, 1)
    counts = {
        "events": total(events).astype(int),
        "remaining": len(time) - total(leaving),
        "stays": len(time),
    }
    return pd.DataFrame({"day": days, "share": share, "low": low, "high": high} | counts)
