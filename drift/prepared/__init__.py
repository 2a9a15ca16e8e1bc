"""A user's table as every step reads it: periods, an outcome and typed features."""

from drift.prepared.build import prepare
from drift.prepared.table import MIN_PERIOD_ROWS, Category, Codes, Feature, Number, Outcome, Table

__all__ = ["MIN_PERIOD_ROWS", "Category", "Codes", "Feature", "Number", "Outcome", "Table", "prepare"]
