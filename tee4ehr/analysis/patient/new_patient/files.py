"""A new patient's file, read by the importer in the cohort's own way, up to the rows as they were written."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from drift.errors import InputError
from drift.tables import as_text
from drift.tables.dates import AmbiguousDates
from tee4ehr.cohort import Cohort, Draft, write_cohort
from tee4ehr.readers import ImportOptions, fhir, read, reader_for
from tee4ehr.readers.assembly.variables import without_unit
from tee4ehr.readers.assembly.written import WRITTEN
from tee4ehr.readers.tables.layout import lay_out
from tee4ehr.readers.tables.patients import TAKEN
from tee4ehr.readers.tables.roles import IDS, OF_ROWS, bare
from tee4ehr.readers.visits import NoStays

NOT_READ = ("outcome", "outcome_time", "discharged", "still_open")
"""The roles that tell how a stay ended."""


@dataclass(frozen=True)
class Given:
    ids: dict[str, Any]
    rows: pd.DataFrame
    """With the columns of `WRITTEN`."""
    facts: dict[str, str]
    from_first_row: bool = False
    notes: tuple[str, ...] = ()
    """What else the file held, in sentences."""


def way_of_reading(cohort: Cohort) -> ImportOptions:
    return ImportOptions.of(**(cohort.manifest.mapping or {}) | cohort.manifest.settled)


def read_given(
    cohort: Cohort, path: Path, patient_id: str | None, facts: Path | None, scratch: Path
) -> Given:
    if (reader := reader_for(path)) is fhir.READER:
        return _from_fhir(cohort, path, patient_id, facts)
    if "one_stay" not in reader.takes:
        return _from_other_format(path, patient_id, facts, scratch)
    usual = way_of_reading(cohort)
    options = ImportOptions(
        patients=facts, one_stay=True, time_zone=usual.time_zone, look_back=usual.look_back
    )
    options = options.changed(**_as_mapped(path, options, usual))
    layout = lay_out(path, options)
    ended = [table.roles[role] for table in layout.tables for role in NOT_READ if role in table.roles]
    options = options.changed(map=dict.fromkeys(NOT_READ, ""), ignore=tuple(ended))
    draft = _read_table(path, options, usual.time_format)
    stay = _chosen(draft.patients, patient_id, path)
    rows = pd.DataFrame(draft.observations)
    rows = rows[rows["patient_id"].eq(stay["patient_id"]) | (len(draft.patients) == 1)]
    found = _facts(stay)
    for table in layout.observations if len(draft.patients) == 1 else ():
        cells = {name: as_text(table.sample[name]).dropna() for name in table.unread}
        found = {name: each.iloc[0] for name, each in cells.items() if each.nunique() == 1} | found
    admitted = any("admitted" in table.roles for table in layout.tables)
    return Given(_ids(stay), rows, found, bool(rows["stamped"].any()) and not admitted)


def _as_mapped(path: Path, options: ImportOptions, usual: ImportOptions) -> dict[str, Any]:
    """The cohort's roles, for the columns that this file has too, and the spelling of its times if it has those."""
    layout = lay_out(path, options)
    roles = {}
    for key, column in usual.map.items():
        table, _, role = key.rpartition(".")
        for own in layout.tables:
            fits = not table or (table == "patients") == (own is layout.patients)
            wanted = role in (*IDS, *OF_ROWS, "admitted") and role in own.possible_roles
            if fits and wanted and column and bare(column) in map(bare, own.sample):
                roles[f"{own.key}.{role}"] = column
    times = [
        own.sample[name]
        for own in layout.observations
        for name in own.sample
        if bare(name) == bare(roles.get(f"{own.key}.time", ""))
    ]
    counted = usual.time_format and "%" not in usual.time_format
    numbers = times and pd.to_numeric(times[0], errors="coerce").notna().any()
    return {"map": roles, "time_format": usual.time_format if counted and numbers else None}


def _read_table(path: Path, options: ImportOptions, usual: str | None) -> Draft:
    """03/04/2024 is read as the cohort's dates were, or else in the way that makes the stay shortest."""
    if usual and "%" in usual:
        with suppress(InputError):
            draft = read(path, options=options.changed(time_format=usual), as_written=True)
            if not _length(draft)[0]:
                return draft
    try:
        return read(path, options=options, as_written=True)
    except AmbiguousDates as error:
        drafts = []
        for each in error.formats:
            with suppress(InputError):
                drafts.append(read(path, options=options.changed(time_format=each), as_written=True))
        if not drafts:
            raise
        return min(drafts, key=_length)


def _length(draft: Draft) -> tuple[int, float]:
    """The rows whose time is lost, and the last hour."""
    rows = pd.DataFrame(draft.observations)
    return int((rows["written"].notna() | (rows["problem"].notna() & rows["stamped"])).sum()), rows[
        "hour"
    ].max()


def _from_fhir(cohort: Cohort, path: Path, patient_id: str | None, facts: Path | None) -> Given:
    """The person's latest stay with a result, unless another is named. A row's `code` is set if the cohort has it."""
    usual = way_of_reading(cohort)
    options = ImportOptions(patients=facts, time_zone=usual.time_zone, look_back=usual.look_back)
    kinds = usual.visits if cohort.manifest.reader == fhir.READER.name else None
    try:
        draft = read(path, options=options.changed(visits=kinds, carried=kinds), as_written=True)
    except NoStays:
        draft = read(path, options=options, as_written=True)
    stays, rows = draft.patients, pd.DataFrame(draft.observations)
    own = stays if patient_id is None else stays[stays["person_id"] == patient_id]
    notes = list(draft.notes)
    if own["person_id"].nunique(dropna=False) == 1:
        used = own["patient_id"].isin(rows["patient_id"][rows["problem"].isna()])
        patient_id = own.assign(used=used).sort_values(["used", "admitted"])["patient_id"].iloc[-1]
        if len(own) > 1:
            notes.append(
                f"Of the person's {len(own):,} stays, the latest with results is read: {patient_id}."
            )
    stay = _chosen(stays, patient_id, path)
    elsewhere = rows["patient_id"].ne(stay["patient_id"])
    if count := int(elsewhere.sum()):
        notes.append(f"Values from outside this stay, which are not read: {count:,}.")
    rows = rows[~elsewhere]
    held = {without_unit(each.name, each.unit) for each in cohort.settings.variables}
    titles = {each.name: each.title for each in draft.settings.variables}
    renamed = rows["variable"].map(lambda code: usual.rename.get(code, code))
    rows = rows.assign(code=rows["variable"].where(renamed.isin(held)), variable=rows["variable"].map(titles))
    given = _facts(stay[draft.settings.inputs])
    return Given(_ids(stay), rows, given, not draft.visits, tuple(notes))


def _from_other_format(path: Path, patient_id: str | None, facts: Path | None, scratch: Path) -> Given:
    given = write_cohort(read(path, options=ImportOptions(patients=facts)), scratch / "given")
    stay = _chosen(given.patients, patient_id, path)
    rows = given.observations([given.row_of(stay["patient_id"])]).astype({"variable": "str"})
    rows["unit"] = rows["variable"].map({each.name: each.unit for each in given.settings.variables})
    return Given(_ids(stay), rows.reindex(columns=WRITTEN), _facts(stay[given.settings.inputs]))


def _chosen(stays: pd.DataFrame, patient_id: str | None, path: Path) -> pd.Series:
    if patient_id is None and len(stays) > 1:
        raise InputError(f"'{path.name}' holds {len(stays):,} stays. Say which, or give one stay's file.")
    found = stays if patient_id is None else stays[stays["patient_id"] == patient_id]
    if found.empty:
        lacks = "row with a time" if patient_id is None else f"patient '{patient_id}'"
        raise InputError(f"'{path.name}' has no {lacks}.")
    return found.iloc[0]


def _ids(stay: pd.Series) -> dict[str, Any]:
    return {name: stay.get(name) for name in IDS}


def _facts(stay: pd.Series) -> dict[str, str]:
    known = stay.dropna()
    return {
        str(name).removesuffix(" (as given)"): f"{value:g}" if isinstance(value, float) else str(value)
        for name, value in known.items()
        if isinstance(value, str | float | int) and (name == "site" or name not in TAKEN)
    }
