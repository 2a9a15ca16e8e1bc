"""The elements that are read of each type of resource, and the flat table that they make.

No name or address is among them.
"""

from dataclasses import dataclass
from typing import Any

TEXT = "VARCHAR"
CODING = {"system": TEXT, "code": TEXT, "display": TEXT}
CONCEPT = {"coding": [CODING], "text": TEXT}
IDENTIFIER = {"system": TEXT, "value": TEXT}
REFERENCE = {"reference": TEXT, "identifier": IDENTIFIER}
PERIOD = {"start": TEXT, "end": TEXT}
QUANTITY = {"value": TEXT, "comparator": TEXT, "unit": TEXT, "system": TEXT, "code": TEXT}
COMMON = {"id": TEXT, "meta": {"versionId": "BIGINT", "lastUpdated": TEXT}}
OF_A_PATIENT = {"status": TEXT, "subject": REFERENCE, "encounter": REFERENCE}
RARE_VALUES = {
    "valueRange": {"low": QUANTITY, "high": QUANTITY},
    "valueRatio": {"numerator": QUANTITY, "denominator": QUANTITY},
    "valueCodeableConcept": CONCEPT,
    "dataAbsentReason": CONCEPT,
}
RESULT = {"code": "JSON", "valueQuantity": QUANTITY, **RARE_VALUES} | dict.fromkeys(
    ("valueString", "valueInteger", "valueBoolean", "valueDateTime", "valueTime"), TEXT
)
DRUG = {
    "code": CONCEPT,
    "identifier": [IDENTIFIER],
    "ingredient": [{"itemCodeableConcept": CONCEPT, "itemReference": REFERENCE, "isActive": "BOOLEAN"}],
}
VOID = "('cancelled', 'entered-in-error')"
SNOMED_ANSWERS = """CASE
    WHEN list_has_any(codes(c), ['10828004', '260373001', '52101004', '11214006']) THEN 'positive'
    WHEN list_has_any(codes(c), ['260385009', '260415000', '2667000', '131194007']) THEN 'negative' END"""
MACROS = rf"""
    CREATE MACRO filled(text) AS nullif(trim(text), '');
    CREATE MACRO codes(c) AS [each.code FOR each IN c.coding];
    CREATE MACRO shown(c) AS [each.display FOR each IN c.coding IF each.display <> ''][1];
    CREATE MACRO words(c) AS coalesce(shown(c), filled(c.text), c.coding[1].code);
    CREATE MACRO answer(c) AS coalesce({SNOMED_ANSWERS}, words(c));
    CREATE MACRO search(i) AS '?identifier=' || coalesce(i.system, '') || '|' || i.value;
    CREATE MACRO written(r) AS coalesce(r.reference, search(r.identifier));
    CREATE MACRO unit_of(q) AS if(
        q.system = 'http://unitsofmeasure.org', coalesce(filled(q.code), filled(q.unit)),
        coalesce(filled(q.unit), filled(q.code))
    );
    CREATE MACRO specimen_of(c) AS concat_ws(' ', c.text, shown(c), c.coding[1].code);
    CREATE MACRO drug_of(m) AS coalesce(
        shown(m.code), filled(m.code.text),
        [each.value FOR each IN m.identifier IF each.system LIKE '%medication-name'][1], m.code.coding[1].code
    );
    CREATE MACRO ingredients_of(m) AS [
        {{name: words(part.itemCodeableConcept), item: written(part.itemReference)}}
        FOR part IN m.ingredient IF part.isActive IS NOT false
    ]"""


@dataclass(frozen=True)
class Shape:
    table: str
    elements: dict[str, Any]
    columns: str
    """From the elements, which are those of `r`. Each table has `subject`, `status` and `about`, which tell copies."""


SHAPES = {
    "Patient": Shape(
        "patients",
        dict.fromkeys(("gender", "birthDate", "deceasedDateTime"), TEXT)
        | {"deceasedBoolean": "BOOLEAN", "identifier": [IDENTIFIER], "text": {"div": TEXT}}
        | {"link": [{"type": TEXT, "other": REFERENCE}]},
        """NULL::VARCHAR AS subject, hash(r.birthDate, r.gender) AS about, r.gender, r.birthDate AS born,
        r.deceasedDateTime AS died, coalesce(r.deceasedBoolean, if(died IS NULL, NULL, true)) AS dead,
        if(dead, 'finished', NULL) AS status, r.identifier AS identifiers,
        [written(each.other) FOR each IN r.link IF each.type = 'replaced-by'][1] AS replaced_by,
        contains(concat(r.identifier::VARCHAR, r.text.div), 'synthetichealth/synthea') AS invented""",
    ),
    "Encounter": Shape(
        "encounters",
        {"status": TEXT, "subject": REFERENCE, "partOf": REFERENCE, "identifier": [IDENTIFIER]}
        | {"class": CODING, "period": PERIOD, "length": QUANTITY, "priority": CONCEPT}
        | {"hospitalization": {"admitSource": CONCEPT, "dischargeDisposition": CONCEPT}}
        | {"diagnosis": [{"condition": REFERENCE, "rank": "INTEGER"}]},
        """written(r.subject) AS subject, 0 AS about, r.status, written(r.partOf) AS part_of,
        r.identifier AS identifiers, r.class, r.period.start AS start, r.period.end AS stop, r.length, r.priority,
        r.hospitalization.admitSource AS source, r.hospitalization.dischargeDisposition AS disposition,
        [{condition: written(each.condition), rank: each.rank} FOR each IN r.diagnosis] AS diagnoses""",
    ),
    "Observation": Shape(
        "observed",
        OF_A_PATIENT
        | RESULT
        | {"category": "JSON", "component": [RESULT], "hasMember": [{"reference": TEXT}]}
        | dict.fromkeys(("effectiveDateTime", "effectiveInstant", "issued"), TEXT)
        | {
            "effectivePeriod": PERIOD,
            "effectiveTiming": {"event": [TEXT], "repeat": {"boundsPeriod": PERIOD}},
        }
        | {"specimen": REFERENCE | {"display": TEXT}, "contained": [{"id": TEXT, "type": CONCEPT}]},
        """written(r.subject) AS subject, r.status, written(r.encounter) AS encounter, r.category, r.issued,
        hash(r.code ->> '$.coding[0].code') AS about,
        coalesce(r.effectivePeriod.end, r.effectiveTiming.event[-1], r.effectiveTiming.repeat.boundsPeriod.end)
            AS until,
        coalesce(r.effectiveDateTime, r.effectiveInstant, r.effectivePeriod.start, r.effectiveTiming.event[1],
            r.effectiveTiming.repeat.boundsPeriod.start, until) AS taken,
        written(r.specimen) AS specimen, coalesce(
            [specimen_of(each.type) FOR each IN r.contained IF '#' || each.id = r.specimen.reference][1],
            r.specimen.display
        ) AS material, len(r.hasMember) > 0 AS has_members, r.component AS parts, """
        + ", ".join(f"r.{name}" for name in RESULT),
    ),
    "Specimen": Shape(
        "specimens",
        {"type": CONCEPT, "identifier": [IDENTIFIER]}
        | {"collection": {"collectedDateTime": TEXT, "collectedPeriod": PERIOD}},
        """NULL::VARCHAR AS subject, hash(r.type) AS about, NULL::VARCHAR AS status, r.identifier AS identifiers,
        nullif(specimen_of(r.type), '') AS material,
        coalesce(r.collection.collectedDateTime, r.collection.collectedPeriod.end) AS collected""",
    ),
    "Condition": Shape(
        "conditions",
        OF_A_PATIENT
        | {"code": CONCEPT, "verificationStatus": CONCEPT, "identifier": [IDENTIFIER]}
        | {"recordedDate": TEXT, "onsetDateTime": TEXT, "onsetPeriod": PERIOD},
        """written(r.subject) AS subject, hash(r.code) AS about, written(r.encounter) AS encounter, r.code,
        if(list_has_any(codes(r.verificationStatus), ['refuted', 'entered-in-error']), 'cancelled', NULL) AS status,
        r.identifier AS identifiers, coalesce(r.recordedDate, r.onsetDateTime, r.onsetPeriod.start) AS time""",
    ),
    "Procedure": Shape(
        "procedures",
        OF_A_PATIENT | {"code": CONCEPT, "performedDateTime": TEXT, "performedPeriod": PERIOD},
        """written(r.subject) AS subject, hash(r.code) AS about, written(r.encounter) AS encounter, r.code,
        if(r.status IN ('not-done', 'preparation'), 'cancelled', r.status) AS status,
        coalesce(r.performedDateTime, r.performedPeriod.start) AS time""",
    ),
    "MedicationRequest": Shape(
        "requests",
        OF_A_PATIENT
        | {"intent": TEXT, "doNotPerform": "BOOLEAN", "authoredOn": TEXT, "contained": [DRUG | {"id": TEXT}]}
        | {"medicationCodeableConcept": CONCEPT, "medicationReference": REFERENCE | {"display": TEXT}},
        """written(r.subject) AS subject, written(r.encounter) AS encounter, r.authoredOn AS time,
        if(r.doNotPerform OR r.status = 'draft' OR r.intent IN ('proposal', 'option'), 'cancelled', r.status) AS status,
        written(r.medicationReference) AS medication, r.medicationReference.display, coalesce(
            words(r.medicationCodeableConcept),
            [drug_of(m) FOR m IN r.contained IF '#' || m.id = r.medicationReference.reference][1]
        ) AS drug, hash(drug, medication) AS about,
        [ingredients_of(m) FOR m IN r.contained IF '#' || m.id = r.medicationReference.reference][1] AS ingredients""",
    ),
    "Medication": Shape(
        "medications",
        DRUG,
        """NULL::VARCHAR AS subject, hash(r.code) AS about, NULL::VARCHAR AS status, r.identifier AS identifiers,
        drug_of(r) AS drug, ingredients_of(r) AS ingredients""",
    ),
}
RESULTS = f"""
    WITH parts AS (
        FROM flat
        UNION ALL BY NAME
        SELECT * EXCLUDE (inner_result), inner_result.* FROM (
            SELECT * EXCLUDE (parts, has_members, {", ".join(RESULT)}), unnest(parts) AS inner_result
            FROM flat WHERE len(parts) > 0
        )
    )
    SELECT * EXCLUDE (parts, url, {", ".join(RESULT)}), code, hash(code, category) AS test,
        coalesce(
            unit_of(valueQuantity), unit_of(valueRange.low), unit_of(valueRange.high),
            unit_of(valueRatio.numerator) || '/' || nullif(unit_of(valueRatio.denominator), '1')
        ) AS unit,
        coalesce(
            if(valueQuantity.comparator IS NULL, try_cast(valueQuantity.value AS DOUBLE), NULL),
            try_cast(valueInteger AS DOUBLE),
            if(unit IS NULL AND try_cast(valueRatio.numerator.value AS DOUBLE) = 1, NULL,
                try_cast(valueRatio.numerator.value AS DOUBLE)
                    / nullif(try_cast(valueRatio.denominator.value AS DOUBLE), 0))
        ) AS value,
        if(value IS NULL, left(coalesce(
            coalesce(valueQuantity.comparator, '') || valueQuantity.value, filled(valueString), valueBoolean,
            valueRange.low.value || '-' || valueRange.high.value, '>=' || valueRange.low.value,
            '<=' || valueRange.high.value,
            coalesce(valueRatio.denominator.comparator, valueRatio.numerator.comparator, '') || '1:'
                || if(try_cast(valueRatio.numerator.value AS DOUBLE) = 1,
                    try_cast(valueRatio.denominator.value AS BIGINT), NULL),
            answer(valueCodeableConcept), if(coalesce(valueDateTime, valueTime) IS NULL, NULL, 'a time')
        ), 200), NULL) AS text,
        dataAbsentReason.coding[1].code AS absent
    FROM parts WHERE value IS NOT NULL OR text IS NOT NULL OR coalesce(len(parts), 0) = 0"""
"""One row for an Observation's own value, and one for each component."""
