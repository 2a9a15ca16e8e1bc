"""From text to rows of cells, where a stray quote swallows no rows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from drift.errors import InputError
from drift.tables import limits
from drift.tables.headers import SAMPLE_ROWS, Header, Row, find_header, usual_width
from drift.tables.skipped import Skipped

SEPARATORS = ",;\t|"
SAMPLE_CHARACTERS = 2**22
LONGEST_CELL = 2**20
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n)")
DASHES = re.compile(r"^-+(?: +-+)+ *\r?$", re.MULTILINE)
"""Under the header of a table whose columns are aligned with spaces."""


def read_text(
    blocks: Iterator[str], name: str, skipped: Skipped
) -> tuple[Header, Iterator[pd.DataFrame]] | None:
    """The header and the rows below it, unless the text is empty."""
    text, more = _extended("", blocks, SAMPLE_CHARACTERS, name)
    if dashes := DASHES.search(text, 0, 2**14):
        above = text[: dashes.start()].rstrip().rpartition("\n")[2]
        if not set(above) & set(SEPARATORS):
            starts = [found.start() for found in re.finditer("-+", dashes[0])]
            blocks = _with_tabs(text, blocks, starts, name)
            text, more = _extended("", blocks, SAMPLE_CHARACTERS, name)
    samples = {each: list(islice(_rows(text, each, 0, more), SAMPLE_ROWS)) for each in SEPARATORS}
    separator = max(SEPARATORS, key=lambda each: _regularity([row for row, _ in samples[each]]))
    rows, ends = [row for row, _ in samples[separator]], [end for _, end in samples[separator]]
    limits.check_columns(name, max(map(len, rows), default=0))
    if (header := find_header(rows, skipped)) is None:
        return None
    width, _ = usual_width(rows[header.rows - 1 :])
    size = min(limits.BATCH_CHARACTERS, limits.BATCH_CELLS * ends[-1] // (len(rows) * max(width, 1)))
    body = chain([text[ends[header.rows - 1] :]], blocks)
    return header, _grids(body, name, separator, max(width, len(header.names)), size, header.rows)


def _extended(text: str, blocks: Iterator[str], size: int, name: str) -> tuple[str, bool]:
    """The text and at least `size` characters more, with a line's end among them, and whether it goes on."""
    pieces, added = [text], 0
    for block in blocks:
        pieces.append(block)
        added += len(block)
        limits.check(name, added, limits.MAX_BATCH_BYTES, "{size} for a few rows", "Check that it is a table")
        if added >= size and not block.endswith("\r") and ("\n" in block or "\r" in block):
            return "".join(pieces), True
    text = "".join(pieces).removesuffix("\x1a")
    return text + "\n" * (not text.endswith("\n")), False


def _whole_lines(text: str) -> int:
    last = text.rfind("\n")
    return max(last, text.rfind("\r", last + 1)) + 1


def _with_tabs(text: str, blocks: Iterator[str], starts: list[int], name: str) -> Iterator[str]:
    """A line with no space before each column, such as a footer, stays whole."""
    spans, more = list(zip(starts, [*starts[1:], None], strict=True)), True
    while more:
        text, more = _extended(text, blocks, 1, name)
        end = _whole_lines(text)
        lines, text = LINE.findall(text, 0, end), text[end:]
        yield "".join(
            f"{line}\n"
            if len(line) < starts[1] or any(line[start - 1 : start].strip() for start in starts[1:])
            else "\t".join(line[start:stop] for start, stop in spans) + "\n"
            for line in lines
        )


def _regularity(rows: list[Row]) -> tuple[bool, int, int]:
    """The right separator cuts the most rows, header included, into the same number of cells."""
    width, count = usual_width([row for row in rows if len(row) > 1])
    return (True, count, width) if 4 * count >= usual_width(rows)[1] and width else (False, 0, 0)


def _grids(
    blocks: Iterator[str], name: str, separator: str, width: int, size: int, done: int
) -> Iterator[pd.DataFrame]:
    text, more, end = "", True, 0
    while more or text:
        if more and (len(text) <= size or not end):
            text, more = _extended(text, blocks, size - len(text), name)
        stop = _whole_lines(text)
        line = LINE.match(text, min(size, stop), stop)
        stop = end = line.end() if line else stop
        grid = _regular(text[:stop], separator, width)
        if grid is None:
            rows, end, widest = [], 0, width
            for row, end in _rows(text, separator, width, more, done):
                rows.append(row)
                widest = max(widest, len(row))
                if end >= stop or len(rows) * widest > 2 * limits.BATCH_CELLS:
                    break
            limits.check_columns(name, widest)
            grid = pd.DataFrame([[*row, *[None] * (widest - len(row))] for row in rows], dtype="str")
        text = text[end:]
        yield grid.set_axis(range(done + 1, done + 1 + len(grid)))
        done += len(grid)


def _regular(text: str, separator: str, width: int) -> pd.DataFrame | None:
    """Lines that all have `width` cells, and whose quotes all close in their cell, are left to Arrow."""
    ends = f"{re.escape(separator) if separator == '|' else separator}\\r\\n"
    lines = rf'^(?:(?:"(?:[^"\r\n]|"")*"| *(?:[^" {ends}][^{ends}]*)?)[{ends}])*$'
    if '"' in text and not pc.match_substring_regex(text, lines).as_py():
        return None
    names = [str(place) for place in range(width)]
    with suppress(pa.ArrowInvalid):
        table = csv.read_csv(
            pa.py_buffer(text.encode()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text) + 1),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
        return table.to_pandas(use_threads=False).set_axis(range(width), axis="columns")
    return None


@cache
def _cell_patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    ends = rf"{re.escape(separator)}\r\n"
    quoted = rf' *"((?:[^"]++|"")*+)(?:" *([{ends}])|\Z)'
    return re.compile(quoted), re.compile(rf'(?: *"([^{ends}]*)" *|([^{ends}]*))([{ends}])')


def _rows(text: str, separator: str, width: int, more: bool, done: int = 0) -> Iterator[tuple[Row, int]]:
    """Each whole row and where it ends. A quote is a plain character unless it opens a cell that another closes."""
    quoted, plain = _cell_patterns(separator)
    place, stop = 0, _whole_lines(text)
    while line := LINE.match(text, place, stop):
        done += 1
        if '"' not in line[1]:
            place = line.end()
            yield line[1].split(separator), place
            continue
        row: list[str] = []
        end = separator
        while end == separator:
            cell = quoted.match(text, place, stop)
            if cell and not cell[2] and more and stop - place < LONGEST_CELL:
                return
            runs_on = cell and cell[2] and cell.end(1) >= line.end()
            if cell and cell[2] and not (runs_on and _swallows_rows(cell, row, separator, width, done)):
                row.append(cell[1].replace('""', '"'))
                end = cell[2]
            else:
                cell = plain.match(text, place)
                assert cell
                row.append(cell[2] if cell[1] is None else cell[1])
                end = cell[3]
            place = cell.end()
            if place >= line.end() and end == separator:
                line = LINE.match(text, place) or line
        place += end == "\r" and text.startswith("\n", place)
        yield row, place


def _swallows_rows(cell: re.Match[str], before: Row, separator: str, width: int, number: int) -> bool:
    """Whether the later lines of a quoted cell are in truth rows: as wide as the table, and begun like this one."""
    last = LINE.match(cell.string, cell.end(1))
    lines = (cell[1] + (last[1] if last else "")).splitlines()
    later = [line.split(separator) for line in lines[1:] if line.strip()]
    full = [row for row in later if len(row) == width > 1]
    if 2 * len(full) <= len(later) or len(before) + lines[0].count(separator) + 1 < width:
        return False
    digits = [any(map(str.isdigit, text)) for text in before]
    pairs = [(had, text) for row in full for had, text in zip(digits, row, strict=False)]
    if sum(had == any(map(str.isdigit, text)) for had, text in pairs) >= 0.75 * len(pairs):
        return True
    if len(full) > 2 and width > 2:
        raise InputError(
            f"A quote opens in row {number} and closes {len(lines) - 1:,} lines later, and those lines look like rows. "
            "Remove the quote, or close it in its own cell."
        )
    return False
