"""The named tables of a database that was exported to a folder, as DuckDB views of text.

folder = Folder(reading.path, "OMOP", reading.options)
if "death" in folder:
    folder.view(records, "death", required="person_id", optional="death_date", times="death_date")
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from drift.errors import InputError
from drift.progress import Progress, part, silent
from drift.tables import Skipped
from drift.tables.exports import BROKEN, read_columns
from tee4ehr.readers.assembly.records import Ledger, RawRecords
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.stamps import Stamps

TAKES = frozenset({"encoding", "time_zone", "time_format"})
"""The options that a folder's tables and their times follow."""
DEEPEST, MOST_ENTRIES = 4, 200_000
TABLE = re.compile(r"(.+?)((?:\.(?:csv|tsv|txt|dsv)(?:\.(?:gz|bz2|xz|zip))?)|(?:\.\w+)?\.(?:parquet|pq))")
A_PART = re.compile(r"(?:part|data|chunk|shard)[-_.]?\d.*|\d+(?:[-_.].*)?|\d[\da-f]{7}.*")
NUMBERED = re.compile(r"(?:[-_. ]+(?:part|chunk|shard)?[-_]?\d+)+$")
UNCHOSEN = ImportOptions()


def files_in(folder: Path) -> list[Path]:
    """The files down to four folders deep, without hidden ones. A vast tree is searched only in part."""

    def entries() -> Iterator[Path | None]:
        for place, folders, names in os.walk(folder):
            deeper = len(Path(place).relative_to(folder).parts) < DEEPEST
            folders[:] = sorted(each for each in folders if deeper and not each.startswith((".", "__")))
            yield None
            yield from (Path(place, name) for name in sorted(names) if not name.startswith("."))

    return [file for file in islice(entries(), MOST_ENTRIES) if file]


class Folder:
    """A table is known by its lower-case name, with or without a schema or a prefix that most tables share.

    It may be CSV with any separator, also compressed, or Parquet; in one file, numbered files or a folder of parts.
    """

    def __init__(
        self, path: Path, format_name: str = "a database", options: ImportOptions = UNCHOSEN
    ) -> None:
        self.path, self.format_name, self.encoding = path, format_name, options.encoding
        self.stamps = Stamps(options)
        self._tables: dict[str, dict[Path, dict[str, list[Path]]]] = {}
        for file in files_in(path):
            if found := TABLE.fullmatch(file.name.lower()):
                name, home = _table_of(file, found[1], path)
                self._tables.setdefault(name, {}).setdefault(home, {}).setdefault(found[2], []).append(file)
        self.names = sorted(self._tables)
        """As the files have them."""
        prefixes = Counter(name[: mark.end()] for name in self.names for mark in re.finditer("[-_ ]", name))
        for prefix, tables in prefixes.items():
            if tables > max(1, len(self.names) / 2):
                self.without_prefix(prefix)

    def without_prefix(self, prefix: str) -> None:
        """Knows the tables by the rest of their names too."""
        for name in self.names:
            self._tables.setdefault(name.removeprefix(prefix), self._tables[name])

    def __contains__(self, name: str) -> bool:
        return name in self._tables

    def require(self, *names: str) -> None:
        """Names all missing tables before any is read."""
        if missing := [name for name in names if name not in self]:
            raise InputError(
                f"'{self.path.name}' looks like {self.format_name}, but has no table {' or '.join(missing)}."
            )

    def files(self, name: str) -> list[Path]:
        """Of a table that is there in two forms, such as packed and unpacked, those of one."""
        self.require(name)
        (home, forms), *others = self._tables[name].items()
        if others:
            raise InputError(
                f"The table {name} is both in {home} and in {others[0][0]}. Name the folder of one version."
            )
        once = {
            TABLE.sub(r"\1", file.as_posix().lower()): file for form in sorted(forms) for file in forms[form]
        }
        return sorted(once.values())

    def columns(self, name: str) -> set[str]:
        """The table's titles in lower case, from the start of its first file."""
        titles: set[str] = set()

        def note(found: list[str]) -> list[str]:
            titles.update(found)
            return []

        self.require(name)
        first = next(
            file for forms in self._tables[name].values() for files in forms.values() for file in files
        )
        next(read_columns(first, note, Skipped(), self.encoding), None)
        return titles

    def has_column(self, name: str, title: str) -> bool:
        """For recognising a format. What is wrong with a table is for its reader to say."""
        try:
            return title in self.columns(name)
        except InputError:
            return False

    def view(
        self,
        records: RawRecords,
        name: str,
        required: str,
        optional: str = "",
        *,
        times: str = "",
        progress: Progress = silent,
    ) -> None:
        """Reads the table once, and makes a view of that name. An `optional` column that is absent is null.

        Those of the columns that are `times` become timestamps, as `Stamps.query` describes.
        """
        schema = pa.schema([(title, pa.string()) for title in f"{required} {optional}".split()])
        staged = f"{name}_as_text" if times else name
        records.stage(staged, schema, self.batches(name, required, optional, records.ledger, progress))
        if times:
            query = self.stamps.query(records, staged, times.split())
            records.database.execute(f'CREATE VIEW "{name}" AS {query}')

    def batches(
        self, name: str, required: str, optional: str, ledger: Ledger, progress: Progress = silent
    ) -> Iterator[pa.Table]:
        """The table as text, in pieces of bounded size. Broken lines are counted in the ledger."""
        files, wanted = self.files(name), f"{required} {optional}".split()
        for number, file in enumerate(files):

            def choose(titles: list[str], file: Path = file) -> list[str]:
                if missing := [title for title in required.split() if title not in titles]:
                    raise InputError(
                        f"{file.name} has no column '{missing[0]}', as {self.format_name}'s table of that name has."
                    )
                return [title for title in wanted if title in titles]

            skipped, share = Skipped(), part(progress, number / len(files), (number + 1) / len(files))
            for batch in read_columns(file, choose, skipped, self.encoding, share):
                absent = pa.nulls(len(next(iter(batch.values()), ())), pa.string())
                yield pa.table({title: _exact(title, batch.get(title, absent)) for title in wanted})
            if broken := skipped.rows[BROKEN]:
                reason = f"{name}: {BROKEN}"
                ledger.dropped[reason] = ledger.dropped.get(reason, 0) + broken
                ledger.examples.setdefault(reason, [f"{skipped.examples[BROKEN]}{file.name}"])


def _table_of(file: Path, stem: str, top: Path) -> tuple[str, Path]:
    """The table's name, and the folder that holds the table."""
    home = file.parent
    while "=" in home.name and home != top:
        home = home.parent
    if A_PART.fullmatch(stem) and home != top:
        stem, home = TABLE.sub(r"\1", home.name.lower()), home.parent
    return NUMBERED.sub("", stem).rpartition(".")[2], home


def _exact(title: str, text: pa.Array) -> pa.Array:
    """An id that went through a column of floats is `12.0` in one table, and `12` in another."""
    if (
        title.endswith("id")
        and pc.any(pc.match_substring_regex(text, r"^-?\d+[.,e]", ignore_case=True)).as_py()
    ):
        return pa.array(as_ids(pd.Series(text, dtype="str", name=title)), pa.string())
    return text
