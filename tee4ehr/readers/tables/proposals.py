"""Roles for the columns that the user didn't name: suggested by the title, and borne out by the cells."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from drift.tables import NO, YES
from drift.tables.daytimes import are_daytimes
from drift.tables.identifiers import are_packed_dates
from drift.tables.meanings import BIRTH, DEATH, plain
from drift.text import some
from tee4ehr.readers.ids import as_ids
from tee4ehr.readers.tables import looks
from tee4ehr.readers.tables.pairs import find_pairs
from tee4ehr.readers.tables.roles import EITHER_ID, IDS, PATIENTS, TIMES, Roles, bare, propose_roles
from tee4ehr.readers.tables.table import Table
from tee4ehr.readers.tables.titles import OF_TIME, subject, unit_in

NUMBERED = r"(id|identifier|no|nr|num|nbr|n|number|nummer|numero|key)"
A_STAY = (
    r"(enc(ounter|ntr)?|visit|acct|account|adm(ission|it)?|stay|episod[eio]+|case|spell|fin(ancial)?|fall"
    r"|aufenthalts?|sejour|ingreso|atendimento|opname|ricovero)"
)
A_PERSON = r"(pt|pat|patient(en)?|pa[cz]iente|person|subject|medicalrecord|historia|prontuario)"
ID_TITLES = {
    "patient_id": rf"\w*{A_STAY}(csn)?{NUMBERED}|{NUMBERED}(d[eo]?)?{A_STAY}|\w*csn(id)?|{A_STAY}",
    "person_id": rf"\w*mrn(id)?|ipp|nhc|{A_PERSON}{NUMBERED}?|{NUMBERED}(d[eo]?)?{A_PERSON}",
}
A_TEST = r"test|analy|component|param|exam|assay|untersuch|prueba|bepaling|esame|\b(lab|obs\w*|event|item|meas|flo)"
A_NAME = r"name|desc|display|\bdisp\b|label|libelle|nombre|bezeichnung"
A_VALUE = (
    r"(lab|test|obs(ervation)?|ord|meas(ure(ment)?|d)?|mess|num(eric)?|event)*"
    r"(result(at|ado)?|rslt|val(ue|eur|ore?)?|wert|ergebnis|uitslag|waarde|risultato)+(num(eric)?|te?xt)?"
)
A_UNIT = r"unit|uom|einheit|unidad|eenheid"
FLAG = rf"((in|hosp(ital)?|inpatient|patient|pt|is) )*({DEATH})\w*( (in|hosp(ital)?|flag|flg|ind\w*|y ?n))*"
FEW = 40


def propose(table: Table, stated: Roles, others: list[Table], *, later: bool) -> None:
    """Gives the table its roles. In a `later` month, the first files have settled which column is the outcome."""
    sample = table.sample[[name for name in table.sample if name not in table.options.ignore]]
    pairs = find_pairs(sample, of_rows=table.key != PATIENTS)
    found = dict(stated)
    _ids(sample, found, others)
    titled = propose_roles(sample, [role for role in table.possible_roles if role != "date"], found)
    found |= {
        role: name for role, name in titled.items() if role not in found and _fits(role, name, table, titled)
    }
    _times(table, sample, found, pairs)
    if table.key != PATIENTS:
        _results(table, sample, found, stated)
    if "outcome" not in found and not later:
        _outcome(table, sample, found)
    table.roles = {role: name for role, name in found.items() if name}
    for role in table.roles.keys() & TIMES:
        name = table.roles[role]
        pair = next(((date, clock) for clock, date in pairs.items() if name in (date, clock)), None)
        if role == "time" and "date" in stated:
            pair = (stated["date"], name) if stated["date"] else None
        if pair:
            table.pairs[role] = pair
    if "time" in table.pairs:
        table.roles["date"], table.roles["time"] = table.pairs["time"]
    elif (
        "time" in table.roles
        and "result_time" in table.pairs
        and table.pairs["result_time"][1] == found["time"]
    ):
        del table.pairs["result_time"]


def link_by_cells(patients: Table, table: Table) -> None:
    """Where titles name no id, it is the column that tells the patient table's rows apart, and that both have."""
    if table.roles.keys() & IDS and patients.roles.keys() & IDS:
        _stay_beside_person(patients, table)
        return
    ours, theirs = (_id_columns(each) for each in (patients, table))
    matches = [
        (own, other)
        for own, listed in ours.items()
        if listed.is_unique and len(listed) == len(patients.sample)
        for other, named in theirs.items()
        if (bare(own) == bare(other) or named.str.len().min() > 3) and named.isin(listed).mean() > 0.5
    ]
    for own, other in matches[:1]:
        role = next(
            (r for t in (patients, table) for r in IDS if t.roles.get(r) in (own, other)), "patient_id"
        )
        patients.roles[role], table.roles[role] = own, other


def _stay_beside_person(patients: Table, table: Table) -> None:
    """Where only the person is named, a further id that both tables have, and that is each stay's own, is better."""
    role = "patient_id" if "patient_id" in table.roles else "person_id"
    person, listed = table.roles[role], patients.roles.get(role)
    if len(table.roles.keys() & IDS) > 1 or len(patients.roles.keys() & IDS) > 1 or listed is None:
        return
    if role == "patient_id" and patients.sample[listed].is_unique:
        return
    for name in table.unused:
        if (
            name in patients.sample
            and name not in patients.roles.values()
            and _could_be_ids(table.sample[name])
        ):
            own, named = as_ids(patients.sample[name]), as_ids(table.sample[name])
            one_person = looks.is_constant(table.sample[person], table.sample[name])
            if own.is_unique and own.notna().all() and named.isin(own).mean() > 0.5 and one_person:
                patients.roles |= {"patient_id": name, "person_id": listed}
                table.roles |= {"patient_id": name, "person_id": person}
                return


def _id_columns(table: Table) -> dict[str, pd.Series]:
    names = [table.roles[role] for role in IDS if role in table.roles]
    names = names or [name for name in table.unused if not are_packed_dates(table.sample[name].head(1000))]
    return {name: as_ids(table.sample[name]).dropna() for name in names if _could_be_ids(table.sample[name])}


def _could_be_ids(column: pd.Series) -> bool:
    """Ids have digits, and are neither dates nor decimals."""
    return looks.mostly(column, r"[^\s:]*\d") and not looks.mostly(
        column, r"\d+[.,]\d*[1-9]|\d{1,4}[-/.]\d\d?[-/.]\d"
    )


def _free(sample: pd.DataFrame, found: Roles, test: Callable[[str], object]) -> list[str]:
    return [name for name in sample if name not in found.values() and test(name)]


def _ids(sample: pd.DataFrame, found: Roles, others: list[Table]) -> None:
    """Beside a column such as `patient_id`, another is the stay's id only if all files have it, and it is finer."""
    usual = propose_roles(sample, IDS, found)
    for role, pattern in ID_TITLES.items():
        plain_id = usual.get(role)
        if role in found or (plain_id and (role == "person_id" or bare(plain_id) not in EITHER_ID)):
            continue
        names = _free(sample, found, lambda name, p=pattern: re.fullmatch(p, bare(plain(name))))  # type: ignore[misc]
        names = [name for name in names if name not in usual.values() and _could_be_ids(sample[name])]
        if role == "patient_id" and usual.keys() & IDS:
            person = sample[plain_id or usual["person_id"]]
            names = [name for name in names if looks.is_constant(person, sample[name])]
        if plain_id or (role == "person_id" and (usual or found.keys() & IDS)):
            names = [name for name in names if all(name in other.sample for other in others)]
        if names:
            found[role] = max(names, key=lambda name: sample[name].nunique())


def _fits(role: str, name: str, table: Table, roles: Roles) -> bool:
    """A column called "discharged" may hold a place, and one called "site" the place where blood was drawn."""
    column, stay = table.sample[name], roles.get("patient_id")
    if role == "site" and table.key != PATIENTS and stay:
        return looks.is_constant(column, table.sample[stay])
    if role not in TIMES or role == "time" or column.isna().all() or looks.are_dates(column, serials=True):
        return True
    if bare(name).endswith(("hour", "hours", "time", "date", "at")) or are_daytimes(column):
        return True
    return (
        looks.are_amounts(column)
        and not set(looks.first_cells(column)) <= {"0", "1"}
        and bare(name) != "admission"
    )


def _times(table: Table, sample: pd.DataFrame, found: Roles, pairs: dict[str, str]) -> None:
    def dated() -> list[str]:
        taken = {name for pair in pairs.items() if set(pair) & set(found.values()) for name in pair}
        names = _free(sample, found, lambda name: name not in taken and not re.search(BIRTH, plain(name)))
        serials = [name for name in names if re.search(rf"{OF_TIME}|date|dttm", plain(name))]
        return [name for name in names if looks.are_dates(sample[name], serials=name in serials)]

    def amounts(role: str | None) -> list[str]:
        counted = _free(sample, found, lambda name: subject(name) == role and looks.are_amounts(sample[name]))
        timed = (
            rf"offset|elapsed|since|{OF_TIME}" if role in ("time", None) else "offset|elapsed|since|\\bto\\b"
        )
        return [
            name
            for name in counted
            if (re.search(timed, plain(name)) or (role == "time" and unit_in(name))) and name not in pairs
        ]

    for role in (each for each in TIMES if each in table.possible_roles and each not in found):
        names = [name for name in dated() if subject(name) == role]
        if role == "outcome_time" and not re.search(DEATH, plain(found.get("outcome", "death"))):
            continue
        _choose(table, found, role, names or (amounts(role) if role in ("time", "discharged") else []))
    if table.key != PATIENTS and "time" not in found:
        names = [name for name in dated() if subject(name) in (None, "time")]
        names = names or [*amounts(None), *amounts("result_time")]
        names = names or _free(sample, found, lambda name: name not in pairs and are_daytimes(sample[name]))
        if len(names) == 1:
            found["time"] = names[0]
        elif not names and found.get("result_time"):
            found["time"] = found.pop("result_time")


def _results(table: Table, sample: pd.DataFrame, found: Roles, stated: Roles) -> None:
    def worded(name: str) -> bool:
        return sample[name].notna().mean() > 0.9 and looks.mostly(sample[name], r"\d*[^\W\d]")

    codes = (name for name in sample if looks.mostly(sample[name], looks.LOINC))
    table.loinc = next((name for name in codes if name not in map(found.get, (*IDS, "value"))), None)
    values = _free(sample, found, lambda name: re.fullmatch(A_VALUE, bare(plain(name))))
    if "value" not in found and (values := [name for name in values if not looks.are_dates(sample[name])]):
        found["value"] = max(values, key=lambda name: sample[name].count())
    if not found.get("value"):
        table.loinc = table.loinc if "variable" in found else None
        return
    units = _free(sample, found, lambda name: looks.mostly(sample[name], looks.A_UNIT))
    titled = _free(sample, found, lambda name: re.search(A_UNIT, plain(name)))
    is_settled = "unit" in stated or ("unit" in found and looks.mostly(sample[found["unit"]], looks.A_UNIT))
    if not is_settled and (units := [name for name in units if name in titled] or units):
        found["unit"] = units[0]
    if "variable" not in stated and bare(found.get("variable", "code")).endswith(("code", "id")):
        tests = _free(sample, found, lambda name: re.search(A_TEST, plain(name)) and worded(name))
        named = [name for name in tests if re.search(A_NAME, plain(name))]
        if "variable" not in found:
            tests = tests or _free(
                sample, found, lambda name: worded(name) and not looks.are_dates(sample[name])
            )
            named = named or (tests if len(tests) == 1 else []) or list(filter(None, [table.loinc]))
        if named:
            found["variable"] = max(named, key=lambda name: sample[name].nunique())


def _outcome(table: Table, sample: pd.DataFrame, found: Roles) -> None:
    """A flag that is called death and nothing more, or a few words of which one is death."""

    def tells(name: str) -> bool:
        if sample[name].dtype.kind == "f" and not re.fullmatch(FLAG, plain(name)):
            return False
        held = looks.first_cells(sample[name].drop_duplicates()).str.casefold()
        if re.fullmatch(FLAG, plain(name)):
            return len(held) > 0 and set(held) <= YES | NO | {"j"}
        about_the_end = subject(name) in ("discharged", "outcome_time") or re.search(
            "disp|status", plain(name)
        )
        return (
            bool(about_the_end) and len(held) <= FEW and any(re.search(DEATH, plain(each)) for each in held)
        )

    stay = found.get("patient_id")
    names = _free(sample, found, tells)
    if table.key != PATIENTS:
        names = [name for name in names if stay and looks.is_constant(sample[name], sample[stay])]
    _choose(table, found, "outcome", names)


def _choose(table: Table, found: Roles, role: str, names: Iterable[str]) -> None:
    names = list(names)
    if len(names) == 1:
        found[role] = names[0]
    elif names:
        table.doubts.append(f"No column is read as '{role}', since it could be any of {some(names)}.")
