"""MIMIC_IV_MEDS. Before 0.1.0 a lab is `LAB//item//unit`, as a charted value is. Since then it is two events,
`LAB//SPECIMEN_COLLECTED//item` and `LAB//RESULT//item//unit`, and after 0.3.0 charted values are `ICU_CHART//`."""

import re

from tee4ehr.cohort import Variable
from tee4ehr.readers import hospitals
from tee4ehr.readers.meds.layouts import plain
from tee4ehr.readers.meds.layouts.layout import Code, Layout, Meaning, stated
from tee4ehr.readers.mimic.items import BEDSIDE, FIRST_CHARTED_ITEM, VITALS

ITEM = re.compile(
    r"(?:LAB|ICU_CHART)//(?:(?P<stage>SPECIMEN_COLLECTED|RESULT)//)?(?P<item>\d+)(?://(?P<unit>.*))?",
    re.DOTALL,
)
OWN_ITEM = re.compile(r"LAB//(SPECIMEN_COLLECTED|RESULT)//5\d{4}\b|(LAB|ICU_CHART)//22\d{4}//")
OUTPATIENT = re.compile(r"Blood Pressure|BMI|Height|Weight|eGFR")
"""The table `omr`, which has dates without times."""
AT_ADMISSION = re.compile(r"(INSURANCE|LANGUAGE|MARITAL_STATUS|RACE)//(.*)")


def recognises(codes: list[str], names: str) -> bool:
    return any(map(ITEM.fullmatch if "mimic" in names else OWN_ITEM.match, codes))


def meaning(code: Code) -> Meaning:
    if found := AT_ADMISSION.fullmatch(code.text):
        return plain.listed(found[1].lower(), found[2])
    if not (found := ITEM.fullmatch(code.text)):
        return plain.without_event(code)._replace(dated=bool(OUTPATIENT.match(code.text)))
    if found["stage"] == "SPECIMEN_COLLECTED":
        return item(found["item"], Code(code.text))._replace(kind="specimen")
    return item(found["item"], code)._replace(unit=stated(found["unit"]), result=found["stage"] == "RESULT")


def item(number: str, code: Code) -> Meaning:
    """Items are named as in MIMIC-IV's own tables, and only labs are events."""
    is_lab, label = int(number) < FIRST_CHARTED_ITEM, VITALS.get(number) or BEDSIDE.get(number) or code.label
    return Meaning("measurement", Variable(name=number, label=label, event=is_lab), charted=not is_lab)


LAYOUT = Layout("MIMIC_IV_MEDS", recognises, meaning, no_dates=hospitals.SHIFTED)
