"""meds_etl's conversion of MIMIC-IV, with codes such as `MIMIC_IV_Admission/URGENT`."""

import re

from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single
from tee4ehr.readers.hospitals import SHIFTED
from tee4ehr.readers.meds.layouts import meds_etl, plain
from tee4ehr.readers.meds.layouts.layout import Code, Layout, Meaning, Token
from tee4ehr.readers.meds.layouts.mimic_iv_meds import item
from tee4ehr.readers.mimic.comments import FROM_COMMENTS, first_sentence, store_comment_results
from tee4ehr.readers.mimic.items import INTENSIVE_CARE, MASKED
from tee4ehr.readers.protocol import Reading

PREFIX = "MIMIC_IV_"
AT_ADMISSION = ("Admission_Location", "Insurance", "Language", "Marital_Status", "Race")


def recognises(codes: list[str], names: str) -> bool:
    return any(re.match(rf"{PREFIX}\w+/[^/]", code) for code in codes)


def prepare(records: RawRecords, reading: Reading) -> None:
    """The sex is stamped with the birth, and a lab's result may stand only in its comments."""
    database = records.database
    meds_etl.add_discharges(
        database, f"code ^@ '{PREFIX}Admission/'", f"code ^@ '{PREFIX}Discharge_Location/'"
    )
    database.execute(
        f"""UPDATE events SET time = NULL, code = replace(code, '{PREFIX}Gender/', 'GENDER//')
        WHERE code ^@ '{PREFIX}Gender/'"""
    )
    blank = f"code ^@ '{PREFIX}LABITEM/' AND numeric_value IS NULL AND nullif(text_value, '{MASKED}') IS NULL"
    said = first_sentence("comments")
    store_comment_results(database, f"SELECT {said}, trim(unit) FROM events WHERE {blank}")
    (count,) = single(
        database,
        f"""UPDATE events SET text_value = sentence FROM commented
        WHERE {blank} AND {said} = sentence AND coalesce(trim(unit), '') = row_unit""",
    )
    records.ledger.note(count, FROM_COMMENTS)
    records.ledger.notes.append(
        "This conversion stamps a lab with its result's time, so that is its event's time too."
    )


def meaning(code: Code) -> Meaning:
    family, _, rest = code.text.removeprefix(PREFIX).partition("/")
    if family in ("LABITEM", "ITEM") and rest.isdigit():
        return item(rest, code)._replace(loinc=code.loinc)
    if family == "Admission":
        return Meaning("admission", detail=rest)
    if family == "Discharge_Location":
        return Meaning("discharge", died=bool(plain.DIED.search(code.text)))
    if family in AT_ADMISSION:
        return plain.listed(family.lower(), rest)
    if family == "Transfer":
        return plain.listed("icu_transfers", rest if re.search(INTENSIVE_CARE, rest) else None)
    if family == "OMR":
        return Meaning("measurement", Variable(name=rest, event=False), dated=True)
    found = plain.without_event(code)
    if family in ("Drug", "NDC"):
        return found._replace(tokens=(Token("prescriptions", rest if family == "Drug" else f"NDC {rest}"),))
    return found._replace(problem=plain.BILLING) if family in ("HCFA", "APR", "HCPCS") else found


LAYOUT = Layout("meds_etl", recognises, meaning, prepare, (*meds_etl.COLUMNS, "comments"), SHIFTED)
