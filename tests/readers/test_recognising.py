import zipfile

import pytest

from drift.errors import InputError
from tee4ehr.readers import ImportOptions, read, reader_for
from tests.readers.test_eicu import SMALL
from tests.readers.test_folder import write


def zipped(file, members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def eicu_zip(file):
    tables = {f"eicu/2.0/{name.removesuffix('.gz')}": text for name, text in SMALL.items()}
    return zipped(file, tables | {"__MACOSX/eicu/._lab.csv": "", "../outside.csv": ""})


def test_a_zip_is_read_as_its_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    draft = read(eicu_zip(tmp_path / "export.zip"), scratch=scratch)
    assert (draft.reader, len(draft.patients)) == ("eICU", 4)
    assert not list(tmp_path.rglob("outside.csv"))


def test_a_zip_that_is_cut_off_or_unpacks_too_far_is_refused(tmp_path):
    file = zipped(tmp_path / "export.zip", {"lab.csv": bytes(2**25 + 1)})
    with pytest.raises(InputError, match="unpacks to over"):
        read(file, scratch=tmp_path)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        read(file, scratch=tmp_path)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ([], "no files"),
        (["a/scan.dcm", "notes.pdf"], "notes.pdf, a/scan.dcm"),
        ([f"{letter}.csv" for letter in "abcdefghijklmnop"], "a.csv, b.csv, .* and 4 more"),
    ],
)
def test_a_folder_of_no_format_is_told_what_it_holds_and_what_is_read(tmp_path, files, found):
    (folder := tmp_path / "in").mkdir()
    with pytest.raises(InputError, match=rf"It holds {found}\. What can be read: .*eICU"):
        read(write(folder, dict.fromkeys(files, "a,b\n1,2\n")))


def test_tables_are_plain_unless_they_have_a_formats_columns_and_no_roles_are_named(tmp_path):
    own = write(tmp_path / "own", {"patient.csv": "id,age\n1,50\n", "lab.csv": "id,time,Na\n1,0,140\n"})
    assert reader_for(own).name == "a table"
    named = ImportOptions(map={"time": "labresultoffset"})
    assert reader_for(write(tmp_path / "eicu", SMALL), named).name == "a table"
