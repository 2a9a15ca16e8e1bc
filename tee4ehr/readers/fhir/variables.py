"""From an Observation's codings, category and specimen to a variable. Its name is a code, and LOINC's comes first."""

import json
import re
import unicodedata
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from tee4ehr.cohort import Variable
from tee4ehr.concepts import is_vital, named
from tee4ehr.readers.fhir.files import objects
from tee4ehr.readers.tables.specimens import BLOOD, name_with, specimens_in

LOINC = r"(?i)loinc|2\.16\.840\.1\.113883\.6\.1$"
LAB = r"(?i)\blab(s|or\w*)?\b|chemistry|ha?ematology|microbiology|26436-6"
NO_LAB = r"(?i)vital|survey|exam|imaging|procedure|therapy|activity|social|status|sdoh|output|score|assess"
SATURATION, BY_OXIMETRY = "2708-6", "59408-5"
"""FHIR's profile of vital signs gives every saturation the former code, which elsewhere is a blood gas's."""
LONGEST = 120


class Coding(NamedTuple):
    system: str
    code: str
    display: str

    @property
    def is_loinc(self) -> bool:
        return bool(re.search(LOINC, self.system))


def name_tests(tests: pd.DataFrame, mimic: bool) -> tuple[pd.DataFrame, tuple[Variable, ...]]:
    """`tests` has `code` and `category` as JSON, `material` and `rows`. In place of the first two it gets
    `variable`, `loinc` and `event`.

    MIMIC's codes each stand for one specimen, so there only the label names it.
    """
    tests = tests.sort_values(["rows", "code"], ascending=[False, True], ignore_index=True)
    codings = [_codings(each) for each in tests["code"].fillna("null")]
    in_loinc = _translations(codings)
    specimens = specimens_in(tests["material"].astype("str").rename("specimen")).to_dict()
    first_system: dict[str, str] = {}
    variables: dict[str, Variable] = {}
    rows: list[tuple[str | None, str | None, bool]] = []
    for place, (own, category) in enumerate(zip(codings, tests["category"].fillna(""), strict=True)):
        if not own:
            rows.append((None, None, False))
            continue
        best = own[0] if own[0].is_loinc else in_loinc.get(own[0][:2], own[0])
        name, label = best.code, best.display or next((each.display for each in own if each.display), "")
        kinds = " ".join(part for each in _codings(category or "null") for part in each[1:])
        if best.is_loinc and name == SATURATION and re.search("(?i)vital", kinds):
            name, label = BY_OXIMETRY, "Oxygen saturation"
        loinc = name if best.is_loinc else None
        concepts = [concept for concept, _ in named(loinc or "")]
        label = label or next((each.title for each in concepts), "")
        if first_system.setdefault(name, system := "LOINC" if loinc else best.system) != system:
            name = f"{name} [{system.rstrip('/').rpartition('/')[2] or 'no system'}]"
        specimen = specimens.get(place, BLOOD)
        if specimen != BLOOD and (concepts or not loinc) and (apart := name_with(specimen, label or name)):
            name, label, loinc, concepts = name if mimic else f"{name}, {specimen}", apart, None, []
        event = bool(re.search(LAB, kinds)) or not (
            re.search(NO_LAB, kinds) or any(each.vital for each in concepts) or is_vital(label or name)
        )
        variable = variables.setdefault(name, Variable(name=name, label=label * (label != name), event=event))
        rows.append((name, loinc, variable.event))
    found = pd.DataFrame(rows, columns=["variable", "loinc", "event"])
    found = found.astype({"variable": "str", "loinc": "str", "event": bool})
    return tests.drop(columns=["code", "category"]).astype({"material": "str"}).join(found), tuple(
        variables.values()
    )


def _codings(written: str) -> list[Coding]:
    """Of one concept or several: LOINC's that the dictionary knows, its others, the rest, and then the text."""
    concepts = objects(json.loads(written))
    found = [
        Coding(_text(each.get("system")), code, _text(each.get("display")) or _text(concept.get("text")))
        for concept in concepts
        for each in objects(concept.get("coding"))
        if (code := _text(each.get("code")))
        and not re.search("NullFlavor|data-absent", _text(each.get("system")))
    ]
    found.sort(
        key=lambda each: (
            not each.is_loinc,
            not (each.is_loinc and named(each.code)),
            each.code == SATURATION,
        )
    )
    texts = (_text(each.get(key)) for concept in concepts for each, key in _worded(concept))
    return found + [Coding("", text, text) for text in texts if text]


def _worded(concept: dict) -> list[tuple[dict, str]]:
    return [
        (concept, "text"),
        *((each, "display") for each in objects(concept.get("coding")) if "code" not in each),
    ]


def _translations(codings: list[list[Coding]]) -> dict[tuple[str, ...], Coding]:
    """For each local code, the one LOINC code that it comes with elsewhere in the export."""
    seen: dict[tuple[str, ...], dict[str, Coding]] = defaultdict(dict)
    for own in codings:
        for each in own[1:] if own and own[0].is_loinc else ():
            if each.system:
                seen[each[:2]].setdefault(own[0].code, own[0])
    return {local: next(iter(found.values())) for local, found in seen.items() if len(found) == 1}


def _text(value: Any) -> str:
    """As the shared code spells a name, so that it finds its variable again."""
    text = str(value) if isinstance(value, str | int) else ""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())[:LONGEST].strip()
