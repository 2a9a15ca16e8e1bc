"""What a column's title says of it. Whatever isn't recognised counts as known only later."""

import re
import unicodedata

CARE_UNIT = "ward|unit|careunit|icutype|department|dept|station"
FACTS = {
    "age": "age|alter|edad|idade|leeftijd|eta",
    "sex": "sex|gender|geschlecht|sexo|sexe|sesso|geslacht",
    "height": "height|ht|groesse|grosse|taille|talla|altura|lengte",
    "weight": "weight|wt|gewicht|poids|peso",
    "other": "bmi|ethnicity|ethnic|race|insurance|payer|payor|elective|emergency"
    f"|{CARE_UNIT}|specialty|speciality|service"
    "|adm(ission|it|itted)?(type|source|location|method|priority|urgency|route|origin|from)",
}
QUALIFIERS = (
    "patient|pat|pt|admission|admitting|admitted|admit|adm|at|on|in|of|first|initial|baseline|birth|legal"
    "|hospital|icu|unit|body|type|group|band|category|code|cd|name|desc"
)
"""Words that may stand around a fact without making it another."""
UNITS = {
    "age": "|years|year|yrs|yr|months|days",
    "height": "|cm|inches|m",
    "weight": "|kg|lbs|lb",
    "other": "|kg|m2",
}
DEATH = (
    r"death|died|\bdead\b|deceas|expire|mortal|mortuary|morgue|passed away|exitus|verstorben|\btod\b|dece[sd]|obito"
    r"|fallec|overleden|deceduto"
)
"""In a title or a cell, as `plain` spells it."""
ALIVE = r"alive|living|surviv\w+"
BIRTH = (
    r"birth(?! ?(weight|wt|length|sex))|\bdob\b|\bborn\b|geb(urt(?!sgew)|oorte|\b)|naissance|nacimiento|nasci"
)
CODED = r"\b(diagnos[ie]s|diag|dx|icd|procedures?|proc)\b"
AN_ID = r"(id|no|nr|num|number|key|code|mrn)$"


def words(title: str) -> str:
    """`dischargePlace_2` is "discharge place 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def plain(text: str) -> str:
    """Its words, in lower case and without accents."""
    return words(
        "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    )


def admission_fact(title: str) -> str | None:
    """Which of the `FACTS` the whole title names. "Discharge weight" names none."""
    letters = plain(title).replace(" ", "")
    for fact, names in FACTS.items():
        if len(letters) < 60 and re.fullmatch(
            f"({QUALIFIERS})*({names})({QUALIFIERS}{UNITS.get(fact, '')})*", letters
        ):
            return fact
    return "other" if re.search(r"\w (on|at) (admission|admit|arrival)$", words(title)) else None


def names_a_care_unit(title: str) -> bool:
    """ICU does so only alone or as a name: "ICU admission" is a flag."""
    letters = plain(title).replace(" ", "")
    named = f"({QUALIFIERS})*({CARE_UNIT})({QUALIFIERS})*|(first)?icu(name)?"
    return len(letters) < 60 and bool(re.fullmatch(named, letters))


def known_at_admission(title: str) -> bool:
    """Codes are given at discharge, whatever their title says."""
    return bool(admission_fact(title)) and not re.search(CODED, words(title))


def names_an_id(title: str) -> bool:
    return bool(re.search(AN_ID, words(title)))
