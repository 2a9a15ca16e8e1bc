from io import BytesIO

import pandas as pd

from tee4ehr.ui.common.sharing import as_csv


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@ward", "-", "Zoë, MD"], "change": [-1.5, 2, None, 0]})
    read = pd.read_csv(BytesIO(as_csv(table)), encoding="utf-8-sig")
    assert list(read["'=name"]) == ["'=1+1", "'@ward", "'-", "Zoë, MD"]
    assert read["change"].equals(table["change"])
