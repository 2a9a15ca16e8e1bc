"""When each panel is ordered."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tee4ehr.cohort.simulated.truths import TRUTHS

EVERYONE = {
    "Chemistry": 0.3,
    "Glucose": 0.4,
    "Blood count": 0.3,
    "Blood gas": 0.6,
    "Ventilator setting": 0.2,
    "Lactate": 0.3,
    "Troponin": 0.55,
    "Coagulation": 0.25,
    "Liver tests": 0.25,
    "Inflammation": 0.15,
}
"""Unscheduled orders a day, at admission and at average severity."""

ROUTINE = ("Chemistry", "Glucose", "Blood count")
MORNING_ROUND = 5.5  # o'clock
BUSIEST = 2.0


class Orders(NamedTuple):
    stay: np.ndarray  # position among the stays
    hour: np.ndarray


def severity_at(stays: pd.DataFrame, orders: Orders) -> np.ndarray:
    """The hidden severity, which runs its course over two days and goes on half as far again."""
    start, course = (stays[column].to_numpy()[orders.stay] for column in ("severity", "course"))
    return start + course * np.minimum(orders.hour / 48, 1.5)


def place_orders(stays: pd.DataFrame, rng: np.random.Generator) -> dict[str, Orders]:
    """Each panel's orders, and the rounds of "Vitals", to the minute."""
    sources = {panel: [_unscheduled(stays, panel, rng)] for panel in EVERYONE}
    routine = _routine(stays, rng)
    for panel in ROUTINE:
        sources[panel] += routine
    sources[TRUTHS.recording.panel].append(_screening(stays, rng))
    sources[TRUTHS.trigger.later] += [_triggered(earlier, rng) for earlier in sources[TRUTHS.trigger.earlier]]
    sources["Vitals"] = [_vitals(stays, rng)]
    return {panel: _charted(stays, parts) for panel, parts in sources.items()}


def _unscheduled(stays: pd.DataFrame, panel: str, rng: np.random.Generator) -> Orders:
    """A Poisson process, by thinning: busier for the sicker, and quieter as the days pass."""
    habit = {kind: extra.get(panel, 0.0) for kind, extra in TRUTHS.kinds.habits.items()}
    daily = EVERYONE[panel] + stays["kind"].map(habit).to_numpy()
    hours = stays["end_hour"].to_numpy()
    stay = np.repeat(np.arange(len(stays)), rng.poisson(BUSIEST * daily * hours / 24))
    proposed = Orders(stay, rng.uniform(0, hours[stay]))
    pace = np.exp(0.25 * severity_at(stays, proposed)) * (0.3 + 0.7 * np.exp(-proposed.hour / 60))
    kept = rng.uniform(0, BUSIEST, len(stay)) < pace
    return Orders(stay[kept], proposed.hour[kept])


def _routine(stays: pd.DataFrame, rng: np.random.Generator) -> list[Orders]:
    """Bloods on admission, and on each morning round from three hours later."""
    clock = (stays["admitted"].dt.hour + stays["admitted"].dt.minute / 60).to_numpy()
    stay, day = _every(24, stays)
    morning = 3 + (MORNING_ROUND - clock[stay] - 3) % 24 + day + rng.uniform(-1, 1, len(stay))
    return [Orders(np.arange(len(stays)), rng.uniform(0.1, 1, len(stays))), Orders(stay, morning)]


def _screening(stays: pd.DataFrame, rng: np.random.Generator) -> Orders:
    screened = np.flatnonzero(stays["admitted"] >= TRUTHS.recording.date)
    due = np.tile(TRUTHS.recording.hours, len(screened))
    return Orders(np.repeat(screened, len(TRUTHS.recording.hours)), due + rng.uniform(0.1, 1.5, len(due)))


def _triggered(earlier: Orders, rng: np.random.Generator) -> Orders:
    fires = rng.random(len(earlier.stay)) < TRUTHS.trigger.chance
    soonest, latest = TRUTHS.trigger.hours
    return Orders(earlier.stay[fires], earlier.hour[fires] + rng.uniform(soonest, latest, int(fires.sum())))


def _vitals(stays: pd.DataFrame, rng: np.random.Generator) -> Orders:
    """Every two hours on the first day, then every four."""
    stay, hour = _every(2, stays)
    due = (hour < 24) | (hour % 4 == 0)
    return Orders(stay[due], hour[due] + rng.integers(3, size=int(due.sum())) / 4)


def _every(hours: int, stays: pd.DataFrame) -> Orders:
    counts = np.ceil(stays["end_hour"].to_numpy() / hours).astype(int)
    stay = np.repeat(np.arange(len(stays)), counts)
    return Orders(stay, hours * (np.arange(len(stay)) - (np.cumsum(counts) - counts)[stay]))


def _charted(stays: pd.DataFrame, parts: list[Orders]) -> Orders:
    """At most one order a minute, and none after the stay's end."""
    stay, hour = map(np.concatenate, zip(*parts, strict=True))
    stay, minute = np.divmod(np.unique(stay << 20 | np.round(60 * hour).astype(np.int64)), 1 << 20)
    during = minute / 60 <= stays["end_hour"].to_numpy()[stay]
    return Orders(stay[during], minute[during] / 60)
