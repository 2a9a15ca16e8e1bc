"""Ids as exports spell them."""

from decimal import Decimal

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import as_text

SCIENTIFIC = r"-?\d([.,]\d+[eE]\+?|[eE]\+)\d\d?"


def as_ids(column: pd.Series) -> pd.Series:
    """Text, without the `.0` that ids get on their way through a column of numbers. Rounded ids are refused."""
    if pd.api.types.is_float_dtype(column):
        exact = 2.0 ** (np.finfo(getattr(column.dtype, "numpy_dtype", column.dtype)).nmant + 1)
        _refuse(column[column.abs() >= exact])
    position, distinct = pd.factorize(as_text(column))
    text = pd.Series(distinct, dtype="str").str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    if (short := text.str.fullmatch(SCIENTIFIC)).any():
        whole = text[short].map(_in_full)
        _refuse(column[np.isin(position, whole.index[whole.isna()])])
        text = text.mask(short, whole)
    return pd.Series(text.array.take(position, allow_fill=True), index=column.index, name=column.name)


def _in_full(scientific: str) -> str | None:
    """Unless digits are lost. R writes 1200000 as `1.2e+06`, and a spreadsheet rounds from twelve digits on."""
    number = Decimal(scientific.replace(",", "."))
    digits, length = len(number.as_tuple().digits), number.adjusted() + 1
    return (
        str(int(number))
        if number == int(number) and (digits >= length or (digits < 4 and length < 12))
        else None
    )


def _refuse(rounded: pd.Series) -> None:
    if len(rounded):
        raise InputError(
            f"The id '{rounded.iloc[0]}' in row {rounded.index[0]} of the column '{rounded.name}' was rounded, as "
            "long numbers are in a spreadsheet, so different patients may share it. Export the ids again, as text."
        )
