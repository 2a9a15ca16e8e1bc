"""The Medical Event Data Standard: one stream of coded events per subject, with splits and label files."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from drift.errors import InputError, Option
from drift.progress import part
from tee4ehr.cohort import Draft, Settings
from tee4ehr.readers import assembly, hospitals, identifying, visits
from tee4ehr.readers.protocol import Reader, Reading

if TYPE_CHECKING:
    from tee4ehr.readers.meds.layouts.layout import Layout

LOOKS_LIKE = "a MEDS folder, with Parquet files in data/ and a folder metadata/"


def recognises(path: Path) -> bool:
    """Without metadata, it takes the columns to tell MEDS from any folder of tables."""
    if not (path / "data").is_dir():
        return False
    from tee4ehr.readers.meds import files

    shards = files.parquet_files(path / "data")
    return bool(shards) and ((path / "metadata").is_dir() or {"time", "code"} <= set(files.header(shards[0])))


def read(reading: Reading) -> Draft:
    from tee4ehr.readers.meds import exported, files, layouts

    path, options, progress = reading.path, reading.options, reading.progress
    records, settings = assembly.RawRecords(reading.scratch), exported.settings_of(path)
    title, converter = files.names(path)
    own = settings or converter == exported.CONVERTER
    layout = layouts.plain.LAYOUT if own else layouts.layout_of(files.codes_in(path), f"{title} {converter}")
    if options.visits is not None and not layout.has_visits:
        raise InputError(
            "This MEDS folder has no kinds of visit to choose. Leave out ", Option("visits"), "."
        )
    files.load_events(path, records.database, layout.columns, part(progress, 0, 0.4))
    progress(0.4, "Finding the stays")
    last = reading.between(0.6, 1)
    if settings and not (options.labels or options.stays) and exported.is_whole(path):
        stays = exported.restore(path, records)
        return assembly.assemble(records, stays, last, settings, listed_only=True, exported=True)
    if layout.name:
        records.ledger.notes.append(f"The codes are read as {layout.name} writes them.")
    layout.prepare(records, reading)
    screening = identifying.Screening(options, reading.stored)
    stays, known = _found(path, records, layout, screening, settings)
    simulated = known.simulated or "synthea" in title.lower()
    known = known.model_copy(update={"title": title and f"{title} (MEDS)", "simulated": simulated})
    no_dates = layout.no_dates or hospitals.SHIFTED * ("mimic" in title.lower())
    draft = hospitals.assemble(records, stays, last, known, no_dates)
    return replace(draft, settled=draft.settled | screening.settled)


def _found(
    path: Path,
    records: assembly.RawRecords,
    layout: "Layout",
    screening: identifying.Screening,
    own: Settings | None,
) -> tuple[pd.DataFrame, Settings]:
    """The stays and the settings, from the events' codes. Adds the records too."""
    from tee4ehr.readers.meds import codes, facts, files, labels, measurements, stays

    options = screening.options
    named = codes.sort_codes(records.database, layout, files.described_codes(path))
    variables = measurements.find_measurements(records, named)
    task = labels.find_task(path, options.labels)
    table, label = stays.find_stays(records, options, needed=task is None)
    if task is None:
        window = hospitals.WINDOW if table["outcome"].notna().any() else None
        stays.add_records(records, table)
    else:
        table, window = labels.labelled_stays(records, table, task, options.window_or(None))
        label = "had the outcome"
        labels.add_records(records, table, options.look_back)
    table, columns = facts.with_facts(records, table, screening)
    records.database.execute("DROP TABLE events")
    roles = files.roles(path, records.ledger)
    if len(roles):
        table["split"] = table["person_id"].map(roles)
    return table, Settings(
        variables=variables + (own.variables if own else ()),
        columns=columns,
        window=window,
        outcome_label=label,
        split="split" if len(roles) else None,
        credit=own.credit if own else "",
        simulated=bool(own and own.simulated),
    )


READER = Reader(
    "MEDS",
    LOOKS_LIKE,
    assembly.TAKES | identifying.TAKES | visits.TAKES | {"stays", "labels"},
    recognises,
    read,
)
