"""From a file as people save it to a DataFrame, whole or in batches."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Generator, Iterator
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from drift.errors import InputError
from drift.tables import limits
from drift.tables.body import read_body
from drift.tables.decoding import decode
from drift.tables.delimited import read_text
from drift.tables.skipped import Skipped
from drift.tables.values import BLANKS
from drift.tables.workbooks import read_workbook

PARQUET, PARQUET_MARK = {".parquet", ".pq"}, b"PAR1\x15"
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException)
LONG_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_table(
    source: str | Path | BinaryIO,
    *,
    blanks: Collection[str] = BLANKS,
    encoding: str | None = None,
    sheet: str | None = None,
    skipped: Skipped | None = None,
) -> pd.DataFrame:
    """Reads CSV (also compressed), Excel or Parquet, from a path or from an open file that has a `name`.

    Cells of CSV and Excel come as trimmed text, so that ids and codes keep their leading zeros; `as_numbers`
    turns a column into numbers. Parquet keeps its types. Titles, ruled lines, totals and notes under the table
    are left out, and counted in `skipped`. `encoding` overrules the one that is detected, and `sheet` chooses
    among a workbook's tables.
    """
    name = Path(source if isinstance(source, str | Path) else source.name).name
    batches, held = [], 0
    for batch in read_batches(source, blanks=blanks, encoding=encoding, sheet=sheet, skipped=skipped):
        held += int(batch.memory_usage(deep=True).sum())
        limits.check(name, held, limits.MAX_HELD_BYTES, "{size} in memory", "Leave out columns or rows")
        batches.append(batch)
    return pd.concat(batches, ignore_index=True)


def read_batches(
    source: str | Path | BinaryIO,
    *,
    blanks: Collection[str] = BLANKS,
    encoding: str | None = None,
    sheet: str | None = None,
    skipped: Skipped | None = None,
) -> Generator[pd.DataFrame, None, None]:
    """As `read_table`, in pieces of bounded size. The index is each row's number in the file."""
    if isinstance(source, str | Path):
        if not Path(source).is_file():
            raise InputError(f"There is no file '{source}'.")
        with Path(source).open("rb") as file:
            yield from read_batches(file, blanks=blanks, encoding=encoding, sheet=sheet, skipped=skipped)
        return

    name, skipped, empty = Path(source.name), skipped or Skipped(), True
    try:
        size = source.seek(0, io.SEEK_END)
        limits.check(name.name, size, limits.MAX_BYTES, "{size}", "Split it")
        if is_parquet(source) or name.suffix.lower() in PARQUET:
            batches = _parquet(source, name.name)
        elif name.suffix.lower() in WORKBOOKS:
            limits.check_workbook(source, name.name, size)
            source.seek(0)
            batches = read_workbook(source, name.name, sheet, blanks, skipped)
        else:
            batches = _delimited(source, name, encoding, blanks, skipped)
        for batch in batches:
            if not batch.empty:
                empty = False
                yield batch
    except DAMAGE as error:
        raise InputError(
            f"'{name.name}' can't be read as a table: {str(error).strip().rstrip('.')}."
        ) from error
    if empty:
        raise InputError(f"'{name.name}' has no rows.")


def is_parquet(source: Path | BinaryIO) -> bool:
    """By its first bytes, whatever the file is called."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            return is_parquet(file)
    source.seek(0)
    return source.read(len(PARQUET_MARK)) == PARQUET_MARK


def checked_parquet(source: BinaryIO, name: str) -> pq.ParquetFile:
    file = pq.ParquetFile(source, pre_buffer=False)
    limits.check_columns(name, file.metadata.num_columns)
    limits.check(name, file.metadata.num_rows, limits.MAX_ROWS, "{count} rows", "Split it")
    groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
    limits.check_expansion(name, sum(group.total_byte_size for group in groups), source.seek(0, io.SEEK_END))
    return file


def _parquet(source: BinaryIO, name: str) -> Iterator[pd.DataFrame]:
    file, done = checked_parquet(source, name), 0
    for batch in file.iter_batches(limits.BATCH_CELLS // max(file.metadata.num_columns, 1)):
        # Beside a blank, whole numbers would become floats, and long ids would lose digits.
        blanks = any(column.null_count and column.type in LONG_INTEGERS for column in batch.columns)
        table = batch.to_pandas(types_mapper=LONG_INTEGERS.get if blanks else None)
        table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
        yield table.set_axis(range(done + 1, done + 1 + len(table)))
        done += len(table)


def _only_member(source: BinaryIO) -> BinaryIO:
    archive = zipfile.ZipFile(source)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files. Unpack it and give the table itself.")
    return archive.open(names[0])  # type: ignore[return-value]


OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
SUFFIXES = (".csv", ".tsv", ".txt", *OPENERS, *sorted(WORKBOOKS | PARQUET))
"""What a file picker should offer."""


def text_of(source: BinaryIO, name: Path, encoding: str | None, skipped: Skipped) -> Iterator[str]:
    """The file's text in blocks, unpacked and decoded."""

    def opened() -> BinaryIO:
        source.seek(0)
        unpacked = OPENERS.get(name.suffix.lower(), lambda plain: plain)(source)
        return io.BufferedReader(limits.Metered(unpacked, source, name.name))

    return decode(opened, name.name, encoding, skipped)


def _delimited(
    source: BinaryIO, name: Path, encoding: str | None, blanks: Collection[str], skipped: Skipped
) -> Iterator[pd.DataFrame]:
    if found := read_text(text_of(source, name, encoding, skipped), name.name, skipped):
        yield from read_body(*found, blanks, skipped, ragged=True)
