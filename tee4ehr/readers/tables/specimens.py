"""Results of urine and other specimens, which a table may list under the names of blood's tests."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from drift.tables import as_text
from drift.tables.meanings import admission_fact, plain
from drift.text import some
from tee4ehr.concepts import named
from tee4ehr.readers.tables import looks

BLOOD, URINE, FLUID = "blood", "urine", "other fluid"
SPECIMENS = {
    URINE: r"\b((sammel|spontan|\w+strahl|katheter|morgen|portie|\d+h?)?(urin[ea]?s?|harn)|orina|"
    r"ecbu|urin(alys|analy|stat|sedi|e?stick|ocult|aire|ari[oa])\w*"
    r"|urinary|harn(status|sediment)|uroanali\w*|urinalise|ua)\b",
    "CSF": r"\b(csf|lcr|lcs|liquor\w*|(cerebro ?)?spinal fl\w*|cerebro ?spinal\w*|cefalo ?ra\w*|cephalo ?rach\w*)\b",
    "stool": r"\b(stool|fa?eces|fa?ecal|stuhl\w*|selles|heces|fezes|feci|ontlasting)\b",
    "pleural fluid": r"\b(pleura\w*|pleurico)\b",
    "peritoneal fluid": r"\b(periton[ei]+al\w*|as[cz]it\w*)\b",
    "pericardial fluid": r"\bperi[ck]ard\w*",
    "synovial fluid": r"\b(s[iy]novi\w*|joint fl\w*|gelenk\w*)\b",
    "amniotic fluid": r"\b(amnio\w*|fruchtwasser|vruchtwater)\b",
    "dialysate": r"\b(dial[iy][sz]a+[td][eo]?|effluent)\b",
    "sputum": r"\b(sputum|esputo|escarro|crachats?|espettorato|bronch(ial|oalveolar) (lavage|wash\w*))\b",
    "saliva": r"\b(saliv[ae]|speichel|speeksel)\b",
    "sweat": r"\b(sweat|schweiss|sueur|sudore?|suor|zweet)\b",
    "marrow": r"\b(marrow|knochenmark|moelle|medula osea|midollo|beenmerg)\b",
    FLUID: r"\b((body|drain|cyst|gastric|seminal) ?fl(ui)?d|\w*punktat|semen)\b",
    BLOOD: r"\b(blood|bld|\w*serum|suero|soro|siero|\w*plasma|\w*blut|sang(re|ue)?|\w*bloed)\b",
}
"""By the name that a variable gains, the words for it in any column. Of several, the first counts."""
SHORT = {
    URINE: r"^(u|ur|uri|urn|msu|csu|voided)$|\b(ur|clean catch|mid ?stream)\b",
    "stool": r"^(stl|fec|faec)$",
    "pleural fluid": r"^(plr|pleur?)\b",
    FLUID: r"\b(fluid\w*|fld?|bf|liquid[eo]|\w*flussigkeit|\w*vocht|drain\w*|bile|aspirate|lavage|bal|swab"
    r"|abstrich|tissue|pus|wound)\b",
    BLOOD: r"^(b|s|p|ser|plas?|wb)$|\b(arterial|venous|capillary|edta)\b",
}
"""What names a specimen only in a column of specimens."""
OF_SPECIMENS = (
    r"spec(imen|imn|\b)|sample|source|\bsrc\b|materia|matrix|fluid|\bproben?(art|typ)?\b|muestra|amostra"
    r"|prelevement|echantillon|campione|monster"
)
OF_OTHER_THINGS = (
    r"comment|komment|coment|\bnot[ae]s?\b|remar|bemerk|opmerk|diagn|\bdx\b|problem|reason|indicat|complaint|motif"
    r"|motivo|history|route|\bward\b|locat|clinic|surg|(patient|last|first) name"
)
AN_ILLNESS = r"infe[ckz]|effusion|retention|incontinen|sepsis|pain|itis\b|transplant|dialysis"
SAYS_SERUM = r"\b(serum|plasma|suero|soro|siero|serique|seric[oa])\b"
SAYS_URINE = r"^u |\bur\b|\bu$"
_WORDS = re.sub(r"\\b|\\w\*", "", "|".join(SPECIMENS.values())).replace("(", "(?:")
WORTH_READING = "(?i)[^ -~]|" + re.sub(r" \??", ".?", _WORDS)
"""A quick sieve, since a column of ids has as many distinct cells as rows."""


class Specimens:
    """Gives each test of another specimen than blood its own name, such as `Sodium, urine`.

    A row's name depends on that row alone. A column of specimens overrules others, such as the order's name.
    """

    def __init__(self, sample: pd.DataFrame) -> None:
        names = [name for name in sample if _may_tell(sample[name])]
        self._columns = sorted(names, key=lambda name: not _is_titled(name))
        self._renamed, self._told_by = Counter[str](), dict[str, None]()

    def apart(self, rows: pd.DataFrame, batch: pd.DataFrame) -> pd.DataFrame:
        """The `line` of the rows is the index of the batch."""
        said = {name: found for name in self._columns if len(found := specimens_in(batch[name]))}
        others = [name for name, found in said.items() if (found != BLOOD).any()]
        if not others:
            return rows
        specimen = pd.concat(said.values())
        specimen = specimen[~specimen.index.duplicated()]
        specimen = rows["line"].map(specimen[specimen != BLOOD])
        pairs = pd.DataFrame({"test": rows["variable"], "specimen": specimen}).dropna()
        if pairs.empty:
            return rows
        position, distinct = pd.factorize(pairs["specimen"] + "\n" + pairs["test"])
        names = pd.array([name_with(*each.split("\n", 1)) for each in distinct], dtype="str")
        new = pd.Series(names.take(position), pairs.index).dropna()
        self._renamed.update(new.value_counts().to_dict())
        self._told_by |= dict.fromkeys(others)
        rows = rows.assign(variable=new.reindex(rows.index).fillna(rows["variable"]))
        return rows.assign(loinc=rows["loinc"].mask(rows.index.isin(new.index))) if "loinc" in rows else rows

    def notes(self) -> list[str]:
        tests = "; ".join(f"{name} ({count:,})" for name, count in self._renamed.most_common(12))
        more = f"; and {len(self._renamed) - 12:,} more" if len(self._renamed) > 12 else ""
        note = f"By {some(self._told_by)}, these are not of blood, and are variables of their own: {tests}{more}."
        return [note] if self._renamed else []


def are_specimens(column: pd.Series) -> bool:
    """Whether the column gives the specimen of its whole row, as `Culture source` beside other tests doesn't."""
    title = str(column.name)
    if not _is_titled(title):
        return False
    found = specimens_in(column)
    alone = re.fullmatch(
        r"(spec\w*|sample|materia\w*|matrix|probe\w*|muestra)( (type|source))?", plain(title)
    )
    return 2 * len(found) > column.count() and bool(alone or (found == BLOOD).any())


def _is_titled(title: str) -> bool:
    return bool(re.search(OF_SPECIMENS, plain(title)))


def specimens_in(column: pd.Series) -> pd.Series:
    """The specimen of each row that names one."""
    if column.dtype.kind in "ifbmM" or not _may_tell(column):
        return pd.Series([], dtype="str")
    position, distinct = pd.factorize(column if column.dtype == "str" else as_text(column))
    text, titled = pd.Series(distinct, dtype="str"), _is_titled(str(column.name))
    likely = text.str.contains(WORTH_READING)
    if titled:
        likely |= ~text.str.contains(r"\d{3}")
    found = text[likely].map(lambda cell: _specimen(cell, titled)).astype("str").reindex(text.index)
    rows = np.append(found.notna(), False)[position]
    return pd.Series(found.array.take(position[rows]), column.index[rows])


def _may_tell(column: pd.Series) -> bool:
    title = str(column.name)
    of_others = re.search(f"{OF_OTHER_THINGS}|{looks.STAFF}", plain(title)) or admission_fact(title)
    return not of_others and not looks.are_dates(column)


@lru_cache(maxsize=4096)
def _specimen(cell: str, titled: bool) -> str | None:
    words = plain(cell[:200])
    if not titled and (words.count(" ") > 9 or re.search(AN_ILLNESS, words) or re.search(SAYS_SERUM, words)):
        return None
    for patterns in (SPECIMENS, SHORT) if titled else (SPECIMENS,):
        for specimen, pattern in patterns.items():
            if re.search(pattern, words):
                return specimen if titled or specimen != BLOOD else None
    return None


def name_with(specimen: str, test: str) -> str | None:
    """None where the test keeps its name: a vital, a urine output, or a test that names its specimen."""
    words, concepts = plain(test), [concept for concept, _ in named(test)]
    if re.search(SAYS_SERUM, words) or any(each.vital or each.key == "urine_output" for each in concepts):
        return None
    said = _specimen(test, titled=False) or (specimen == URINE and re.search(SAYS_URINE, words))
    return None if said and not concepts else f"{test}, {specimen}"
