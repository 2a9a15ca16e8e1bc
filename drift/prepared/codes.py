"""Lists of codes, from one column or from a column per slot."""

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.options import System
from drift.prepared.columns import commonest_first
from drift.prepared.table import Codes
from drift.tables import as_text

BEFORE_THE_DOT = {"icd9": r"E\d{3}|V\d{2}|\d{3}", "icd9-procedure": r"\d{2}", "icd10": r"[A-Z]\w{2}"}


def read_codes(name: str, slots: pd.DataFrame, system: System) -> Codes:
    """A cell may hold a list, or several codes with `;`, `|`, `,` or, for ICD, spaces between them."""
    cells = pd.concat([_cells(slots[column]) for column in slots])
    if cells.str.contains(separators := "[;|,]" if system == "text" else r"[;|,\s]").any():
        cells = cells.str.split(separators, regex=True).explode().astype("str")
    cells = cells.sort_index(kind="stable")
    position, written = pd.factorize(cells)
    spelled = as_text(pd.Series(written, dtype="str").str.strip(" []'\""))
    if system == "icd" and not spelled.str.contains(".", regex=False).any():
        _refuse_ambiguous(name, spelled)
    if system != "text":
        spelled = as_text(dotted(spelled, system))
    level, levels = commonest_first(pd.Series(spelled.array.take(position)))
    return Codes(
        name, system, levels, cells.index.to_numpy(dtype=int)[level >= 0], level[level >= 0], len(slots)
    )


def dotted(codes: pd.Series, system: System) -> pd.Series:
    """`4280-` is 428.0, and the procedure `0066` is 00.66. A dotted code gets its leading zeros back."""
    codes = codes.str.upper().str.rstrip("-.")
    if system == "icd":
        ninth = codes.str.fullmatch(r"[\d.]+|V\d{2,4}|E\d{3}(\.\d)?")
        return dotted(codes, "icd9").where(ninth, dotted(codes, "icd10"))
    if system == "icd-procedure":
        return dotted(codes, "icd9-procedure").where(codes.str.len() < 7, codes)
    if system != "icd10":
        parts = codes.str.extract(r"^(\d+)(\.\d+)$")
        codes = (parts[0].str.zfill(3 if system == "icd9" else 2) + parts[1]).fillna(codes)
    return codes.str.replace(rf"^({BEFORE_THE_DOT[system]})(\w+)$", r"\1.\2", regex=True)


def _refuse_ambiguous(name: str, undotted: pd.Series) -> None:
    if len(either := undotted[undotted.str.fullmatch(r"[Ee]\d{3,4}")]):
        raise InputError(
            f"'{name}' mixes ICD versions without dots, so {either.iloc[0]} could be of either. "
            "Write the codes with their dots, or give each version a column of its own."
        )


def _cells(column: pd.Series) -> pd.Series:
    """The filled cells, indexed by their row's position."""
    column = column.set_axis(np.arange(len(column)))
    return as_text(column.explode() if column.dtype == object else column).dropna()
