"""From raw records of any format, and a table of stays, to a Draft. The records stay in DuckDB throughout.

records = RawRecords(scratch)
records.add(batch)  # as often as needed; or records.add_query("SELECT ... AS person, ... AS stamp, ...")
draft = assemble(records, stays, reading)
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from drift.errors import InputError
from tee4ehr.cohort import Draft, Settings
from tee4ehr.cohort.part import START
from tee4ehr.readers.assembly.linking import link
from tee4ehr.readers.assembly.panels import merged, propose_merge
from tee4ehr.readers.assembly.records import NO_VALUES, UNMET, RawRecords
from tee4ehr.readers.assembly.repeats import drop_repeats
from tee4ehr.readers.assembly.stays import finish_stays, list_stays
from tee4ehr.readers.assembly.stored import stored_spans
from tee4ehr.readers.assembly.variables import name_variables
from tee4ehr.readers.assembly.written import as_written
from tee4ehr.readers.protocol import Reading

__all__ = ["TAKES", "RawRecords", "assemble", "without_dates"]

TAKES = frozenset({"events", "window", "merge", "look_back", "min_stays", "ignore", "outcome_label"}) | {
    *("rename", "convert", "concepts", "units", "missing", "carried")
}
"""The options that every reader built on `assemble` takes."""
BATCH = 1_048_576
NOTHING_KNOWN = Settings(variables=())


def assemble(
    records: RawRecords,
    stays: pd.DataFrame | None,
    reading: Reading,
    known: Settings = NOTHING_KNOWN,
    *,
    listed_only: bool = False,
    exported: bool = False,
    own_files: bool = False,
) -> Draft:
    """Links the records to stays, settles variables and units, drops repeats and merges panels.

    `stays` needs `patient_id`. `person_id`, `admitted`, `discharged` and `outcome_time` (on the records' clock)
    link and time the records; the last two become `end_hour`, `still_open` and `outcome_hour`. The other columns
    pass through. A stay that only the records name is added, unless `listed_only`.
    `known` gives the settings, and the label, panel and kind of the variables that the reader knows.
    An `exported` cohort has no repeats: rows that look so were moved to hour 0, or into one panel.
    A hospital's `own_files` may not fit each other or may lack the ends, which is asked about.
    """
    database, ledger = records.database, records.ledger
    options, progress, stored = reading.options, reading.progress, reading.stored
    progress(0, "Linking the rows to stays")
    spans = None if stored is None else stored_spans(stored, options)
    stays = list_stays(records, stays, listed_only, spans, check_ids=own_files)
    link(database, stays, options.look_back, ledger)
    if reading.as_written:
        return as_written(database, stays)
    progress(0.3, "Sorting out variables and units")
    variables = name_variables(database, options, known, ledger, stored, exported)
    ledger.examples.pop(NO_VALUES, None)
    ledger.note(ledger.dropped.pop(NO_VALUES, 0), NO_VALUES)
    progress(0.5, "Looking for repeated rows")
    if exported:
        database.execute(
            """CREATE VIEW kept AS SELECT number, hour, code, value, greatest(known_hour, hour) AS known_hour
            FROM named WHERE problem IS NULL"""
        )
    else:
        drop_repeats(database, ledger)
    if not variables and (stored is None or any(UNMET not in reason for reason in ledger.dropped)):
        reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in ledger.dropped.items())
        raise InputError(f"No row is left to import{': ' if reasons else ''}{reasons}.")
    window = options.window_or(known.window)
    progress(0.8, "Looking for panels")
    proposed = propose_merge(database)
    if proposed and options.merge is None:
        ledger.notes.append(
            f"Panels seem to be stamped over a few minutes. Merging within {proposed:g} minutes makes each one event."
        )
    query = merged(database, options.merge or 0, window, ledger)
    patients = finish_stays(
        database, stays, window, ledger, spans, options.ends or ("ask" if own_files else None)
    )
    label = options.outcome_label or known.outcome_label
    settings = known.model_copy(update={"variables": variables, "window": window, "outcome_label": label})
    observations = _streamed(records, query)
    return Draft(
        patients,
        observations,
        settings,
        ledger.dropped,
        ledger.examples,
        ledger.notes,
        proposed,
        options.merge or 0,
        cautions=ledger.cautions,
        units=ledger.units,
        example_ids=ledger.example_ids,
        visits=ledger.visits,
        zoned=ledger.zoned,
        converted=ledger.converted,
    )


def without_dates(draft: Draft, note: str) -> Draft:
    """For data whose dates were shifted to hide them."""
    patients = draft.patients.drop(columns=["admitted", START], errors="ignore")
    return replace(draft, patients=patients, notes=[note, *draft.notes])


def _streamed(records: RawRecords, query: str) -> pa.RecordBatchReader:
    result = records.database.sql(
        f"""SELECT patient_id, greatest(hour, 0) AS hour, name AS variable, value, known_hour
        FROM ({query}) JOIN stays USING (number) JOIN variables USING (code)"""
    ).to_arrow_reader(BATCH)

    def batches() -> Iterator[pa.RecordBatch]:
        with records.database:
            yield from result

    return pa.RecordBatchReader.from_batches(result.schema, batches())
