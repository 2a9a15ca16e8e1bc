"""The time axis that all figures share. Periods stand at their steps, so that a gap shows as one."""

from math import ceil
from typing import Any

from drift.result import Result
from drift.style import plain

PER_YEAR = {"month": 12, "quarter": 4}


def steps(result: Result) -> list[int]:
    return [period.step for period in result.periods]


def period_axis(result: Result, most_ticks: int = 6) -> dict[str, Any]:
    last = result.periods[-1].step
    every = ceil((last + 1) / most_ticks)
    if every > (year := PER_YEAR.get(result.unit or "", 1)) / 2:
        every = ceil(every / year) * year
    ticks = [period for period in result.periods if period.step % every == 0]
    return {
        "tickvals": [period.step for period in ticks],
        "ticktext": [plain(period.label) for period in ticks],
        "range": [-0.6, last + 0.6],
        "showgrid": False,
        "zeroline": False,
    }
