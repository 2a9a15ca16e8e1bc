"""Finds MIMIC-IV's tables in a folder, and streams them as text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from pyarrow import csv

from drift.errors import InputError
from drift.progress import Progress, silent

ENDINGS = (".csv.gz", ".csv", ".parquet")
PLACES = ("*", "hosp/*", "icu/*", "core/*", "*/hosp/*", "*/icu/*", "*/core/*")
BLOCK_BYTES, BLOCK_ROWS = 2**23, 2**17


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, list[Path]] = {}
        for file in sorted(file for place in PLACES for file in folder.glob(place)):
            name, dot, ending = file.name.lower().partition(".")
            if dot + ending in ENDINGS:
                self.files.setdefault(name, []).append(file)

    def __contains__(self, name: str) -> bool:
        return name in self.files

    def are_there(self) -> bool:
        """A hospital's own export may well have admissions and patients, so it takes one of MIMIC's names too."""
        own = any(name in self for name in ("labevents", "chartevents", "d_labitems", "diagnoses_icd"))
        return own and ("admissions" in self or "patients" in self)

    def load(self, database: DuckDBPyConnection, name: str, columns: str) -> None:
        """Makes a table of that name."""
        database.execute(f"CREATE TABLE {name} ({', '.join(f'{each} VARCHAR' for each in columns.split())})")
        for batch in self.batches(name, columns):
            database.from_arrow(batch).insert_into(name)

    def batches(self, name: str, columns: str, progress: Progress = silent) -> Iterator[pa.Table]:
        file, wanted = self._file(name), columns.split()
        try:
            with pa.OSFile(str(file)) as raw:
                stream = _parquet if file.suffix.lower() == ".parquet" else _csv
                for batch in stream(file, raw, wanted):
                    progress(min(raw.tell() / raw.size(), 1), f"Reading {name}")
                    yield pa.table([column.cast(pa.string()) for column in batch.columns], names=wanted)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{file.name} is damaged or incomplete. Download it again.") from error

    def _file(self, name: str) -> Path:
        if name not in self:
            raise InputError(f"'{self.folder.name}' looks like MIMIC-IV, but has no table {name}.")
        first, *others = self.files[name]
        if other := next((file for file in others if file.parent != first.parent), None):
            raise InputError(
                f"The table {name} is both in {first.parent} and in {other.parent}. Name the folder of one version."
            )
        return first


def _csv(file: Path, raw: pa.NativeFile, wanted: list[str]) -> Iterator[pa.RecordBatch]:
    compression = "gzip" if file.suffix.lower() == ".gz" else None
    parsing = csv.ParseOptions(newlines_in_values=True)
    with csv.open_csv(pa.input_stream(file, compression), parse_options=parsing) as start:
        names = _spelled(file, start.schema.names, wanted)
    as_text = csv.ConvertOptions(
        include_columns=names,
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
    )
    blocks = csv.ReadOptions(block_size=BLOCK_BYTES)
    yield from csv.open_csv(pa.input_stream(raw, compression), blocks, parsing, as_text)


def _parquet(file: Path, raw: pa.NativeFile, wanted: list[str]) -> Iterator[pa.RecordBatch]:
    table = pq.ParquetFile(raw)
    yield from table.iter_batches(BLOCK_ROWS, columns=_spelled(file, table.schema_arrow.names, wanted))


def _spelled(file: Path, header: list[str], wanted: list[str]) -> list[str]:
    written = {name.strip().lower(): name for name in header}
    if missing := [name for name in wanted if name not in written]:
        raise InputError(f"{file.name} has no column '{missing[0]}', as MIMIC-IV's table of that name has.")
    return [written[name] for name in wanted]
