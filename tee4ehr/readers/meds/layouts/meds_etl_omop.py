"""meds_etl's conversion of OMOP. A code is a concept, such as `Visit/IP`, and the column `table` says its use."""

import re

import pandas as pd

from drift.errors import InputError
from tee4ehr.cohort import Variable
from tee4ehr.concepts import is_vital, named
from tee4ehr.readers import visits
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.meds.layouts import meds_etl, plain
from tee4ehr.readers.meds.layouts.layout import Code, Layout, Meaning, Token
from tee4ehr.readers.protocol import Reading

INPATIENT = {
    "Visit/IP": "Inpatient",
    "Visit/ERIP": "Emergency and inpatient",
    "CMS Place of Service/21": "Inpatient hospital",
}
KINDS = INPATIENT | {"Visit/OP": "Outpatient", "Visit/ER": "Emergency"}
VISIT = "(Visit|CMS Place of Service)/[^/]"
SOURCE = f"""coalesce("table", CASE
    WHEN regexp_matches(code, '^{VISIT}') THEN 'visit'
    WHEN regexp_matches(code, '^(Gender|Race|Ethnicity)/') THEN 'person'
    WHEN regexp_matches(code, '^(RxNorm|RxNorm Extension|NDC)/') THEN 'drug_exposure'
    WHEN regexp_matches(code, '^(CPT4|HCPCS)/') THEN 'procedure'
    WHEN code ^@ 'LOINC/' THEN 'measurement'
    ELSE 'observation'
END)"""
"""The table that a row came from. Where that column was dropped, the vocabulary tells it."""
LISTS = {"condition": "conditions", "procedure": "other_procedures", "drug_exposure": "prescriptions"}


def recognises(codes: list[str], names: str) -> bool:
    return "meds_etl.omop" in names or any(re.match(VISIT, code) for code in codes)


def prepare(records: RawRecords, reading: Reading) -> None:
    """A date without a time is at 23:59:59 here, so a death on the day of discharge would follow it."""
    database = records.database
    database.execute(
        f"""UPDATE events SET "table" = regexp_replace({SOURCE}, '_occurrence$', '');
        UPDATE events SET time = time::DATE WHERE code = 'MEDS_DEATH' AND time::TIME = '23:59:59';
        UPDATE events SET time = NULL, code = regexp_replace(code, '/', '//')
        WHERE "table" = 'person' AND code <> 'MEDS_BIRTH';
        UPDATE events SET text_value = NULL WHERE "table" = 'note'"""
    )
    found = database.sql("""SELECT rowid AS place, code, "end" FROM events WHERE "table" = 'visit'""").df()
    if len(found):
        words = found["code"].map(KINDS)
        found["kind"] = (words + " (" + found["code"] + ")").fillna(found["code"])
        usual = found["code"].isin(INPATIENT)
        if usual.any() or reading.options.visits or not reading.options.labels:
            _admit(records, visits.choose(found, usual, reading, records.ledger))


def _admit(records: RawRecords, stays: pd.DataFrame) -> None:
    """Rows of other visits, such as the emergency visit before an admission, are left to be linked by time."""
    if len(stays) and stays["end"].isna().all():
        raise InputError(
            "No visit has an end in the column 'end', so the stays can't be told. Import the OMOP tables themselves."
        )
    store(records.database, "chosen", stays[["place", "kind"]])
    records.database.execute(
        """UPDATE events SET code = 'HOSPITAL_ADMISSION//' || kind FROM chosen WHERE events.rowid = place;
        UPDATE events SET visit_id = NULL WHERE visit_id NOT IN (
            SELECT visit_id FROM events WHERE code ^@ 'HOSPITAL_ADMISSION//' AND visit_id IS NOT NULL
        )"""
    )
    meds_etl.add_discharges(records.database, "code ^@ 'HOSPITAL_ADMISSION//'")


def meaning(code: Code) -> Meaning:
    found = plain.without_event(code)
    if found.kind != "measurement":
        return found
    if code.table == "measurement":
        concepts = named(code.loinc or "")
        label = code.label or (concepts[0][0].title if concepts else "")
        event = not is_vital(code.loinc or "") and not is_vital(label)
        return Meaning("measurement", Variable(name=code.text, label=label, event=event), loinc=code.loinc)
    if code.table in LISTS:
        listed = (Token(LISTS[code.table], code.label or code.text),)
        return (
            found._replace(tokens=listed) if code.table == "drug_exposure" else Meaning("fact", tokens=listed)
        )
    return Meaning("fact") if code.table in ("visit", "visit_detail", "note") else found


LAYOUT = Layout("meds_etl", recognises, meaning, prepare, (*meds_etl.COLUMNS, "table"), has_visits=True)
