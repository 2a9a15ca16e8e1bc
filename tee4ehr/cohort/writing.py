"""Turns what a reader found into a stored cohort."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from drift.errors import InputError
from tee4ehr.cohort.cohort import Cohort
from tee4ehr.cohort.database import enough_room
from tee4ehr.cohort.part import (
    DIGEST,
    END_GIVEN,
    EVENTS,
    MANIFEST,
    OBSERVATIONS,
    PATIENTS,
    SIZE,
    START,
    count_rows,
)
from tee4ehr.cohort.settings import Manifest, Settings, VisitKind
from tee4ehr.cohort.sorting import ROW, SCHEMA, sorted_tables

ROW_GROUP = 65_536
RUN = 1_048_576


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
    example_ids: list[str] = field(default_factory=list)
    """The stays and people that `examples` names."""
    settled: dict[str, Any] = field(default_factory=dict)
    """The import options that later files need: what the reader chose itself, the renaming and the conversions."""
    cautions: list[str] = field(default_factory=list)
    """What weakens every result on these stays. It stands beside their scores."""
    trusted: tuple[str, ...] = ()
    """Variables that the user named as inputs, however much they tell of the outcome."""
    units: dict[str, str] = field(default_factory=dict)
    """How each variable's unit was settled. It is shown in the preview, and not stored."""
    visits: tuple[VisitKind, ...] = ()
    reader: str | None = None
    mapping: dict[str, Any] | None = None
    zoned: bool | None = None
    delivery: str | None = None
    converted: dict[str, float] | None = None


def write_cohort(draft: Draft, folder: Path) -> Cohort:
    """Sorts and stores the draft in `folder`, as one part. The order of the draft's rows leaves no trace."""
    patients = _checked_patients(draft.patients)
    folder.mkdir(parents=True, exist_ok=True)
    tally = _Tally(patients, draft.settings)
    with enough_room(), pq.ParquetWriter(folder / OBSERVATIONS, SCHEMA, compression="zstd") as writer:
        for table in sorted_tables(_runs(draft, patients), len(patients), folder):
            tally.add(table)
            writer.write_table(table, ROW_GROUP)

    patients[DIGEST] = tally.digests
    visible = patients.drop(columns=[END_GIVEN, START], errors="ignore")
    delivery = pd.util.hash_pandas_object(visible.sort_index(axis="columns"), index=False).to_numpy()
    patients[[SIZE, EVENTS]] = tally.counts
    patients.to_parquet(folder / PATIENTS, compression="zstd", index=False)
    manifest = Manifest(
        settings=draft.settings,
        fingerprint=fingerprint(draft.settings, patients),
        dropped={reason: rows for reason, rows in draft.dropped.items() if rows},
        notes=tuple(draft.notes),
        cautions=tuple(draft.cautions),
        visits=draft.visits,
        merge=draft.merge,
        settled=draft.settled,
        reader=draft.reader,
        mapping=draft.mapping,
        zoned=draft.zoned,
        converted=draft.converted,
        delivery=draft.delivery or hashlib.sha256(delivery.tobytes()).hexdigest(),
    ).counting(patients, tally.counts)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return Cohort(folder)


def fingerprint(settings: Settings, patients: pd.DataFrame) -> str:
    """Of a part. The stays' digests stand for their observations."""
    visible = patients.drop(columns=[END_GIVEN, START, SIZE, EVENTS], errors="ignore")
    content = settings.model_dump_json() + visible.to_csv(index=False, lineterminator="\n")
    return hashlib.sha256(content.encode()).hexdigest()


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


def _runs(draft: Draft, patients: pd.DataFrame) -> Iterator[np.ndarray]:
    """The observations with numbers for names. Adding 0 turns −0 into 0, which sorts as its equal."""
    stays = pd.Index(patients["patient_id"])
    variables = pd.Index([variable.name for variable in draft.settings.variables], dtype="str")
    source = draft.observations
    if isinstance(source, pd.DataFrame):
        source = pa.Table.from_pandas(source, preserve_index=False)
    for whole in source.to_batches() if isinstance(source, pa.Table) else source:
        for start in range(0, len(whole), RUN):
            batch = whole[start : start + RUN]
            run = np.empty(len(batch), ROW)
            run["stay"] = _numbers(batch["patient_id"], stays)
            run["variable"] = _numbers(batch["variable"], variables)
            hour, run["value"] = _floats(batch["hour"]) + 0, _floats(batch["value"]) + 0
            if np.isnan(hour).any() or run["stay"].min() < 0 or run["variable"].min() < 0:
                raise ValueError(
                    "An observation has no hour, or a stay or variable that the draft doesn't list."
                )
            known = _floats(batch["known_hour"]) if "known_hour" in batch.schema.names else hour
            run["hour"], run["known_hour"] = hour, np.where(known > hour, known, np.nan)
            yield run


def _numbers(names: pa.Array, among: pd.Index) -> np.ndarray:
    """Each name's place, or -1."""
    coded = names.dictionary_encode()
    places = among.get_indexer(coded.dictionary.cast(pa.string()).to_pandas())
    return np.append(places, -1)[coded.indices.cast(pa.int32()).fill_null(-1).to_numpy()]


def _floats(column: pa.Array) -> np.ndarray:
    return column.cast(pa.float64()).to_numpy(zero_copy_only=False)


class _Tally:
    """Counts and hashes the sorted observations as they stream past."""

    def __init__(self, patients: pd.DataFrame, settings: Settings) -> None:
        self.digests = _mix(_checksums(patients["patient_id"]))
        self.counts = np.zeros((len(patients), 2), dtype=np.int64)
        self._names = _checksums(variable.name for variable in settings.variables)
        self._is_event = np.array([variable.event for variable in settings.variables], dtype=bool)

    def add(self, batch: pa.Table) -> None:
        stay, hour, variable, value, known = (column.to_numpy() for column in batch.columns)
        digest = self._names[variable]
        for numbers in (hour, value, known):
            digest = _mix(digest ^ np.nan_to_num(numbers, nan=np.inf).view(np.uint64))
        np.add.at(self.digests, stay, digest)
        first, end = stay[0], stay[-1] + 1
        self.counts[first:end] += count_rows(stay - first, hour, self._is_event[variable], end - first)


def _checksums(texts: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(text.encode()) for text in texts], dtype=np.uint64)


def _mix(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser. Digests are stored, so this must not follow a library's version."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
