"""One module per outside format."""

from pathlib import Path

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.cohort import Draft
from tee4ehr.readers import easytpp, long_table, physionet2012, physionet2019

FORMATS = (physionet2012, physionet2019, easytpp, long_table)
"""Each has `LOOKS_LIKE`, `recognises(path)` and `read(path, progress)`."""


def read(
    path: str | Path,
    progress: Progress = silent,
    protocol: str | None = None,
    patients: str | Path | None = None,
) -> Draft:
    """Reads the file or folder with the reader that recognises it.

    `protocol` is for PhysioNet 2019: `landmark`, the default, or `published`.
    `patients` is for a long table: the file with each stay's outcome and facts.
    """
    path = Path(path).expanduser().resolve()
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    reader = next((reader for reader in FORMATS if reader.recognises(path)), None)
    if reader is None:
        expected = "; or ".join(reader.LOOKS_LIKE for reader in FORMATS)
        raise InputError(f"'{path.name}' is in no format that can be imported. Expected {expected}.")
    if protocol is not None and reader is not physionet2019:
        raise InputError(f"Only PhysioNet 2019 has protocols, and '{path.name}' is in another format.")
    if patients is not None and reader is not long_table:
        raise InputError(
            f"Only a long table takes a file of patients, and '{path.name}' is in another format."
        )
    if protocol is not None:
        return physionet2019.read(path, progress, protocol)
    if patients is not None:
        return long_table.read(path, progress, Path(patients).expanduser())
    return reader.read(path, progress)
