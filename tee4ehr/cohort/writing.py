"""Turns what a reader found into a stored cohort."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from drift.errors import InputError
from tee4ehr.cohort.cohort import DIGEST, MANIFEST, OBSERVATIONS, PATIENTS, Cohort
from tee4ehr.cohort.database import connect, enough_room
from tee4ehr.cohort.settings import Manifest, Settings
from tee4ehr.cohort.stays import run_starts

ROW_GROUP = 65_536
SCHEMA = pa.schema(
    [
        ("stay", pa.int32()),
        ("hour", pa.float64()),
        ("variable", pa.int32()),
        ("value", pa.float64()),
        ("known_hour", pa.float64()),
    ]
)


@dataclass(frozen=True)
class Draft:
    """A cohort as a reader hands it over.

    `patients` needs `patient_id` (text) and `end_hour`. These names have a meaning where present:
    `outcome` (1, 0 or NaN), `outcome_hour`, `person_id`, `admitted` (a timestamp) and `site`.
    `observations`, in any order, needs `patient_id`, `hour`, `variable` (a name) and `value`, and may
    have `known_hour`. `dropped` counts the rows that the reader left out, by reason.
    """

    patients: pd.DataFrame
    observations: pd.DataFrame | pa.Table | pa.RecordBatchReader
    settings: Settings
    dropped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few of the dropped rows for each reason. They are shown in the preview, and not stored."""
    notes: list[str] = field(default_factory=list)
    """What the reader decided or noticed, in sentences."""
    proposed_merge: float = 0.0
    """The minutes over which panels seem to be stamped."""
    merge: float = 0.0
    """The minutes within which they were merged."""
    kept_out: dict[str, str] = field(default_factory=dict)
    """Why a patient column is no input."""
    settled: dict[str, Any] = field(default_factory=dict)
    """The import options that the reader chose itself, so that a saved mapping repeats them."""


def write_cohort(draft: Draft, folder: Path) -> Cohort:
    """Sorts and stores the draft in `folder`. The order of the draft's rows leaves no trace."""
    patients = _checked_patients(draft.patients)
    folder.mkdir(parents=True, exist_ok=True)
    tally = _Tally(patients, draft.settings)
    with (
        enough_room(),
        connect(folder) as database,
        pq.ParquetWriter(folder / OBSERVATIONS, SCHEMA, compression="zstd") as writer,
    ):
        for batch in _sorted_batches(database, draft, patients):
            tally.add(batch)
            writer.write_batch(batch)

    patients[DIGEST] = tally.digests
    patients.to_parquet(folder / PATIENTS, compression="zstd", index=False)
    content = hashlib.sha256(draft.settings.model_dump_json().encode())
    content.update(patients.to_csv(index=False, lineterminator="\n").encode())
    manifest = Manifest(
        settings=draft.settings,
        fingerprint=content.hexdigest(),
        patients=len(patients),
        observations=tally.observations,
        events=tally.events,
        outcome_rate=patients["outcome"].mean() if patients["outcome"].notna().any() else None,
        dropped={reason: rows for reason, rows in draft.dropped.items() if rows},
        notes=tuple(draft.notes),
        merge=draft.merge,
        settled=draft.settled,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return Cohort(folder)


def _checked_patients(patients: pd.DataFrame) -> pd.DataFrame:
    if patients.empty:
        raise InputError("There are no stays to import.")
    patients = patients.astype({"patient_id": "str", "end_hour": float})
    repeated = patients["patient_id"][patients["patient_id"].duplicated()]
    if len(repeated):
        raise InputError(f"The stay '{repeated.iloc[0]}' is listed more than once.")
    patients["outcome"] = patients["outcome"].astype(float) if "outcome" in patients else np.nan
    if not patients["outcome"].dropna().isin([0, 1]).all():
        raise InputError("An outcome must be 1, 0 or blank.")
    return patients.sort_values("patient_id", ignore_index=True)


def _sorted_batches(
    database: duckdb.DuckDBPyConnection, draft: Draft, patients: pd.DataFrame
) -> Iterator[pa.RecordBatch]:
    names = [variable.name for variable in draft.settings.variables]
    database.register("source", draft.observations)
    database.register("stays", _numbered(patients["patient_id"]))
    database.register("variables", _numbered(names))
    known = "known_hour" if "known_hour" in database.table("source").columns else "NULL::DOUBLE"
    query = f"""
        SELECT stays.number AS stay, hour::DOUBLE AS hour, variables.number AS variable,
               nullif(value::DOUBLE, 'NaN') AS value,
               CASE WHEN nullif({known}, 'NaN') > hour THEN {known} END::DOUBLE AS known_hour
        FROM source
        LEFT JOIN stays ON source.patient_id::VARCHAR = stays.name
        LEFT JOIN variables ON source.variable::VARCHAR = variables.name
        ORDER BY ALL
    """
    for batch in database.sql(query).to_arrow_reader(ROW_GROUP):
        if any(batch[name].null_count for name in ("stay", "hour", "variable")):
            raise ValueError("An observation has no hour, or a stay or variable that the draft doesn't list.")
        yield batch.cast(SCHEMA)


def _numbered(names: Iterable[str]) -> pa.Table:
    column = pa.array(list(names), pa.string())
    return pa.table({"name": column, "number": np.arange(len(column), dtype=np.int32)})


class _Tally:
    """Counts and hashes the sorted observations as they stream past."""

    def __init__(self, patients: pd.DataFrame, settings: Settings) -> None:
        self.digests = _mix(_checksums(patients["patient_id"]))
        self.observations = self.events = 0
        self._names = _checksums(variable.name for variable in settings.variables)
        self._is_event = np.array([variable.event for variable in settings.variables], dtype=bool)
        self._last_event = (-1, 0.0)

    def add(self, batch: pa.RecordBatch) -> None:
        stay, hour, variable, value, known = (column.to_numpy(zero_copy_only=False) for column in batch)
        digest = self._names[variable]
        for numbers in (hour, value, known):
            digest = _mix(digest ^ np.nan_to_num(numbers, nan=np.inf).view(np.uint64))
        np.add.at(self.digests, stay, digest)

        # An event can straddle two batches, so each begins with the previous one's last.
        keep = self._is_event[variable]
        stay, hour = np.r_[self._last_event[0], stay[keep]], np.r_[self._last_event[1], hour[keep]]
        self.events += int(run_starts(stay, hour).sum()) - 1
        self._last_event = (stay[-1], hour[-1])
        self.observations += batch.num_rows


def _checksums(texts: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(text.encode()) for text in texts], dtype=np.uint64)


def _mix(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser. Digests are stored, so this must not follow a library's version."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
