"""eICU_MEDS. A subject is one hospital stay, whose discharge is put on 31 December."""

import re

from drift import icd
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.eicu.codes import one_version
from tee4ehr.readers.meds.layouts import plain
from tee4ehr.readers.meds.layouts.layout import Code, Kind, Layout, Meaning, Token, stated
from tee4ehr.readers.protocol import Reading

OWN = re.compile(r"VITALS//A?PERIODIC//|HOSPITAL_ADMISSION//.*//(?i:t|f|true|false)//\W*\d+( - \d+)?$")
LAB = re.compile(r"LAB//(?:(?P<stage>SPECIMEN_DRAWN|RESULT)//)?(?P<test>.+?)(?://(?P<unit>.*))?", re.DOTALL)
VITAL = re.compile(r"VITALS//A?PERIODIC//(?:BP//)?(.+)|(?:ICU_ADMISSION|ICU_DISCHARGE)_(WEIGHT|HEIGHT)")
LABELS = {
    "HEARTRATE": "Heart rate",
    "RESPIRATION": "Respiratory rate",
    "SAO2": "Oxygen saturation",
    "ETCO2": "End-tidal CO2",
    **{
        f"{site}_{part.upper()}": f"{part} pressure, {where}"
        for site, where in (("NONINVASIVE", "cuff"), ("SYSTEMIC", "arterial line"), ("PULM_ART", "pulmonary"))
        for part in ("Systolic", "Diastolic", "Mean")
    },
}
A_DIAGNOSIS = re.compile(r"[A-Z\d]\d[A-Z\d]{1,2}(\.[A-Z\d]+)?")
INVENTED = (
    "eICU has no dates, and its conversion invents them, so none is kept and drift has no periods to compare."
)


def recognises(codes: list[str], names: str) -> bool:
    return bool(re.search("(?<![a-z])eicu", names)) or any(map(OWN.match, codes))


def prepare(records: RawRecords, reading: Reading) -> None:
    """`hadm_id` is the hospital's id, each unit stay repeats the admission, and all infusions share one code."""
    records.database.execute(
        """UPDATE events SET hadm_id = NULL WHERE hadm_id IS NOT NULL;
        UPDATE events SET time = first FROM (
            SELECT subject_id AS subject, min(time) AS first FROM events
            WHERE code LIKE 'HOSPITAL_ADMISSION//%' GROUP BY 1 HAVING max(time) - min(time) < INTERVAL 1 HOUR
        ) WHERE subject_id = subject AND code LIKE 'HOSPITAL_ADMISSION//%';
        UPDATE events SET code = code || '//' || coalesce(text_value, 'UNK'), text_value = NULL
        WHERE code = 'INFUSION_DRUG'"""
    )


def meaning(code: Code) -> Meaning:
    family, _, rest = code.text.partition("//")
    if lab := LAB.fullmatch(code.text):
        kind: Kind = "specimen" if lab["stage"] == "SPECIMEN_DRAWN" else "measurement"
        variable, unit = Variable(name=lab["test"]), stated(lab["unit"])
        return Meaning(kind, variable, unit, code.loinc, result=lab["stage"] == "RESULT")
    if family == "DIAGNOSIS":
        return Meaning("fact", tokens=_diagnoses(rest, code.parents))
    found = plain.without_event(code._replace(description=""))
    if vital := VITAL.fullmatch(code.text):
        name = vital[1] or vital[2]
        label = LABELS.get(name) or (name if len(name) < 5 else name.replace("_", " ").capitalize())
        label += " at discharge" * family.startswith("ICU_DISCHARGE")
        return found._replace(variable=Variable(name=code.text, label=label, event=False), charted=True)
    if family == "INFUSION_DRUG":
        return found._replace(tokens=plain.listed("prescriptions", re.sub(r" ?\([^()]*\)$", "", rest)).tokens)
    if found.kind == "icu_admission":  # Its code says where the patient came from, and names no unit.
        return found._replace(tokens=(Token("icu_transfers", "ICU"),), detail=None)
    if found.kind in ("discharge", "icu_discharge") and rest.startswith("UNK") and not found.died:
        return found._replace(died=None)
    return found


def _diagnoses(text: str, parents: tuple[str, ...]) -> tuple[Token, ...]:
    """`ICD//9//` heads a list of codes of both versions. Later releases give a path, with the codes as parents."""
    if text.startswith("ICD//"):
        parts = [each for each in map(stated, text.split("//", 2)[-1].split(",")) if each]
        codes = [each for each in parts if A_DIAGNOSIS.fullmatch(each)]
        others = [Token("conditions", each) for each in parts if each not in codes]
    else:
        coded = [each for parent in parents for each in plain.meaning(Code(parent)).tokens]
        codes = [each.text for each in coded if each.column == "diagnoses"]
        others = [each for each in coded if each.column != "diagnoses"]
        others += plain.listed("conditions", text.rpartition("|")[2]).tokens
    kept = one_version(codes) or codes
    return (*(Token("diagnoses", each, "9" if icd.is_ninth(each, "icd") else "10") for each in kept), *others)


LAYOUT = Layout("eICU_MEDS", recognises, meaning, prepare, no_dates=INVENTED)
