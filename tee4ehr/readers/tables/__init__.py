"""A hospital's own export: long or wide tables of observations, and optionally a table of the stays."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from drift.errors import InputError, Option
from drift.progress import part
from drift.tables import Skipped
from drift.tables.clocks import Clock
from drift.tables.meanings import DEATH, plain
from drift.text import some
from tee4ehr.cohort import Draft
from tee4ehr.cohort.cautions import BY_THE_DAY
from tee4ehr.readers import assembly, identifying
from tee4ehr.readers.assembly.linking import LEFT_OUT, TOO_EARLY
from tee4ehr.readers.assembly.records import Ledger, single
from tee4ehr.readers.assembly.stored import stored_spans
from tee4ehr.readers.assembly.variables import LEFT_BY_CHOICE
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.protocol import Reader, Reading
from tee4ehr.readers.tables import exported, looks
from tee4ehr.readers.tables.admissions import are_made, with_stay_ids
from tee4ehr.readers.tables.facts import with_facts
from tee4ehr.readers.tables.layout import MAX_TABLES, Layout, check, lay_out, tables_in
from tee4ehr.readers.tables.observations import ONE_STAY, add_observations
from tee4ehr.readers.tables.patients import one_row_each, read_stays
from tee4ehr.readers.tables.roles import IDS, PATIENTS
from tee4ehr.readers.tables.screening import without_identifying_variables
from tee4ehr.readers.tables.selection import Conditions, share_out
from tee4ehr.readers.tables.table import Table
from tee4ehr.readers.tables.times import set_clock, stay_times

LOOKS_LIKE = (
    f"a long or wide table (CSV, Excel or Parquet), or a folder of up to {MAX_TABLES + 1} such tables"
)
TAKES = (
    assembly.TAKES
    | identifying.TAKES
    | {
        "patients",
        "map",
        "time_format",
        "date_order",
        "time_zone",
        "tests",
        "inputs",
        "outcome_values",
        "outcome_words",
        "one_stay",
        "where",
        "keep",
        "ends",
        "encoding",
        "sheet",
    }
)
WINDOW = 24.0
MAX_STAYS = 5_000_000


def recognises(path: Path) -> bool:
    return bool(tables_in(path))


def read(reading: Reading) -> Draft:
    options, progress, stored = reading.options, reading.progress, reading.stored
    progress(0, "Looking at the columns")
    layout = lay_out(reading.path, options, stored=stored)
    check(layout, options.one_stay)
    for table in () if reading.as_written else layout.observations:
        left_out = (*reading.options.ignore, *without_identifying_variables(table, layout.screening))
        reading = replace(reading, options=reading.options.model_copy(update={"ignore": left_out}))
    if not all(table.roles.keys() & IDS for table in layout.tables):
        for table in layout.tables:
            table.roles = {role: column for role, column in table.roles.items() if role not in IDS}
    records, clock = assembly.RawRecords(reading.scratch), set_clock(layout.tables, options, stored)
    notes = records.ledger.notes
    notes += [line for table in layout.tables for line in (table.describe(), *table.doubts)]
    conditions, unjudged = _conditions(layout, options, clock, stored is not None, notes)
    spans = None if stored is None else stored_spans(stored, options)
    stays = (
        None
        if layout.patients is None
        else _listed(layout.patients, clock, conditions[PATIENTS], records.ledger)
    )
    named = None if stays is None else with_stay_ids(stays, spans)
    both_ids = any(table.roles.keys() >= set(IDS) for table in layout.tables)
    by_person = named is not None or (spans is not None and not both_ids and are_made(spans))
    stays = stays if named is None else named
    for number, table in enumerate(layout.observations):
        ids, share = _ids(table, stays, spans, by_person), 0.6 / len(layout.observations)
        step = part(progress, number * share, (number + 1) * share)
        cells = add_observations(
            records, table, ids, clock, conditions[table.key], step, exported=layout.settings is not None
        )
        if table.tells_of_stays:
            stays = _with_own_facts(stays, table, cells, ids, clock, options, notes)
    known = layout.settings or assembly.NOTHING_KNOWN
    if stored is not None:
        known = known.model_copy(update={"window": stored.settings.window})
    elif not (layout.settings or options.one_stay):
        known = known.model_copy(update={"window": WINDOW})
    if any(re.search(DEATH, plain(table.roles.get("outcome", ""))) for table in layout.tables):
        known = known.model_copy(update={"outcome_label": "died"})
    (rows,) = single(records.database, "SELECT count(*) FROM records")
    draft = assembly.assemble(
        records,
        stays,
        reading.between(0.6, 1),
        known,
        exported=layout.settings is not None,
        listed_only=(layout.patients is not None or unjudged) and "unlisted" not in options.keep,
        own_files=True,
    )
    if layout.tables[0].timing.shared:
        draft = _off_the_shared_clock(draft, rows)
    if reading.options.ignore != options.ignore:
        draft.examples.pop(LEFT_BY_CHOICE, None)
    if reading.as_written:
        return draft
    if layout.settings and not (options.ignore or options.rename or options.min_stays > 1):
        variables = exported.restored(layout.settings, draft.settings.variables)
        draft = replace(draft, settings=draft.settings.model_copy(update={"variables": variables}))
    draft = with_facts(draft, options, layout, stored)
    roles = {f"{table.key}.{role}": column for table in layout.tables for role, column in table.roles.items()}
    tests = [each.name for each in draft.settings.variables]
    if options.tests is not None and stored is None and (new := sorted(set(tests) - set(options.tests))):
        draft.notes.append(f"Variables that the earlier files didn't have: {some(new, 30)}.")
    settled = draft.settled | {"map": options.map | roles | draft.settled["map"]}
    settled["tests"] = sorted(
        {
            *tests,
            *(options.tests or ()),
            *(each.name for each in (stored.settings.variables if stored else ())),
        }
    )
    settled |= {"date_order": clock.order} if clock.order else {}
    return replace(draft, zoned=clock.zoned, settled=settled)


def _conditions(
    layout: Layout, options: ImportOptions, clock: Clock, appending: bool, notes: list[str]
) -> tuple[dict[str, Conditions], bool]:
    """Each table's, and whether new stays can't be judged, as the patient table that would tell is missing."""
    shared = share_out(options.where, layout.patients, layout.observations)
    keys = {key.rpartition(".")[0] for key in options.map} - {""}
    lacking = keys - {table.key for table in layout.tables} if layout.later else set()
    for condition in shared.get(None, ()):
        if not lacking or (PATIENTS in lacking and not appending):
            there = some(dict.fromkeys(name for table in layout.tables for name in table.sample), 20)
            raise InputError(f"No table has the column of '{condition}'. There are: {there}.")
        notes.append(f"These files lack the table that '{condition}' is about.")
    conditions = {table.key: Conditions(table, shared.get(table.key, []), clock) for table in layout.tables}
    return conditions, None in shared and PATIENTS in lacking


def _off_the_shared_clock(draft: Draft, records: int) -> Draft:
    """Its numbers are no dates. If most rows precede their admission on it, they counted from admission after all."""
    if draft.dropped.get(TOO_EARLY, 0) > records / 2:
        raise InputError(
            "The admissions are numbers, and on their clock most rows would lie before them. "
            "If the rows count from admission, leave the admissions out with ",
            Option("map", "admitted="),
            ".",
        )
    return replace(draft, patients=draft.patients.drop(columns="admitted", errors="ignore"))


def _listed(table: Table, clock: Clock, conditions: Conditions, ledger: Ledger) -> pd.DataFrame:
    batches, rows, skipped = [], 0, Skipped()
    for batch in table.batches(skipped):
        batches.append(batch)
        if (rows := rows + len(batch)) > MAX_STAYS or rows * batch.shape[1] > 20 * MAX_STAYS:
            raise InputError(f"'{table.path.name}' is past the limit of {MAX_STAYS:,} stays of 20 columns.")
    ledger.notes += skipped.notes()
    cells = pd.concat(batches)
    met = conditions.met(cells)
    if table.must_have_outcome:
        conditions.check()
    if not met.any():
        raise InputError(f"No stay of '{table.path.name}' meets the conditions.")
    stays = read_stays(table, cells[met], clock, table.options)
    if "admitted" in stays and not table.timing.unit and looks.are_bare_dates(table.times("admitted", cells)):
        ledger.cautions.append(BY_THE_DAY)
    if not table.roles.keys() & IDS:
        if len(stays) > 1:
            raise InputError(f"'{table.path.name}' has several rows, so both files need a patient_id.")
        return stays.assign(patient_id=ONE_STAY)
    own = "patient_id" if "patient_id" in stays else "person_id"
    if stays[own].isna().any():
        raise InputError(f"Row {stays[own].isna().idxmax()} of '{table.path.name}' has no {own}.")
    return (
        stays
        if met.all()
        else pd.concat([stays, _left_out(table, cells[~met], clock, stays)], ignore_index=True)
    )


def _left_out(table: Table, cells: pd.DataFrame, clock: Clock, kept: pd.DataFrame) -> pd.DataFrame:
    """The ids of the stays that a condition leaves out, and their times unless those are among their faults."""
    stays = pd.DataFrame({role: as_ids(cells[table.roles[role]]) for role in IDS if role in table.roles})
    with suppress(InputError):
        stays = stays.join(stay_times(table, cells, clock).filter(["admitted", "discharged"]))
    key = (
        ["patient_id"]
        if set(IDS) <= set(stays)
        else [name for name in stays if name != "discharged" and name in kept]
    )
    is_kept = pd.MultiIndex.from_frame(stays[key]).isin(pd.MultiIndex.from_frame(kept[key]))
    return stays[~is_kept].dropna(subset=key[:1]).drop_duplicates(key).assign(**{LEFT_OUT: True})


def _ids(
    table: Table, stays: pd.DataFrame | None, spans: pd.DataFrame | None, by_person: bool
) -> dict[str, str]:
    """The columns that give the records' `stay` and `person`."""
    stay, person = (table.roles.get(role) for role in IDS)
    if by_person:
        stay, person = None, person or stay
    can_link = any(
        each is not None and each.reindex(columns=["person_id", "admitted"]).notna().any().all()
        for each in (stays, spans)
    )
    if stay is None and person is not None and not can_link:
        if stays is not None and "person_id" in stays and not stays["person_id"].equals(stays["patient_id"]):
            raise InputError(
                f"'{table.path.name}' names only the person, so the patient table needs each admission's time. "
                "Say which column has it with ",
                Option("map", "admitted=COLUMN"),
                ".",
            )
        stay = person
    return {role: column for role, column in (("stay", stay), ("person", person)) if column}


def _with_own_facts(
    stays: pd.DataFrame | None,
    table: Table,
    cells: pd.DataFrame,
    ids: dict[str, str],
    clock: Clock,
    options: ImportOptions,
    notes: list[str],
) -> pd.DataFrame | None:
    """Adds what a table of observations says about its stays, and the patient table doesn't."""
    if ids and "stay" not in ids:
        notes.append(f"{table.title} names only the person, so its facts about stays are not read.")
        return stays
    own = read_stays(table, cells, clock, options)
    own["patient_id"] = as_ids(cells[ids["stay"]]) if ids else ONE_STAY
    if stays is None:
        return one_row_each(own, notes)
    new = [name for name in own if name == "patient_id" or name not in stays]
    return stays.merge(one_row_each(own[new], notes), how="left") if len(new) > 1 else stays


READER = Reader("a table", LOOKS_LIKE, TAKES, recognises, read)
