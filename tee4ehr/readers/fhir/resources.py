"""Streams the resources into one flat table for each type that is read."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drift.errors import InputError
from drift.progress import Progress
from drift.tables.limits import check
from drift.text import some
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import EXAMPLES, single
from tee4ehr.readers.fhir.files import BLOCK, Resource, Unread, json_files, resources_of, unbundled
from tee4ehr.readers.fhir.shapes import COMMON, MACROS, RESULTS, SHAPES

BROKEN = "broken line: no JSON, or no FHIR resource"
MOST_TESTS = 200_000
BATCH = pa.schema({"json": pa.large_string(), "line": pa.int64(), "url": pa.string(), "serial": pa.int64()})


class Loader:
    """Fills the tables of `SHAPES`, and `tests`: the different pairs of an Observation's code and category."""

    def __init__(self, records: RawRecords) -> None:
        self.database, self.ledger = records.database, records.ledger
        self.types, self.unread = Counter[str](), Unread()
        self._waiting: list[tuple[str, list[Resource]]] = []
        self._size = self._done = 0
        self.database.execute(MACROS)
        self.database.execute("CREATE TABLE tests (test UBIGINT, code VARCHAR, category VARCHAR)")
        for kind in SHAPES:
            self._insert(kind, BATCH.empty_table(), "CREATE TABLE {} AS")

    def add(self, name: str, resources: list[Resource]) -> None:
        """Small files wait for others, as a query takes longer to plan than they do to read."""
        self._waiting.append((name, resources))
        self._size += sum(len(text) for text, _, _ in resources)
        if self._size >= 2 * BLOCK:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._size = self._waiting, [], 0
        names = [name for name, resources in waiting for _ in resources]
        if not names:
            return
        columns = zip(*(each for _, resources in waiting for each in resources), strict=True)
        batch = pa.table([*map(list, columns), np.arange(len(names)) + self._done], schema=BATCH)
        self._done += len(batch)
        self.database.register("batch", batch)
        kinds = self.database.sql(
            """SELECT regexp_extract(try(json ->> 'resourceType'), '^[A-Z][A-Za-z]{1,50}$') FROM batch
            ORDER BY serial"""
        ).to_arrow_table()[0]
        for kind in pc.unique(kinds := kinds.fill_null("")).to_pylist():
            rows = pc.indices_nonzero(pc.equal(kinds, kind))
            if kind == "Bundle":
                for row in rows.to_pylist():
                    self._unbundle(names[row], batch["json"][row].as_py())
            elif kind:
                self.types[kind] += len(rows)
                if kind in SHAPES:
                    self._insert(kind, batch if len(rows) == len(batch) else batch.take(rows))
            else:
                self.ledger.dropped[BROKEN] = self.ledger.dropped.get(BROKEN, 0) + len(rows)
                shown = self.ledger.examples.setdefault(BROKEN, [])
                shown += [f"{names[row]}, row {batch['line'][row]}" for row in rows[:EXAMPLES].to_pylist()]
                del shown[EXAMPLES:]
        self.flush()

    def _unbundle(self, name: str, text: str) -> None:
        try:
            self._waiting.append((name, unbundled(text, self.unread)))
        except ValueError:
            self.unread.broken_files.append(name)

    def _insert(self, kind: str, batch: pa.Table, into: str = "INSERT INTO {}") -> None:
        shape, database = SHAPES[kind], self.database
        database.register("batch", batch)
        query = f"""SELECT coalesce(filled(r.id), url) AS id, url, line, serial, r.meta.versionId AS version,
                try_cast(r.meta.lastUpdated AS TIMESTAMPTZ) AS updated, {shape.columns}
            FROM (SELECT *, json_transform(json, '{json.dumps(COMMON | shape.elements)}') AS r FROM batch)"""
        if kind == "Observation":
            database.execute(
                f"""CREATE OR REPLACE TEMP TABLE flat AS {query};
                CREATE OR REPLACE TEMP TABLE parted AS {RESULTS};
                INSERT INTO tests SELECT DISTINCT ON (test) test, code, category FROM parted
                ANTI JOIN tests USING (test)"""
            )
            tests = single(database, "SELECT count(*) FROM tests")[0]
            check("Observation.code", tests, MOST_TESTS, "{count} different entries", "Export fewer tests")
            query = "SELECT * EXCLUDE (code, category) FROM parted"
        database.execute(f"{into.format(shape.table)} {query}")


def load(path: Path, records: RawRecords, progress: Progress) -> Counter[str]:
    """Returns how many resources there are of each type. What isn't read is noted."""
    loader, notes = Loader(records), records.ledger.notes
    types, unread = loader.types, loader.unread
    sizes = {file: file.stat().st_size for file in json_files(path)}
    done, total = 0, max(1, sum(sizes.values()))
    for file, size in sizes.items():
        for resources, position in resources_of(file, unread):
            loader.add(file.name, resources)
            progress(min((done + position) / total, 1), f"Reading the resources: {types.total():,}")
        done += size
    loader.flush()
    if not types and unread.broken_files:
        raise InputError(f"{unread.broken_files[0]} is no valid JSON. It may be cut off: export it again.")
    if not types:
        raise InputError(
            f"'{path.name}' holds no FHIR resource. Nothing is fetched from a server, so download the files "
            "that a manifest lists, and import their folder."
        )
    if others := listed(types, read=False):
        notes.append(f"Resources of other types, which are not read: {others}.")
    if unread.files:
        notes.append(f"Files without FHIR resources, which are not read: {some(unread.files)}.")
    if broken := unread.broken_files:
        notes.append(f"Files that are no valid JSON, and are left out: {len(broken):,} ({some(broken)}).")
    for what, count in unread.counts.items():
        records.ledger.note(count, what)
    return types


def listed(types: Counter[str], *, read: bool) -> str:
    return some(
        [f"{kind} ({count:,})" for kind, count in sorted(types.items()) if (kind in SHAPES) == read], 30
    )
