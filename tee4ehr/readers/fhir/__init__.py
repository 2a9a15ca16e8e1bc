"""FHIR R4: a Bulk Data export, a Bundle or a folder of Bundles."""

from dataclasses import replace

from drift.errors import InputError
from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import assembly, hospitals, visits
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.fhir import codes, encounters
from tee4ehr.readers.fhir.clock import Times
from tee4ehr.readers.fhir.files import recognises
from tee4ehr.readers.fhir.observations import add_observations, timed_observations
from tee4ehr.readers.fhir.references import settle
from tee4ehr.readers.fhir.resources import listed, load
from tee4ehr.readers.protocol import Reader, Reading

LOOKS_LIKE = "FHIR R4, as a folder of NDJSON files or of Bundles, or one Bundle"
TAKES = assembly.TAKES | visits.TAKES | {"time_zone", "keep"}
MIMIC_CREDIT = f"{hospitals.MIMIC_CREDIT} On FHIR: Bennett et al."
SHIFTED = "MIMIC-IV shifts each person's dates, so none is kept, and hours are counted on its own clock."


def read(reading: Reading) -> Draft:
    progress, records = reading.progress, assembly.RawRecords(reading.scratch)
    database, ledger = records.database, records.ledger
    types = load(reading.path, records, part(progress, 0, 0.6))
    needed = ["Observation"] if reading.as_written else ["Encounter", "Observation"]
    if reading.stored is None and (missing := [kind for kind in needed if not types[kind]]):
        found = ", ".join(filter(None, (listed(types, read=True), listed(types, read=False))))
        raise InputError(
            f"'{reading.path.name}' is FHIR, but has no {' and no '.join(missing)} resources. It has: {found}."
        )
    unread = list(ledger.notes)
    ledger.notes.insert(0, f"Resources read: {listed(types, read=True)}.")
    progress(0.6, "Following the references")
    settle(database, ledger)
    is_mimic = encounters.is_mimic(records)
    times = Times(records, reading.options, on_the_wall=is_mimic)
    timed = timed_observations(records, times)  # First, as their offsets place an admission's bare date.
    stays = encounters.read_stays(records, times, reading, is_mimic)
    variables = add_observations(records, timed, reading.options, is_mimic)
    if not reading.as_written:
        stays = codes.with_codes(records, stays, types)
    elif stays.empty:
        stays = encounters.from_first_rows(records)
    invented = _are_invented(records, reading)
    known = hospitals.settings(
        stays,
        encounters.COLUMNS | codes.COLUMNS,
        variables,
        title="MIMIC-IV on FHIR" * is_mimic,
        credit=MIMIC_CREDIT if is_mimic else hospitals.SYNTHEA_CREDIT * invented,
        simulated=invented,
    )
    draft = hospitals.assemble(records, stays, reading.between(0.75, 1), known, SHIFTED * is_mimic)
    if reading.as_written:
        unread += [f"Left out, as {reason}: {count:,}." for reason, count in ledger.dropped.items()]
        if coded := ", ".join(f"{kind} ({types[kind]:,})" for kind in codes.LISTS if types[kind]):
            unread.append(f"Not read, since no model reads codes: {coded}.")
        return replace(draft, settings=known, notes=unread, visits=ledger.visits)
    return draft


def _are_invented(records: assembly.RawRecords, reading: Reading) -> bool:
    invented, every = single(records.database, "SELECT count(*) FILTER (invented), count(*) FROM patients")
    if 0 < invented < every:
        raise InputError(
            f"Of the {every:,} patients, Synthea invented {invented:,}. "
            "Simulated and real patients can't share their records."
        )
    return invented > 0 if every or reading.stored is None else reading.stored.settings.simulated


READER = Reader("FHIR", LOOKS_LIKE, TAKES, recognises, read)
