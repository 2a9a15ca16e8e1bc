"""Which look each stay of a cohort belongs to, and whether enough time has passed for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.small_counts import FEW
from tee4ehr.analysis.watching.records import Period
from tee4ehr.cohort import Cohort

FREQUENCY = {"month": "M", "quarter": "Q", "year": "Y"}
FILLED = 0.8
"""The share of a period's time that admissions must reach for its outcomes to be tested."""
MOST_STAYS_END = 0.95
STRAY = pd.Timedelta(days=31)


def numbered(cohort: Cohort, remembered: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The number of each of the records' parts, and the list to remember. An erased part keeps its number."""
    known, numbers = list(remembered), [-1]
    for part in cohort.records.parts:
        delivery = part.manifest.delivery or ""
        if delivery not in known[numbers[-1] + 1 :]:
            known.append(delivery)
        numbers.append(known.index(delivery, numbers[-1] + 1))
    return np.array(numbers[1:]), tuple(known)


def parts_of(cohort: Cohort) -> pd.DataFrame:
    """For each stay, the place of the `first` and of the `last` part that holds it."""
    ids = [part.patients["patient_id"] for part in cohort.records.parts]
    places = pd.Series(np.arange(len(ids)).repeat([len(each) for each in ids]))
    found = places.groupby(pd.concat(ids).to_numpy()).agg(["first", "last"])
    return found.loc[cohort.patients["patient_id"].to_numpy()]


@dataclass(frozen=True)
class Calendar:
    period: Period | None
    arrival: np.ndarray  # (n,) the number of the import or append that brought the stay
    number: np.ndarray  # (n,) that of its period, or else of its append
    elapsed: np.ndarray  # (n,) hours from its admission to the end of the records; infinite without a date
    front: pd.Timestamp | None
    """How far the admissions reach."""

    @classmethod
    def of(cls, cohort: Cohort, arrival: np.ndarray, period: Period | None) -> "Calendar":
        """A stay that comes late, or without a date, counts with the others of its append."""
        if period is None:
            return cls(None, arrival, arrival, np.full(len(cohort), np.inf), None)
        admitted = cohort.patients["admitted"]
        dates, front = admitted.copy(), None
        for part in np.unique(arrival):
            own = arrival == part
            timely = own & (admitted.notna() if front is None else admitted > front).to_numpy()
            if timely.any():
                dates[own & ~timely] = admitted[timely].median()
                # One mistyped year must not move the front.
                latest = admitted[timely].nlargest(FEW)
                front = latest[latest <= latest.min() + STRAY].max()
            else:
                dates[own] = admitted.min() if front is None else front
        assert front is not None
        ends = admitted + pd.to_timedelta(cohort.patients["end_hour"], "h")
        elapsed = (ends[admitted <= front].max() - admitted) / pd.Timedelta(hours=1)
        number = dates.dt.to_period(FREQUENCY[period]).array.asi8
        return cls(period, arrival, number, elapsed.fillna(np.inf).to_numpy(), front)

    def label(self, number: int) -> str:
        return f"Append {number}" if self.period is None else str(self._span(number))

    def complete(self, number: int) -> bool:
        if self.front is None:
            return True
        span = self._span(number)
        return bool(self.front - span.start_time >= FILLED * (span.end_time - span.start_time))

    def _span(self, number: int) -> pd.Period:
        return pd.Period(ordinal=number, freq=FREQUENCY[self.period or "month"])
