"""The embeddings at every hour that can be chosen on a page, from one pass over the cohort."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drift.progress import Progress, silent
from tee4ehr.analysis.embeddings import Embeddings, embedding, pair_sources, result_key
from tee4ehr.cohort import Cohort, Events
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace

FILE = "hours.npy"
MOST_HOURS, USUAL_STAYS = 200, 0.95
MOST_BYTES = 256_000_000
"""Hours that would take more are not kept. Each is then read when it is asked for."""
STEPS = np.iinfo(np.int16).max
"""A vector is kept as whole multiples of its largest number divided by this."""


@dataclass(frozen=True, eq=False)
class Hours:
    model: Model
    cohort: Cohort
    table: np.ndarray
    """A record for each stay that is at risk, hour after hour."""

    def at(self, hour: float | None) -> Embeddings | None:
        hours = early_hours(self.model, self.cohort).tolist()
        if hour is None or hour not in hours:
            return None
        start = sum(int(self.cohort.at_risk(earlier).sum()) for earlier in hours[: hours.index(hour)])
        rows = np.flatnonzero(self.cohort.at_risk(hour))
        records = np.array(self.table[start : start + len(rows)])
        return Embeddings(
            result_key("embeddings", self.model, self.cohort, hour),
            rows,
            risk=records["risk"].copy(),
            baseline=np.full(len(rows), np.nan, dtype=np.float32),
            vectors=records["steps"] * records["step"][:, None],
            counts=records["counts"].astype(np.int32),
        )


def offered_hours(model: Model, cohort: Cohort) -> np.ndarray:
    """A page's scale: each whole hour or, of very many, every so many. It ends with the window, or most stays."""
    top = model.horizon(cohort)
    if top is None:
        top = float(math.ceil(cohort.patients["end_hour"].quantile(USUAL_STAYS)))
    return np.append(np.arange(0, top, max(math.ceil(top / MOST_HOURS), 1), dtype=float), top)


def early_hours(model: Model, cohort: Cohort) -> np.ndarray:
    """Those that some stay lasts to, but for the window's end, which has embeddings of its own."""
    hours, end = offered_hours(model, cohort), model.horizon(cohort)
    return hours[np.array([hour != end and cohort.at_risk(hour).any() for hour in hours], dtype=bool)]


def can_keep(model: Model, cohort: Cohort) -> bool:
    records = sum(int(cohort.at_risk(hour).sum()) for hour in early_hours(model, cohort))
    return 0 < records * _record(model, cohort).itemsize <= MOST_BYTES


def store_hours(workspace: Workspace, model: Model, cohort: Cohort, progress: Progress = silent) -> None:
    """Unless they are stored already, too large, or there is nowhere to store them."""

    def compute(folder: Path) -> None:
        np.save(folder / FILE, read_hours(model, cohort, progress).table, allow_pickle=False)

    if not workspace.read_only and can_keep(model, cohort):
        workspace.derived(hours_key(model, cohort), pair_sources(model, cohort), compute, Path)


def stored_hours(workspace: Workspace, model: Model, cohort: Cohort) -> Hours | None:
    """The file is mapped, and only an hour that is asked for is read. Windows can't erase it while it is held."""
    folder = workspace.find("derived", hours_key(model, cohort))
    return Hours(model, cohort, np.load(folder / FILE, mmap_mode="r")) if folder else None


def hours_key(model: Model, cohort: Cohort) -> str:
    return result_key("hours", model, cohort, None, offered_hours(model, cohort).tolist())


def read_hours(model: Model, cohort: Cohort, progress: Progress = silent) -> Hours:
    """In memory. Check `can_keep` first."""
    from tee4ehr.training.models.readout import hourly_passes

    hours = early_hours(model, cohort)
    at_risk = np.array([cohort.at_risk(hour) for hour in hours])  # (H, stays)
    place = np.cumsum(at_risk).reshape(at_risk.shape) - 1
    table = np.zeros(at_risk.sum(), dtype=_record(model, cohort))
    for stays, passes in hourly_passes(model, cohort, np.flatnonzero(at_risk[0]), hours, progress):
        wanted = at_risk[:, stays.rows]
        counts = _counts(cohort.events(stays, hours[-1]), len(stays), hours, table["counts"].dtype)
        table["counts"][place[:, stays.rows][wanted]] = counts[wanted]
        for rows, risk, pattern, physiology in passes:
            wanted = at_risk[:, rows].T
            at, vectors = place[:, rows].T[wanted], embedding(model, pattern[wanted], physiology[wanted])
            step = np.abs(vectors).max(axis=1, initial=1e-6) / STEPS
            table["risk"][at], table["step"][at] = risk[wanted], step
            table["steps"][at] = np.rint(vectors / step[:, None])
    return Hours(model, cohort, table)


def _record(model: Model, cohort: Cohort) -> np.dtype:
    width = len(model.card.pattern.centre) + len(model.card.physiology.centre)
    count = np.min_scalar_type(cohort.sizes.max())
    return np.dtype(
        [("risk", "<f4"), ("step", "<f4"), ("steps", "<i2", (width,)), ("counts", count, (len(cohort.labs),))]
    )


def _counts(events: Events, stays: int, hours: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """(H, stays, M): how often each lab had been ordered by each hour."""
    counts = np.zeros((len(hours), stays, events.marks.shape[1]), dtype=dtype)
    event, mark = np.nonzero(events.marks)
    np.add.at(counts, (np.searchsorted(hours, events.hour[event]), events.stay[event], mark), 1)
    return counts.cumsum(axis=0, dtype=dtype)
