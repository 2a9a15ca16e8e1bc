"""From a file as people save it to a DataFrame."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from drift.errors import InputError
from drift.tables.values import BLANKS, as_text, spell

SEPARATORS = ",;\t|"
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SAMPLE_ROWS = 200
MAX_TEXT_BYTES = 2**31
DAMAGE = (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, zipfile.BadZipFile, CalamineError)

Row = Sequence[str]


def read_table(source: str | Path | BinaryIO, *, blanks: Collection[str] = BLANKS) -> pd.DataFrame:
    """Reads CSV (also compressed), Excel or Parquet, from a path or from an open file that has a `name`.

    Cells of CSV and Excel come as trimmed text, so that ids and codes keep their leading zeros; `as_numbers`
    turns a column into numbers. Parquet keeps its types. Titles above the header and empty rows are left out.
    """
    if isinstance(source, str | Path):
        if not Path(source).is_file():
            raise InputError(f"There is no file '{source}'.")
        with Path(source).open("rb") as file:
            return read_table(file, blanks=blanks)

    name = Path(source.name)
    try:
        if name.suffix.lower() in {".parquet", ".pq"}:
            table = pd.read_parquet(source)
            table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
        elif name.suffix.lower() in WORKBOOKS:
            table = _named(*_sheet(source), blanks)
        else:
            table = _named(*_delimited(_text(source, name)), blanks)
    except (*DAMAGE, pa.ArrowException, pd.errors.ParserError) as error:
        cause = str(error).strip().rpartition("C error: ")[2].rstrip(".")
        raise InputError(f"'{name.name}' can't be read as a table: {cause}.") from error
    if table.empty:
        raise InputError(f"'{name.name}' has no rows.")
    return table


def _only_member(source: BinaryIO) -> BinaryIO:
    archive = zipfile.ZipFile(source)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files. Unpack it and give the table itself.")
    return archive.open(names[0])  # type: ignore[return-value]


OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}


def _text(source: BinaryIO, name: Path) -> str:
    stream = OPENERS.get(name.suffix.lower(), lambda plain: plain)(source)
    data = bytearray()
    while block := stream.read(2**24):
        data += block
        if len(data) > MAX_TEXT_BYTES:
            raise InputError(f"'{name.name}' holds over 2 GB of text. Save it as Parquet.")
    text = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError(
            f"'{name.name}' isn't a table that can be read. Save it as CSV UTF-8, Excel or Parquet."
        )
    return str(text)


def _delimited(text: str) -> tuple[Row, pd.DataFrame]:
    """The header and the rows under it."""
    stream = io.BytesIO(text.encode())
    lines = io.TextIOWrapper(stream, encoding="utf-8")

    def records(separator: str, count: int) -> list[list[str]]:
        lines.seek(0)
        return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), count))

    separator = max(SEPARATORS, key=lambda separator: _regularity(records(separator, SAMPLE_ROWS)))
    sample = records(separator, SAMPLE_ROWS)
    if not any(map(_filled, sample)):
        return [], pd.DataFrame()
    top = _header_row(sample)
    stream.seek(0)
    width = max(map(len, sample))
    cells = pd.read_csv(
        stream,
        sep=separator,
        names=range(width),
        dtype="str",
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
    ).iloc[top + 1 :]
    header = sample[top]
    beyond = cells.iloc[:, len(header) :].fillna("").ne("").any(axis="columns")
    if beyond.any():
        raise InputError(
            f"Row {beyond.idxmax() + 1} has more cells than the header has names. "
            f"Put quotes around values that contain {separator!r}."
        )
    return header, cells.iloc[:, : len(header)]


def _sheet(source: BinaryIO) -> tuple[Row, pd.DataFrame]:
    """The header and the rows of the workbook's only sheet that holds a table."""
    book = CalamineWorkbook.from_filelike(source)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    largest = max(tables, key=lambda sheet: sheet.height)
    if rivals := [
        sheet.name for sheet in tables if sheet is not largest and sheet.height * 10 > largest.height
    ]:
        names = ", ".join([largest.name, *rivals])
        raise InputError(f"The workbook has tables on several sheets ({names}). Save the one you want alone.")
    rows = [[spell(cell) for cell in row] for row in largest.to_python()]
    if not any(map(_filled, rows[:SAMPLE_ROWS])):
        return [], pd.DataFrame()
    top = _header_row(rows[:SAMPLE_ROWS])
    return rows[top], pd.DataFrame(rows[top + 1 :], columns=range(len(rows[top])), dtype="str")


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _regularity(rows: Sequence[Row]) -> tuple[bool, int, int]:
    """The right separator cuts the most rows, header included, into the same number of cells."""
    width, count = _usual_width(rows)
    return (True, count, width) if width > 1 else (False, 0, 0)


def _header_row(rows: Sequence[Row]) -> int:
    """The first row that is about as full as the table's rows get. Titles and notes fill a cell or two."""
    full = min(max(map(_filled, rows)), _usual_width(rows)[0])

    def names(row: Row) -> int:
        unnamed_index = _filled(row) > 0 and not row[0].strip()
        return _filled(row) + unnamed_index

    return next(number for number, row in enumerate(rows) if names(row) >= 0.7 * full)


def _named(header: Row, cells: pd.DataFrame, blanks: Collection[str]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for position, title in enumerate(header):
        column = as_text(cells[position], blanks)
        if not title.strip() and column.isna().all():
            continue
        name = " ".join(title.split()) or f"column {position + 1}"
        if name in columns:
            raise InputError(f"Two columns are called '{name}'. Rename one of them.")
        columns[name] = column
    table = pd.DataFrame(columns)
    repeats_header = table.eq(list(columns)).all(axis="columns")
    return table[table.notna().any(axis="columns") & ~repeats_header].reset_index(drop=True)
