"""Some columns of a database's table, whose names are known beforehand, streamed as text."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from drift.errors import InputError
from drift.progress import Progress, silent
from drift.tables import limits
from drift.tables.delimited import read_text
from drift.tables.files import DAMAGE, PARQUET, checked_parquet, is_parquet, text_of
from drift.tables.skipped import Skipped

NULLS = pa.array(["", "NULL", "null", "\\N", "NA", "NaN", "nan"])
"""Fewer than a person's table may have: in a database, `-` can be a result."""
BROKEN = "a broken line, with more or fewer cells than the header"
BATCH_ROWS = 2**17

Choice = Callable[[list[str]], list[str]]


def read_columns(
    file: Path, choose: Choice, skipped: Skipped, encoding: str | None = None, progress: Progress = silent
) -> Iterator[dict[str, pa.Array]]:
    """Batches of trimmed text. `choose` is given the file's titles, in lower case, and says which to read."""
    try:
        with file.open("rb") as source:
            size = source.seek(0, io.SEEK_END)
            limits.check(file.name, size, limits.MAX_BYTES, "{size}", "Split it")
            if is_parquet(source) or file.suffix.lower() in PARQUET:
                batches = _parquet(checked_parquet(source, file.name), choose)
            else:
                batches = _delimited(source, file, choose, skipped, encoding)
            for batch in batches:
                progress(min(source.tell() / size, 1), f"Reading {file.name}")
                yield {title: _trimmed(column) for title, column in batch.items()}
    except DAMAGE as error:
        raise InputError(f"{file.name} is damaged or incomplete. Download or export it again.") from error


def _parquet(file: pq.ParquetFile, choose: Choice) -> Iterator[dict[str, pa.Array]]:
    written = {title.strip().lower(): title for title in file.schema_arrow.names}
    chosen = choose(list(written))
    for batch in file.iter_batches(BATCH_ROWS, columns=[written[title] for title in chosen]):
        yield {title: batch[written[title]] for title in chosen}


def _delimited(
    source: BinaryIO, file: Path, choose: Choice, skipped: Skipped, encoding: str | None
) -> Iterator[dict[str, pa.Array]]:
    if not (found := read_text(text_of(source, file, encoding, skipped), file.name, skipped)):
        return
    header, grids = found
    titles = [title.lower() for title in header.names]
    chosen = choose(titles)
    for grid in grids:
        rows = _whole_rows(grid, len(titles), header.written[0], skipped)
        yield {title: pa.array(rows[titles.index(title)], pa.large_string()) for title in chosen}


def _whole_rows(grid: pd.DataFrame, width: int, first_title: str, skipped: Skipped) -> pd.DataFrame:
    """Where most rows are short, the export leaves out empty cells at a line's end."""
    no_data = grid[0] == first_title if first_title else pd.Series(False, grid.index)
    if (unstarted := (grid[0] == "") | grid[0].str.isspace()).any():
        filled = grid[unstarted].iloc[:, 1:].fillna("").ne("").any(axis="columns")
        no_data |= ~filled.reindex(grid.index, fill_value=True)
    short = grid[width - 1].isna() & ~no_data
    broken = short & (2 * short.sum() <= (~no_data).sum())
    if grid.shape[1] > width:
        broken |= grid.iloc[:, width:].fillna("").ne("").any(axis="columns")
    if broken.any():
        skipped.add(BROKEN, int(grid.index[broken][0]), "", int(broken.sum()))
    return grid[~(no_data | broken)] if (no_data | broken).any() else grid


def _trimmed(column: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pc.if_else(pc.is_in(text, NULLS), None, text)
