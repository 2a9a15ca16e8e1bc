"""Stays in a model's own terms: its variables, its scales, and nothing past the read-out hour."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from tee4ehr.cohort import Cohort, Stays
from tee4ehr.cohort.stays import run_starts
from tee4ehr.training.inputs import Inputs, last_hours
from tee4ehr.training.inputs.alignment import Alignment


@dataclass(frozen=True)
class EncodedStays:
    """Flat arrays in stay order. `observations`, `moments` and `events` give each stay's share of them."""

    rows: np.ndarray  # (B,)
    span: np.ndarray  # (B,) the hours that read-outs are spread over: the window, however short the stay
    until: np.ndarray  # (B,) the last hour read
    static: np.ndarray  # (B, S)
    ending: np.ndarray  # (B, E) holds at `until` only
    outcome: np.ndarray  # (B,)

    observations: np.ndarray  # (B,)
    variable: np.ndarray
    value: np.ndarray  # scaled; NaN for none
    moment: np.ndarray  # within the stay, from 1

    moments: np.ndarray  # (B,)
    moment_hour: np.ndarray

    events: np.ndarray  # (B,)
    event_hour: np.ndarray
    event_moment: np.ndarray
    marks: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def join(cls, parts: Sequence["EncodedStays"]) -> "EncodedStays":
        return cls(*(np.concatenate([getattr(part, item.name) for part in parts]) for item in fields(cls)))


def encode(
    inputs: Inputs, cohort: Cohort, stays: Stays, until: float | None = None, aligned: Alignment | None = None
) -> EncodedStays:
    """A value counts from when it was known, an event from when it happened. Only training needs no `aligned`."""
    aligned = aligned or Alignment.by_name(inputs, cohort)
    limit, window = last_hours(cohort, stays.rows, until), cohort.settings.window
    events = stays.events(aligned.marks, len(inputs.marks), limit)

    variable = aligned.positions[stays.variable]
    keep = np.flatnonzero((variable >= 0) & (stays.known <= limit[stays.stay]))
    if (stays.known > stays.hour).any():
        keep = keep[np.lexsort((stays.known[keep], stays.stay[keep]))]
    stay, hour, variable = stays.stay[keep], stays.known[keep], variable[keep]

    opens_moment = run_starts(stay, hour)
    moment_stay, moment_hour = stay[opens_moment], hour[opens_moment]
    moments = np.bincount(moment_stay, minlength=len(stays))
    moments_before = np.cumsum(moments) - moments
    # Complex numbers sort by real part, then imaginary part: here by stay, then hour.
    event_moment = np.searchsorted(
        moment_stay + 1j * moment_hour, events.stay + 1j * events.hour, side="right"
    )
    return EncodedStays(
        rows=stays.rows,
        span=np.full(len(limit), min(window, np.inf if until is None else until), float) if window else limit,
        until=limit,
        static=inputs.static_matrix(aligned.facts(cohort.patients.iloc[stays.rows]), aligned.positions),
        ending=inputs.ending(cohort.patients["end_hour"].to_numpy()[stays.rows], limit),
        outcome=cohort.outcomes[stays.rows],
        observations=np.bincount(stay, minlength=len(stays)),
        variable=variable,
        value=inputs.scaled(variable, aligned.values(stays.variable[keep], stays.value[keep])),
        moment=(np.cumsum(opens_moment) - moments_before[stay]).astype(np.int32),
        moments=moments,
        moment_hour=moment_hour,
        events=np.bincount(events.stay, minlength=len(stays)),
        event_hour=events.hour,
        event_moment=event_moment - moments_before[events.stay],
        marks=events.marks,
    )
