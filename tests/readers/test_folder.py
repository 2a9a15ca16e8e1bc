import gzip

import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.stamps import end_of


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def rows(folder, name, required, optional="", scratch=None):
    records = RawRecords(scratch)
    Folder(folder, "OMOP").view(records, name, required, optional)
    return records.database.sql(f"FROM {name} ORDER BY ALL").fetchall(), records.ledger


ONE, TWO = "ID,Unit\n1,µg\n", "ID,Unit\n-9223372036854775807,NULL\n"
BOTH = ONE + TWO.partition("\n")[2]
PARQUET = pd.DataFrame({"ID": [1, -9223372036854775807], "Unit": ["µg", None]}).to_parquet()


@pytest.mark.parametrize(
    "files",
    [
        {"LAB.CSV": BOTH},
        {"a/b/dbo.Lab.tsv.gz": BOTH.replace(",", "\t"), "a/b/._Lab.csv": "?"},
        {"cdm_lab.txt": BOTH.replace(",", "|").encode("cp1252"), "cdm_person.txt": ONE},
        {"lab.csv": BOTH.encode("utf-16"), "lab.csv.gz": BOTH},
        {"lab_001.csv": ONE.replace("1,", "1.0,"), "lab_002.csv.gz": TWO},
        {"lab/year=1/part-0.csv": ONE, "lab/year=2/part-0.csv": TWO},
        {"lab.parquet/part-00000-ab.snappy.parquet": PARQUET},
    ],
)
def test_a_table_is_the_same_in_every_form(tmp_path, files):
    found, ledger = rows(write(tmp_path / "in", files), "lab", "id", "unit absent", tmp_path)
    assert found == [("-9223372036854775807", None, None), ("1", "µg", None)]
    assert not ledger.dropped


def test_broken_lines_are_counted_and_a_stray_quote_costs_nothing(tmp_path):
    text = 'id,a,b\n1,"5 inch,2\n2,x,3\n\n  \n3,x,4,5\n4,"two\nlines",6\n5,x,\n6,x'
    found, ledger = rows(write(tmp_path, {"lab.csv": text}), "lab", "id")
    assert found == [("1",), ("2",), ("4",), ("5",)]
    assert list(ledger.dropped.values()) == [2]


@pytest.mark.parametrize("text", ["", "id,a\n"])
def test_a_table_may_be_empty(tmp_path, text):
    assert rows(write(tmp_path, {"lab.csv": text}), "lab", "id")[0] == []


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"person.csv": ONE}, "looks like OMOP, but has no table lab"),
        ({"lab.csv": "key,a\n1,2\n"}, "lab.csv has no column 'id'"),
        ({"v1/lab.csv": ONE, "v2/lab.csv": ONE}, "Name the folder of one version"),
        ({"lab.parquet": PARQUET[:-20]}, "damaged or incomplete"),
        ({"lab.csv": "id,a\n1.23457E+15,2\n"}, "was rounded"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        rows(write(tmp_path, files), "lab", "id")


def times(tmp_path, cells, **options):
    text = "id,t\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells))
    records = RawRecords()
    folder = Folder(write(tmp_path, {"lab.csv": text}), options=ImportOptions(**options))
    folder.view(records, "lab", "id t", times="t")
    query = f"SELECT coalesce(strftime({end_of('t')}, '%m-%d %H:%M'), t_unread) FROM lab ORDER BY id"
    return [each for (each,) in records.database.sql(query).fetchall()]


@pytest.mark.parametrize(
    ("cells", "options", "right"),
    [
        (
            ["2020-03-01 08:30:00.000", "2020-03-01", "soon", "", "2020-13-45"],
            {},
            ["03-01 08:30", "03-01 23:59", "soon", None, "2020-13-45"],
        ),
        (["1/3/2020 8:30 PM", "13/3/2020"], {}, ["03-01 20:30", "03-13 23:59"]),
        (
            ["2020-03-01T08:30:00-03:30", "2020-03-02T08:30:00.5Z", "2020-03-02 08:30+01", "2020-03-01"],
            {},
            ["03-01 12:00", "03-02 08:30", "03-02 07:30", "03-02 03:29"],
        ),
        (
            ["2020-07-01 08:30", "2020-07-01T08:30Z", "2020-01-01"],
            {"time_zone": "Europe/Berlin"},
            ["07-01 06:30", "07-01 08:30", "01-01 22:59"],
        ),
    ],
)
def test_times_are_on_one_clock(tmp_path, cells, options, right):
    assert times(tmp_path, cells, **options) == right


def test_times_with_and_without_a_zone_are_refused(tmp_path):
    with pytest.raises(InputError, match="has a time zone"):
        times(tmp_path, ["2020-07-01 08:30", "2020-07-01T08:30Z"])
