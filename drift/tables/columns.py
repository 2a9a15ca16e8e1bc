"""Finding columns and rows by the names that users type."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables.values import as_text
from drift.text import some


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column of exactly that name, else the only one that differs in letter case or spacing."""
    if name in frame.columns:
        return name
    names = [str(column) for column in frame.columns]
    alike = [column for column in names if _loose(column) == _loose(name)]
    if len(alike) == 1:
        return alike[0]
    if close := alike or get_close_matches(name, names):
        raise InputError(f"The table has no column '{name}'. Did you mean {' or '.join(map(repr, close))}?")
    raise InputError(f"The table has no column '{name}'. It has: {some(names, 20)}.")


def match_columns(frame: pd.DataFrame, pattern: str) -> list[str]:
    """The column of that name, else those that a pattern such as `diag*` matches in any letter case."""
    if pattern in frame.columns or not set(pattern) & set("*?["):
        return [find_column(frame, pattern)]
    found = [name for name in frame.columns if fnmatchcase(str(name).casefold(), pattern.casefold())]
    if not found:
        raise InputError(f"No column matches '{pattern}'. The table has: {some(frame.columns, 20)}.")
    return found


def has_value(column: pd.Series, values: Sequence[str]) -> np.ndarray:
    """Which rows hold one of the values, in any letter case, and with 1.0 equal to 1. `""` asks for blanks."""
    cells = _comparable(as_text(column).fillna(""))
    wanted = _comparable(pd.Series(values, dtype="str").str.strip())
    for value, comparable in zip(values, wanted, strict=True):
        if not (cells == comparable).any():
            held = list(as_text(column).value_counts().index)
            raise InputError(
                f"No row has '{value}' in the column '{column.name}'. It holds: {some(held, 8) or 'nothing'}."
            )
    return cells.isin(wanted).to_numpy()


def filter_rows(frame: pd.DataFrame, conditions: Iterable[str] | None) -> np.ndarray:
    """Which rows meet every `COLUMN=V1,V2`."""
    keep = np.ones(len(frame), dtype=bool)
    for condition in conditions or ():
        name, equals, values = condition.partition("=")
        if not equals:
            raise InputError(f"'{condition}' is no condition. Write it as COLUMN=V1,V2.")
        column = frame[find_column(frame, name)]
        keep &= has_value(column, split_values(values, as_text(column).dropna().unique()))
        if not keep.any():
            raise InputError("No row meets all of the conditions at once.")
    return keep


def split_values(text: str, held: Iterable[str]) -> list[str]:
    """`V1,V2` as a list. A comma inside a value that the column holds is part of that value."""
    whole, parts, values = {value.casefold() for value in held if "," in value}, text.split(","), []
    while parts:
        size = max(
            (n for n in range(2, len(parts) + 1) if ",".join(parts[:n]).casefold() in whole), default=1
        )
        values.append(",".join(parts[:size]))
        parts = parts[size:]
    return values


def _comparable(text: pd.Series) -> pd.Series:
    return text.str.normalize("NFKC").str.lower().str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()
