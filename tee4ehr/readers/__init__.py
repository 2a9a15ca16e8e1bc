"""One package per outside format, each with a `READER`."""

from dataclasses import replace
from pathlib import Path

from drift.errors import InputError, Option
from drift.progress import Progress, silent
from drift.text import some
from tee4ehr.cohort import Draft, Records
from tee4ehr.cohort.database import enough_room
from tee4ehr.readers import clif, easytpp, eicu, fhir, meds, mimic, omop, physionet2012, physionet2019, tables
from tee4ehr.readers.folder import files_in
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.protocol import Reader, Reading
from tee4ehr.readers.tables.layout import MAX_TABLES, tables_in
from tee4ehr.readers.unpacking import unpack

__all__ = ["ImportOptions", "opened", "read", "reader_for"]

READERS = tuple(
    each.READER
    for each in (mimic, meds, eicu, omop, clif, fhir, physionet2012, physionet2019, easytpp, tables)
)
DEFAULTS = ImportOptions()


def read(
    path: str | Path,
    progress: Progress = silent,
    options: ImportOptions = DEFAULTS,
    scratch: Path | None = None,
    stored: Records | None = None,
    *,
    as_written: bool = False,
) -> Draft:
    """Reads the file or folder with the reader that recognises it. The arguments are those of a `Reading`."""
    path = opened(Path(path).expanduser().resolve(), scratch)
    reader = reader_for(path, options)
    if foreign := sorted(options.given.keys() - reader.takes):
        raise InputError(
            Option(foreign[0]), f" doesn't apply to the format of '{path.name}', which is {reader.name}."
        )
    with enough_room():
        draft = reader.read(Reading(path, options, progress, scratch, stored, as_written))
    settled = draft.settled | options.model_dump(
        include={"rename", "convert", "concepts", "units"}, exclude_defaults=True
    )
    return replace(draft, settled=settled, reader=reader.name, mapping=options.mapping(**settled))


def opened(path: Path, scratch: Path | None) -> Path:
    """The path itself or, of a zip that no reader takes as it is, its files in `scratch`."""
    if path.suffix.lower() != ".zip" or not path.is_file() or any(each.recognises(path) for each in READERS):
        return path
    if scratch is None:
        raise InputError(f"Unpack '{path.name}' first.")
    return unpack(path, scratch / "unpacked")


def reader_for(path: Path, options: ImportOptions = DEFAULTS) -> Reader:
    """Whoever names the columns' roles has plain tables, whatever they look like."""
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if options.map and tables.recognises(path):
        return tables.READER
    reader = next((each for each in READERS if each.recognises(path)), None)
    if reader is None or (reader is tables.READER and len(tables_in(path)) > MAX_TABLES + 1):
        found = [file.relative_to(path).as_posix() for file in files_in(path)]
        holds = f" It holds {some(sorted(found, key=lambda name: name.count('/')), 12) or 'no files'}."
        raise InputError(
            f"'{path.name}' is in no format that can be imported.{holds * path.is_dir()} "
            f"What can be read: {'; '.join(each.looks_like for each in READERS)}."
        )
    return reader
