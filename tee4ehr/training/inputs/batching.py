"""From encoded stays to the network's batches."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from tee4ehr.model.batch import Batch
from tee4ehr.model.config import SUMMARIES
from tee4ehr.training.inputs.encoding import EncodedStays
from tee4ehr.training.inputs.summaries import summarise, summarise_hours

ATTENTION_CELLS = 4_000_000
MOMENT_CELLS = 200_000
READING_BATCH = 64
LENGTH_JITTER = 0.07
KEPT_SUMMARIES = 16_000_000
"""Every pass needs the summaries at the last hour. They are kept, if there are at most this many numbers."""


def similar_lengths(
    stays: EncodedStays, size: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Groups of up to `size` stays with about as many events; shuffled, given `rng`.

    Groups of very long stays are smaller, so that memory stays level.
    """
    length = (stays.events + 3) * (np.exp(rng.normal(0, LENGTH_JITTER, len(stays))) if rng else 1)
    order = np.argsort(length, kind="stable")
    groups, start = [], 0
    while start < len(order):
        group = order[start : start + size]
        count = np.arange(1, len(group) + 1)
        fits = (count * np.maximum.accumulate(stays.events[group]) ** 2 <= ATTENTION_CELLS) & (
            count * np.maximum.accumulate(stays.moments[group]) <= MOMENT_CELLS
        )
        groups.append(group[: max(1, int(fits.sum()))])
        start += len(groups[-1])
    return [groups[index] for index in rng.permutation(len(groups))] if rng else groups


class Batcher:
    def __init__(self, stays: EncodedStays, variables: int) -> None:
        self.stays, self.variables = stays, variables
        self._observations, self._moments, self._events = (
            _Ragged(counts) for counts in (stays.observations, stays.moments, stays.events)
        )
        self._keeps = len(stays) * len(SUMMARIES) * variables <= KEPT_SUMMARIES
        self._kept = np.empty((len(stays) * self._keeps, len(SUMMARIES), variables), dtype=np.float32)
        self._is_kept = np.zeros(len(stays), dtype=bool)

    def in_order(self, shares: Sequence[float] = (1,)) -> Iterator[tuple[np.ndarray, Batch]]:
        """Every stay once, read out at these shares of its span, with its position among the stays."""
        for group in similar_lengths(self.stays, READING_BATCH):
            yield group, self.batch(group, np.outer(self.stays.span[group], shares))

    def for_training(self, group: np.ndarray, dropout: float, rng: np.random.Generator) -> Batch:
        """Read out at the window's end and at a random hour of it, so that the risk holds at any hour."""
        span = self.stays.span[group]
        kept = rng.random(self.stays.observations[group].sum(), dtype=np.float32) >= dropout
        return self.batch(group, np.column_stack([span, span * rng.random(len(group))]), np.flatnonzero(kept))

    def only(self, group: np.ndarray) -> EncodedStays:
        stays = self.stays
        observed, moment, event = (
            each.positions(group)[1] for each in (self._observations, self._moments, self._events)
        )
        rows = dict.fromkeys(vars(stays), group) | {"moment_hour": moment}
        rows |= dict.fromkeys(("variable", "value", "moment"), observed)
        rows |= dict.fromkeys(("event_hour", "event_moment", "marks"), event)
        return EncodedStays(**{name: values[rows[name]] for name, values in vars(stays).items()})

    def at_hours(self, group: np.ndarray, hours: np.ndarray) -> Batch:
        """Every stay read out at all these ascending hours, which the batch has the latest first."""
        return self.batch(group, np.tile(hours[::-1], (len(group), 1)), hours=hours)

    def batch(
        self,
        group: np.ndarray,
        readouts: np.ndarray,
        kept: np.ndarray | slice = slice(None),
        hours: np.ndarray | None = None,
    ) -> Batch:
        """`readouts` are (B, R) hours, the latest first. The DAM gets the `kept` observations only.

        A stay that is over by such an hour is read at its last, and marked as no longer at risk.
        Where all have the same read-outs, these `hours`, they are summarised together.
        """
        stays = self.stays
        at_risk = readouts <= stays.until[group, None]
        readouts = np.minimum(readouts, stays.until[group, None])
        stay, source = self._observations.positions(group)
        variable, value = stays.variable[source], stays.value[source]
        moment_hour = self._moments.grid(group, stays.moment_hour, np.inf)
        readout_moment = (moment_hour[:, None] <= readouts[..., None]).sum(axis=2)
        moment_hour = np.pad(moment_hour, ((0, 0), (1, 0)))
        slot = stay * moment_hour.shape[1] + stays.moment[source]
        hour = moment_hour.ravel()[slot]
        observed = stay, hour, variable, value
        if hours is None:
            summary = np.stack([self._summary(group, until, *observed) for until in readouts.T], axis=1)
        else:
            summary = summarise_hours(*observed, hours, len(group), self.variables)[:, ::-1].copy()
        event_hour = self._events.grid(group, stays.event_hour, np.inf)
        static = stays.static[group, None].repeat(readouts.shape[1], axis=1)
        ending = stays.ending[group, None] * (readouts >= stays.until[group, None])[..., None]
        return Batch(
            variable=_whole(variable[kept]),
            value=_real(_finite(value[kept])),
            slot=_whole(slot[kept]),
            moment_hour=_real(_finite(moment_hour)),
            marks=_real(self._events.grid(group, stays.marks, False)),
            event_hour=_real(_finite(event_hour)),
            event_moment=_whole(self._events.grid(group, stays.event_moment, 0)),
            events=_whole(stays.events[group]),
            readout_hour=_real(readouts),
            at_risk=torch.from_numpy(at_risk),
            readout_moment=_whole(readout_moment),
            readout_events=_whole((event_hour[:, None] <= readouts[..., None]).sum(axis=2)),
            summary=_real(summary),
            static=_real(np.concatenate([static, ending], axis=2)),
            outcome=_real(stays.outcome[group]),
        )

    def _summary(self, group: np.ndarray, until: np.ndarray, *observations: np.ndarray) -> np.ndarray:
        keeps = self._keeps and np.array_equal(until, self.stays.until[group])
        if keeps and self._is_kept[group].all():
            return self._kept[group]
        stay, hour, variable, value = observations
        summary = summarise(stay, hour, variable, value, until, self.variables)
        if keeps:
            self._kept[group], self._is_kept[group] = summary, True
        return summary


class _Ragged:
    """Finds some stays' items in a flat array."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.starts = counts, np.cumsum(counts) - counts

    def positions(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each item of the group: its stay's place in the group, and its place in the flat array."""
        counts = self.counts[group]
        shift = self.starts[group] - (np.cumsum(counts) - counts)
        return np.repeat(np.arange(len(group)), counts), np.arange(counts.sum()) + np.repeat(shift, counts)

    def grid(self, group: np.ndarray, flat: np.ndarray, fill: float) -> np.ndarray:
        """One row per stay, filled up to the longest."""
        counts = self.counts[group]
        grid = np.full((len(group), counts.max(), *flat.shape[1:]), fill, dtype=flat.dtype)
        grid[np.arange(counts.max()) < counts[:, None]] = flat[self.positions(group)[1]]
        return grid


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, 0)


def _real(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values.astype(np.float32, copy=False))


def _whole(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values.astype(np.int64, copy=False))
