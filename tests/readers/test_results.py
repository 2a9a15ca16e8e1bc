import duckdb
import pytest

from tee4ehr.readers.results import store_results


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ([], {}),
        (["1,020", "7"], {"7": 7}),
        (["1,020", "<0,01", "4,5", "0.5", "5,-"], {"0.5": 0.5}),
        ([">100,000", "<0.01", "see 1.5", "1,2"], {">100,000": 100_000, "<0.01": 0.01}),
    ],
)
def test_a_comma_marks_thousands_only_beside_decimal_points(texts, values):
    database = duckdb.connect()
    store_results(database, f"SELECT unnest({texts}::VARCHAR[])")
    assert dict(database.sql("SELECT written, value FROM results").fetchall()) == values
