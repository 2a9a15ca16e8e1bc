"""One module per outside format."""

from pathlib import Path

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.cohort import Draft
from tee4ehr.readers import physionet2012

FORMATS = (physionet2012,)
"""Each has `LOOKS_LIKE`, `recognises(path)` and `read(path, progress)`."""


def read(path: str | Path, progress: Progress = silent) -> Draft:
    """Reads the file or folder with the reader that recognises it."""
    path = Path(path).expanduser().resolve()
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    for reader in FORMATS:
        if reader.recognises(path):
            return reader.read(path, progress)
    expected = "; or ".join(reader.LOOKS_LIKE for reader in FORMATS)
    raise InputError(f"'{path.name}' is in no format that can be imported. Expected {expected}.")
