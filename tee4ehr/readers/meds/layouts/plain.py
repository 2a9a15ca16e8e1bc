"""MEDS fixes only birth and death. The other codes here are what most conversions, and `export`, write."""

import re

import meds

from tee4ehr.cohort import Variable
from tee4ehr.concepts import is_vital
from tee4ehr.readers.meds.layouts.layout import Code, Kind, Layout, Meaning, Token, stated

FLAGS = re.IGNORECASE | re.DOTALL
PARTS = r"(//(?P<detail>.*?)(//.*)?)?"
BOUNDS: dict[Kind, str] = {
    "birth": rf"{meds.birth_code}{PARTS}|DOB",
    "death": rf"{meds.death_code}{PARTS}|DEATH",
    "admission": rf"(HOSPITAL[_ ])?ADMISSION{PARTS}",
    "discharge": rf"(HOSPITAL[_ ])?DISCHARGE{PARTS}",
    "icu_admission": rf"(ICU|UNIT)[_ ]ADMISSION{PARTS}",
    "icu_discharge": rf"(ICU|UNIT)[_ ]DISCHARGE{PARTS}",
    "fact": rf"TRANSFER_TO//discharge{PARTS}",
}
LISTS = {
    "diagnoses": r"(DIAGNOSIS//)?ICD/*(?P<version>9|10)(CM)?/+(?P<token>[\w.]+)",
    "procedures": r"(PROCEDURE//ICD/*|ICD(?=9PROC|10PCS))(?P<version>9|10)(CM|PROC|PCS)?/+(?P<token>[\w.]+)",
    "conditions": r"(DIAGNOS[IE]S|DX|CONDITION)/+(?P<token>.+)",
}
"""The first that fits counts."""
DRUG = re.compile(
    r"(MEDICATION|DRUG|PRESCRIPTION)//(?!.*//not |ORDER_CANCELLED//)((START(ED)?|STOP(PED)?|END)//)?"
    r"(?P<token>.+?)(//.*)?",
    FLAGS,
)
DIED = re.compile(r"/.*\b(?:died|death|dead|deceased|expired)\b", FLAGS)
BILLING = "billing code, known only at discharge"


def meaning(code: Code) -> Meaning:
    for kind, pattern in BOUNDS.items():
        if found := re.fullmatch(pattern, code.text, FLAGS):
            detail = found["detail"] or None
            unit = (Token("icu_transfers", detail or "ICU"),) * (kind == "icu_admission")
            return Meaning(kind, tokens=unit, detail=detail, died=bool(DIED.search(code.text)))
    for column, pattern in LISTS.items():
        if found := re.fullmatch(pattern, code.text, FLAGS):
            return listed(column, found["token"], found.groupdict().get("version"))
    name = " ".join(code.text.split())
    vital = name.upper().startswith("VITAL") or any(map(is_vital, [*name.split("//"), code.description]))
    drug = DRUG.fullmatch(code.text)
    return Meaning(
        "measurement",
        Variable(name=name, label=code.label, event=not vital),
        tokens=listed("prescriptions", drug and drug["token"]).tokens,
        problem=BILLING if re.match("(DRG|HCPCS)//", name, FLAGS) else None,
    )


def listed(column: str, text: str | None, version: str | None = None) -> Meaning:
    token = stated(text)
    return Meaning("fact", tokens=(Token(column, token, version),) if token else ())


def without_event(code: Code) -> Meaning:
    """For a layout that tells its labs, which are then the only events."""
    found = meaning(code)
    return found._replace(variable=found.variable and found.variable.model_copy(update={"event": False}))


LAYOUT = Layout("", lambda codes, names: True, meaning)
