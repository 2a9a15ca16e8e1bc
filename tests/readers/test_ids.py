import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.readers.ids import as_ids


def test_ids_that_went_through_numbers_come_back_whole():
    cells = pd.Series(["007", "12.0", "1e+05", "1.23456789012E+11", "12E34", None])
    assert as_ids(cells).fillna("").tolist() == ["007", "12", "100000", "123456789012", "12E34", ""]


@pytest.mark.parametrize(
    "ids", [["1", "1.23457E+11"], ["1", "1,23457E+11"], ["1", "1.23457e+06"], [1.0, 2.0**60]]
)
def test_a_rounded_id_is_refused_with_its_row(ids):
    with pytest.raises(InputError, match="in row 3 of the column 'mrn' was rounded"):
        as_ids(pd.Series(ids, [2, 3], name="mrn"))
