"""Sorts any number of observations in bounded memory, and in time that grows with their number."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

ROW = np.dtype([("stay", "i4"), ("hour", "f8"), ("variable", "i4"), ("value", "f8"), ("known_hour", "f8")])
SCHEMA = pa.schema([(name, pa.from_numpy_dtype(ROW[name])) for name in ROW.fields or ()])
PIECE = 262_144


def sorted_tables(runs: Iterable[np.ndarray], stays: int, folder: Path) -> Iterator[pa.Table]:
    """Tables of whole stays, sorted by all columns, from runs of `ROW`s in any order. NaN becomes null.

    Each run is put in order of stay and set aside in `folder`. The stays' sizes then cut them into pieces of
    about `PIECE` rows, and each piece is gathered from the runs and sorted alone.
    """
    with tempfile.TemporaryFile(dir=folder) as file:

        def read(start: int, end: int) -> np.ndarray:
            file.seek(start * ROW.itemsize)
            return np.frombuffer(file.read((end - start) * ROW.itemsize), ROW)

        sizes, spans, written = np.zeros(stays, dtype=np.int64), [], 0
        for run in runs:
            file.write(run.take(np.argsort(run["stay"], kind="stable")).data)
            np.add.at(sizes, run["stay"], 1)
            spans.append((written, written := written + len(run)))
        if not written:
            return
        observed = np.flatnonzero(sizes)
        _, first = np.unique((np.cumsum(sizes) - sizes)[observed] // PIECE, return_index=True)
        cuts = np.append(observed[first], stays)
        edges = np.array([start + np.searchsorted(read(start, end)["stay"], cuts) for start, end in spans])
        for starts, ends in zip(edges.T[:-1], edges.T[1:], strict=True):
            parts = [read(starts[run], ends[run]) for run in np.flatnonzero(starts < ends)]
            columns = (np.concatenate([part[name] for part in parts]) for name in SCHEMA.names)
            table = pa.table([pa.array(column, from_pandas=True) for column in columns], schema=SCHEMA)
            yield table.sort_by([(name, "ascending") for name in SCHEMA.names])
