"""The one parser of users' tables."""

from drift.tables.columns import filter_rows, find_column, has_value, match_columns, split_values
from drift.tables.files import read_batches, read_table
from drift.tables.values import BLANKS, Numbers, as_numbers, as_text

__all__ = [
    "BLANKS",
    "Numbers",
    "as_numbers",
    "as_text",
    "filter_rows",
    "find_column",
    "has_value",
    "match_columns",
    "read_batches",
    "read_table",
    "split_values",
]
