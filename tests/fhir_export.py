"""A made-up hospital in New York as FHIR resources, with what the public samples lack."""

import json

LOINC, UCUM = "http://loinc.org", "http://unitsofmeasure.org"
MRN = {"system": "urn:oid:1.2.3", "value": "MRN-778899"}


def concept(code, display=None, system=LOINC):
    return {"coding": [{"system": system, "code": code} | ({"display": display} if display else {})]}


def to(reference):
    return {"reference": reference}


def quantity(value, unit="mg/dL", **more):
    return {"value": value, "unit": unit, "system": UCUM, "code": unit, **more}


def patient(name, **more):
    usual = {"gender": "female", "birthDate": "1950-03-10", "name": [{"family": "Quillfeather"}]}
    return {"resourceType": "Patient", "id": name, **usual, **more}


def encounter(name, person, start, end=None, kind="IMP", left=None, **more):
    return (
        {"resourceType": "Encounter", "id": name, "status": "finished" if end else "in-progress"}
        | {"class": {"code": kind}, "subject": to(f"Patient/{person}")}
        | {"period": {"start": start} | ({"end": end} if end else {})}
        | ({"hospitalization": {"dischargeDisposition": concept(left, system="local")}} if left else {})
        | more
    )


def observation(time, value=None, code=None, category="laboratory", visit="a1", person="a", **more):
    found = (
        {"resourceType": "Observation", "status": "final", "category": [concept(category, system="local")]}
        | {"code": code or concept("2160-0", "Creatinine"), "subject": to(f"Patient/{person}")}
        | {"encounter": visit and to(f"Encounter/{visit}"), "effectiveDateTime": time}
        | {"valueQuantity": None if value is None else quantity(value)}
        | more
    )
    return {key: each for key, each in found.items() if each is not None}


def of_stay(kind, **more):
    return {"resourceType": kind, "subject": to("Patient/a"), "encounter": to("Encounter/a1"), **more}


def at(hour):
    """So many hours after the stay a1 began, the evening before the clocks went forward."""
    day, hour = divmod(20 + hour + (hour >= 6), 24)
    return f"2024-03-{9 + day:02}T{hour:02}:00:00-0{4 if (day, hour) > (1, 2) else 5}:00"


def first_patient():
    """Admitted through the emergency department, and moved to an ICU."""
    local, icd = "http://hospital.example/tests", "http://hl7.org/fhir/sid/icd-10-cm"
    glucose, vital = concept("GLU", "Glucose", local), "vital-signs"
    pressure = [
        {"code": concept(code), "valueQuantity": quantity(value, "mm[Hg]")}
        for code, value in (("8480-6", 120), ("8462-4", 80))
    ]
    return [
        patient("a", identifier=[MRN]),
        encounter("a0", "a", at(-4), at(0), "EMER"),
        encounter("a1", "a", at(0), at(48), left="home", identifier=[{"system": "visits", "value": "V1"}])
        | {"diagnosis": [{"condition": to("Condition/main"), "rank": 1}]},
        encounter("a2", "a", at(10), at(30), "ACUTE", partOf=to("Encounter/a1")),
        observation(at(-2), 1.0, visit="a0"),
        observation(
            at(1), 1.1, issued=at(2), encounter=to("https://ehr.example/fhir/Encounter/a1/_history/3")
        ),
        observation(at(2), 1.2, encounter={"identifier": {"system": "visits", "value": "V1"}}),
        observation(at(3), 1.3, visit=None, subject=to("Patient?identifier=urn:oid:1.2.3%7CMRN-778899")),
        observation(at(4), valueQuantity=quantity(0.2, comparator="<"), status="preliminary"),
        observation(at(5), dataAbsentReason=concept("error")),
        observation(at(11), 1.4, visit="a2"),
        observation(None, 1.5, effectiveInstant="2024-03-10T13:00:00.000Z"),
        observation(None, 1.6, effectivePeriod={"start": at(13), "end": at(15)}),
        observation(None, valueString="1.7 mg/dL", effectiveTiming={"event": [at(14)]}),
        observation(at(16), 9.9, id="twice", meta={"versionId": "9"}),
        observation(at(16), 1.8, id="twice", meta={"versionId": "10"}, status="amended", issued=at(20)),
        observation(at(17), id="withdrawn", status="entered-in-error"),
        observation(at(17), 8.8, id="withdrawn"),
        observation(at(18), 7.7, status="cancelled"),
        observation(at(19), dataAbsentReason=concept("not-performed")),
        observation("2024-03", 6.6),
        observation("yesterday", 5.5),
        observation(at(1), 100, {"coding": glucose["coding"] + concept("2345-7", "Glucose")["coding"]}),
        observation(at(2), code=glucose, valueRange={"low": quantity(100), "high": quantity(120)}),
        observation(at(3), 15, concept("2345-7", "Glucose"), specimen=to("Specimen/cup")),
        {"resourceType": "Specimen", "id": "cup", "type": {"text": "Urine"}},
        observation(at(1), code=concept("ANA", system=local))
        | {"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 160}}},
        observation(at(1), code=concept("FLU", system=local), valueCodeableConcept=concept("260415000")),
        observation(at(2), code=concept("FLU", system=local), valueBoolean=True),
        observation(at(1), code=concept("51990-0"), hasMember=[to("Observation/twice")]),
        observation(at(1), code=concept("85354-9"), category=vital, component=pressure),
        observation(at(1), code=concept("2708-6"), category=vital, valueQuantity=quantity(93, "%")),
        observation(at(1), code=concept("9269-2"), category="survey", valueInteger=14),
        observation(at(1), code=concept("8661-1"), category="survey", valueString="Mrs Quillfeather fell"),
        of_stay("Condition", code=concept("E119", system=icd)),
        of_stay("Condition", id="main", encounter=None, code=concept("N17.9", system=icd)),
        of_stay("Condition", code=concept("I21.9", system=icd), verificationStatus=concept("refuted")),
        of_stay(
            "Condition",
            encounter=None,
            recordedDate="2024-03-10",
            code=concept("38341003", "Hypertension", "sct"),
        ),
        of_stay("Condition", code={"text": "Mrs Quillfeather is tired"}),
        of_stay("Procedure", code=concept("5A1D70Z", system="http://www.cms.gov/Medicare/Coding/ICD10")),
        of_stay("Procedure", code=concept("1", "Biopsy", "sct"), status="not-done"),
        of_stay("MedicationRequest", authoredOn=at(1), medicationCodeableConcept={"text": "Heparin"}),
        of_stay("MedicationRequest", authoredOn=at(2), medicationReference=to("#own"))
        | {"contained": [{"resourceType": "Medication", "id": "own", "code": {"text": "Insulin"}}]},
        of_stay("MedicationRequest", authoredOn=at(3), medicationReference=to("Medication/mix")),
        of_stay("MedicationRequest", doNotPerform=True, medicationCodeableConcept={"text": "Aspirin"}),
        {"resourceType": "Medication", "id": "mix", "ingredient": [{"itemReference": to("Medication/part")}]},
        {"resourceType": "Medication", "id": "part", "code": concept("29561", "Meropenem", "rxnorm")},
        {"resourceType": "Immunization", "id": "unread"},
    ]


def hospital():
    start, end = "2024-06-01T08:00:00-04:00", "2024-06-03T08:00:00-04:00"
    people = {
        "said": ({}, "exp"),
        "timed": ({"deceasedDateTime": "2024-06-02T12:00:00Z"}, None),
        "that-day": ({"deceasedDateTime": "2024-06-03", "birthDate": "1990", "gender": "male"}, None),
        "at-home": ({"deceasedDateTime": "2024-06-03"}, "home"),
        "later": ({"deceasedDateTime": "2024-06-03T20:00:00-04:00"}, None),
        "sometime": ({"deceasedBoolean": True}, None),
    }
    return [
        *first_patient(),
        *(patient(name, **facts) for name, (facts, _) in people.items()),
        *(encounter(name, name, start, end, left=left) for name, (_, left) in people.items()),
        encounter("before", "sometime", "2023-01-01T08:00:00-05:00", "2023-01-02T08:00:00-05:00"),
        patient("open"),
        encounter("open", "open", start),
        observation("2024-06-01", 2.0, visit="open", person="open"),
        observation(start, 3.0, visit="open", person="said"),
        patient("newborn", birthDate="2024-06-02"),
        encounter("newborn", "newborn", "2024-06-02T08:00:00-04:00", end, partOf=to("Encounter/open")),
        encounter("nameless", "", start, end, subject={"identifier": MRN | {"value": "MRN-112233"}}),
        observation(end, 4.0, visit=None, subject={"identifier": MRN | {"value": "MRN-112233"}}),
        encounter("clinic", "a", start, end, "AMB"),
        observation(start, 4.4, visit="clinic"),
        encounter("mistake", "a", start, end, status="entered-in-error"),
    ]


def write_lines(file, resources):
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(json.dumps(each) + "\n" for each in resources))
    return file


def write_bundle(file, resources, **more):
    """As a transaction, whose entries refer to each other by `urn:uuid`."""
    entries = [{"fullUrl": f"urn:uuid:entry-{n}", "resource": each} for n, each in enumerate(resources)]
    text = json.dumps({"entry": entries, "resourceType": "Bundle", "type": "transaction", **more}, indent=1)
    for n, each in enumerate(resources):
        text = text.replace(f'"{each["resourceType"]}/{each.get("id")}"', f'"urn:uuid:entry-{n}"')
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8-sig")
    return file
