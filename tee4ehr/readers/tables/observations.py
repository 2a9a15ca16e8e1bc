"""Streams a long or wide table into the records."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.progress import Progress
from drift.tables import Skipped, as_text
from drift.tables.clocks import Clock
from drift.tables.results import Results
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import NO_VALUES, UNMET, VOIDED
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.tables.roles import IDS, OF_STAYS
from tee4ehr.readers.tables.second_results import filled
from tee4ehr.readers.tables.selection import Conditions, are_voided
from tee4ehr.readers.tables.specimens import Specimens
from tee4ehr.readers.tables.table import AS_WRITTEN, Table
from tee4ehr.readers.tables.tally import Tally
from tee4ehr.readers.tables.times import Times

WITH_UNIT = re.compile(r"(.+?) ?(?:\[([^][]*)\]|\(([^()]*[/%°][^()]*|mmHg|kPa|bpm|kg|cm)\))")
ONE_STAY = "new patient"


def add_observations(
    records: RawRecords,
    table: Table,
    ids: dict[str, str],
    clock: Clock,
    conditions: Conditions,
    progress: Progress,
    *,
    exported: bool,
) -> pd.DataFrame:
    """`ids` gives the columns of `stay` and `person`. Returns what the rows say about their stays, as written."""
    roles, ledger = table.roles, records.ledger
    times = Times(table, "time", table.sample, clock)
    if times.unit not in (None, "hours"):
        since = "on the admissions' clock" if table.timing.shared else "since admission"
        ledger.notes.append(f"'{roles['time']}' is read as {times.unit} {since}.")
    if times.unit and "stay" not in ids and not (table.options.one_stay or table.timing.shared):
        raise InputError(
            f"'{table.path.name}' names only the person, so it needs dates and times to be linked to stays."
        )
    result_times: Times | None = None
    results, tally, skipped = Results(roles.get("value", "values")), Tally(table), Skipped()
    others = [name for name in table.unused if name not in table.options.ignore]
    statuses = others + table.columns_of("value")
    naming = table.telling if table.variables else [n for n in others if n not in table.second_results]
    specimens = Specimens(table.sample[[] if exported else naming])
    seconds, taken = {name: Results(name) for name in table.second_results}, Counter[str]()
    about_stays = table.columns_of(*IDS, *OF_STAYS) + table.facts
    facts, done = [], 0
    for whole in table.batches(skipped):
        progress(done / (done + 5e6), f"Reading the observations: {done:,} rows")
        done += len(whole)
        met = conditions.met(whole)
        if table.tells_of_stays:
            facts.append(whole.loc[met, about_stays].drop_duplicates())
        voided = are_voided(whole, [] if exported or "voided" in table.options.keep else statuses) & met
        for reason, marked in ((UNMET, ~met), (VOIDED, voided)):
            shown = table.columns_of(*IDS, "time", "variable", "value")
            ledger.drop_rows(reason, whole.loc[marked, shown], table.columns_of(*IDS))
        batch = whole if met.all() and not voided.any() else whole[met & ~voided]
        if batch.empty:
            continue
        when = times.read(batch)
        unreadable = when.pop("unreadable")
        rows = when.drop(columns="written", errors="ignore").assign(line=batch.index, written=unreadable)
        rows = rows.assign(
            **{role: as_ids(batch[column]) for role, column in ids.items()} or {"stay": ONE_STAY}
        )
        if not table.variables:
            rows["variable"] = as_text(batch[roles["variable"]], AS_WRITTEN)
        rows["problem"] = unreadable.mask(unreadable.notna(), "time can't be read")
        if "result_time" in roles and batch[roles["result_time"]].notna().any():
            result_times = result_times or Times(table, "result_time", batch, clock)
            known = result_times.read(batch)
            rows = rows.join(known.filter(["hour", "stamp"]).add_prefix("result_"))
            rows["problem"] = rows["problem"].mask(known["unreadable"].notna(), "result time can't be read")
            unreadable = unreadable.fillna(known["unreadable"])
        tally.count_rows(rows, unreadable)
        if table.variables:
            rows = _wide(table, batch, rows, results)
        elif "value" in roles:
            cells = results.read(batch[roles["value"]])
            for name, second in seconds.items():
                cells, count = filled(cells, second.read(batch[name]))
                taken[name] += count
            rows = _long(table, batch, rows.join(cells))
        else:
            rows = _long(table, batch, rows)
        tally.count_results(rows)
        records.add(_with_pairs_apart(specimens.apart(rows, batch)))
    if table.must_have_outcome:
        conditions.check()
    tally.check()
    ledger.note(tally.whole_days, "Rows with a date and no time of day, which count from that day's end")
    for name, count in taken.items():
        ledger.note(count, f"Results that are read from '{name}', since '{roles['value']}' has none")
    ledger.notes += specimens.notes() + skipped.notes()
    return pd.concat(facts).drop_duplicates() if facts else pd.DataFrame()


def _long(table: Table, batch: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    roles = table.roles
    if "unit" in roles:
        rows["unit"] = as_text(batch[roles["unit"]]).fillna(rows.get("unit", np.nan))
    if table.loinc:
        rows["loinc"] = as_text(batch[table.loinc])
    return rows


def _wide(table: Table, batch: pd.DataFrame, rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """A record for each filled cell, and one for each row that has none. All columns share one decimal mark."""
    cells = [batch[name].dropna() for name in table.variables if name in batch]
    if not all(column.dtype.kind in "if" for column in cells):
        cells = [as_text(column).dropna() for column in cells]
    headers = [WITH_UNIT.fullmatch(str(column.name)) for column in cells]
    names = [found[1] if found else column.name for found, column in zip(headers, cells, strict=True)]
    units = [(found and (found[2] or found[3])) or None for found in headers]
    which = np.repeat(np.arange(len(cells)), [len(column) for column in cells])
    stacked = pd.concat(cells)
    empty = rows[~rows.index.isin(stacked.index)]
    rows = rows.loc[stacked.index].reset_index(drop=True).join(results.read(stacked.reset_index(drop=True)))
    rows["variable"] = pd.array(names, dtype="str").take(which)
    rows["unit"] = rows["unit"].fillna(pd.Series(pd.array(units, dtype="str").take(which)))
    if len(empty):
        rows = pd.concat([rows, empty.assign(problem=empty["problem"].fillna(NO_VALUES))], ignore_index=True)
    return rows


def _with_pairs_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """A pressure such as 120/80 is two records."""
    if "second" not in rows or not (paired := rows["second"].notna()).any():
        return rows
    pairs = rows[paired]
    upper = pairs.assign(variable=pairs["variable"] + " systolic")
    lower = pairs.assign(variable=pairs["variable"] + " diastolic", value=pairs["second"])
    return pd.concat([rows[~paired], pd.concat([upper, lower]).assign(loinc=None)], ignore_index=True)
