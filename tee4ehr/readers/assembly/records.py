"""Where a reader puts its raw records, and the account of what became of them."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from tee4ehr.cohort.database import connect
from tee4ehr.cohort.settings import VisitKind

EXAMPLES = 3
UNMET, VOIDED = "does not meet the conditions", "voided, cancelled or entered in error"
NO_VALUES = "Rows without any value, which show only that the stay went on"
COLUMNS = """
    stay VARCHAR,            -- the stay's id; without one, the row is linked by person and stamp
    person VARCHAR,
    stamp TIMESTAMP,         -- when it was sampled or given
    whole_day BOOLEAN,       -- whether the stamp is the end of a day, as only that is known
    hour DOUBLE,             -- or else the same in hours since admission
    result_stamp TIMESTAMP,  -- when the value became known, or else
    result_hour DOUBLE,
    variable VARCHAR,
    value DOUBLE,
    unit VARCHAR,
    text VARCHAR,            -- the value as written, where that is no plain number
    kind VARCHAR,            -- what that text is, by the grammar of results
    loinc VARCHAR,           -- the test's LOINC code
    problem VARCHAR,         -- why the reader leaves the row out
    written VARCHAR,         -- the time as written, where it can't be read
    line BIGINT              -- where the row is in its file
"""


@dataclass
class Ledger:
    dropped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    example_ids: list[str] = field(default_factory=list)
    """The stays and people that the examples name."""
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    visits: tuple[VisitKind, ...] = ()
    zoned: bool | None = None
    converted: dict[str, float] = field(default_factory=dict)

    def drop(self, database: DuckDBPyConnection, query: str) -> None:
        """Counts the query's rows, which have `problem`, `rows`, `line`, `who`, `time`, `variable` and `value`."""
        example = "left(concat_ws(', ', 'row ' || line, who, time, variable, value), 200)"
        for reason, rows, examples in database.execute(
            f"""SELECT problem, sum(rows), arg_min([{example}, who::VARCHAR], coalesce(line, 0), {EXAMPLES})
            FROM ({query}) GROUP BY problem ORDER BY 2 DESC, 1"""
        ).fetchall():
            self.dropped[reason] = self.dropped.get(reason, 0) + int(rows)
            self._show(reason, [text for text, _ in examples], [who for _, who in examples if who])

    def drop_rows(self, reason: str, rows: pd.DataFrame, ids: list[str]) -> None:
        """Counts rows of a file, whose index is their number there. `ids` names its columns of ids."""
        if len(rows):
            self.dropped[reason] = self.dropped.get(reason, 0) + len(rows)
            shown = (
                ", ".join([f"row {n}", *map(str, row.dropna())])[:200]
                for n, row in rows.head(EXAMPLES).iterrows()
            )
            named = [str(cell) for name in ids for cell in rows[name].head(EXAMPLES).dropna()]
            self._show(reason, list(shown), named)

    def _show(self, reason: str, examples: list[str], ids: list[str]) -> None:
        if reason not in self.examples:
            self.examples[reason] = examples
            self.example_ids += ids

    def note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}.")


class RawRecords:
    """The view `records`, with the `COLUMNS` above. Those that a reader doesn't give are null."""

    def __init__(self, scratch: Path | None = None) -> None:
        """Without a scratch folder, everything must fit in memory."""
        self.database = connect(scratch, stored=True)
        self.database.execute(f"CREATE TABLE inserted ({COLUMNS}); CREATE VIEW records AS FROM inserted")
        self.ledger = Ledger()
        self._scratch, self._parts = scratch, 0
        self._schema = self.database.table("inserted").to_arrow_table().schema

    def add(self, batch: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(batch, preserve_index=False)
        columns = [table[name] if name in batch else pa.nulls(len(table)) for name in self._schema.names]
        table = pa.table(columns, self._schema.names).cast(self._schema, safe=False)
        if self._scratch is None:
            self.database.from_arrow(table).insert_into("inserted")
            return
        # A Parquet file is written in a fifth of the time that inserting takes.
        texts = [field.name for field in self._schema if field.type == pa.string()]
        pq.write_table(table, self._scratch / f"records-{self._parts}.parquet", use_dictionary=texts)
        if not self._parts:
            files = f"{glob.escape(str(self._scratch))}/records-*.parquet"
            self.database.read_parquet(files, hive_partitioning=False).create_view("parts")
            self.database.execute("CREATE OR REPLACE VIEW records AS FROM inserted UNION ALL FROM parts")
        self._parts += 1

    def stage(self, name: str, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
        """Keeps a source's table for the reader's queries."""
        if self._scratch is None:
            self.database.from_arrow(pa.concat_tables([schema.empty_table(), *batches])).create(name)
            return
        file = self._scratch / f"staged-{name}.parquet"
        with pq.ParquetWriter(file, schema, write_statistics=False) as writer:
            for batch in batches:
                writer.write_table(batch)
        self.database.read_parquet(glob.escape(str(file)), hive_partitioning=False).create_view(name)

    def add_query(self, query: str, parameters: object = None) -> None:
        self.database.execute(f"INSERT INTO inserted BY NAME {query}", parameters)


def store(database: DuckDBPyConnection, name: str, frame: pd.DataFrame) -> None:
    database.from_arrow(pa.Table.from_pandas(frame, preserve_index=False)).create(name)


def single(database: DuckDBPyConnection, query: str) -> tuple:
    """The only row of an aggregate."""
    return database.execute(query).fetchall()[0]
