"""The observations of some stays, packed into flat arrays."""

from dataclasses import dataclass

import numpy as np


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Marks the first element of each run of equal keys."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


@dataclass(frozen=True)
class Events:
    """An event is the set of event variables observed at one exact time."""

    stay: np.ndarray  # (E,) position in the block
    hour: np.ndarray  # (E,)
    marks: np.ndarray  # (E, M) bool

    def counts(self, stays: int) -> np.ndarray:
        """How often each stay had each event variable, (stays, M). Eq. 13 up to a factor per stay."""
        event, mark = np.nonzero(self.marks)
        width = self.marks.shape[1]
        return np.bincount(self.stay[event] * width + mark, minlength=stays * width).reshape(stays, width)


@dataclass(frozen=True)
class Stays:
    """Observations sorted by stay, hour, variable and value."""

    rows: np.ndarray  # (B,) ascending rows of the patient table
    stay: np.ndarray  # (P,) position in `rows`
    hour: np.ndarray  # (P,) when it was observed
    known: np.ndarray  # (P,) when its value became known, never before `hour`
    variable: np.ndarray  # (P,) position in the settings' variables
    value: np.ndarray  # (P,) NaN for an event without a value

    def __len__(self) -> int:
        return len(self.rows)

    def events(self, mark_of: np.ndarray, marks: int, until: np.ndarray) -> Events:
        """The events up to each stay's hour in `until`.

        `mark_of` gives each variable's column among the `marks`, or -1 where it is no event.
        """
        mark = mark_of[self.variable]
        keep = (mark >= 0) & (self.hour <= until[self.stay])
        stay, hour = self.stay[keep], self.hour[keep]
        first = run_starts(stay, hour)
        fired = np.zeros((int(first.sum()), marks), dtype=bool)
        fired[np.cumsum(first) - 1, mark[keep]] = True
        return Events(stay[first], hour[first], fired)
