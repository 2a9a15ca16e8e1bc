import pandas as pd
import pytest

from drift import icd
from drift.errors import InputError
from drift.prepared.codes import read_codes


def test_each_row_has_the_version_of_its_codes():
    cells = pd.DataFrame({"dx": ["4280;E878.8;V4581", "I509 E87.8", None, "V45.0XXA", "E887"]})
    codes = read_codes("dx", cells, "icd")
    assert set(codes.levels) == {"428.0", "E878.8", "V45.81", "I50.9", "E87.8", "V45.0XXA", "E887"}
    versions = {name: rows.nonzero()[0].tolist() for name, rows in codes.versions().items()}
    assert versions == {"ICD-9": [0, 4], "ICD-10": [1, 3]}
    assert read_codes("dx", cells[:1], "icd").versions() == {}


def test_undotted_codes_that_could_be_of_either_version_are_refused():
    with pytest.raises(InputError, match="E119 could be of either"):
        read_codes("dx", pd.DataFrame({"dx": ["4280", "E119"]}), "icd")


@pytest.mark.parametrize(
    ("system", "ninth", "tenth"),
    [
        ("icd", "285.9", "D64.9"),
        ("icd", "365.9", "H40.9"),
        ("icd", "345.90", "G40.909"),
        ("icd", "V45.81", "Z95.1"),
        ("icd", "E888.9", "W19.XXXA"),
        ("icd-procedure", "36.15", "02100Z9"),
        ("icd-procedure", "45.13", "0DJ08ZZ"),
    ],
)
def test_both_versions_share_their_chapters(system, ninth, tenth):
    assert icd.chapter(ninth, system) == icd.chapter(tenth, system) is not None
    assert icd.describe(ninth, system) and icd.describe(tenth, system)
