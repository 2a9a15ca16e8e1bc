"""A roster names patients, so it is kept beside the models and not in its model's folder, which can be given away.

It is in place before its model is, and goes after it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from filelock import FileLock

from drift.errors import InputError
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.store import ROSTERS

KEY = "[0-9a-f]{16}"
IN_DOUBT = ".doubt"
"""Marks a roster that the work in hand may leave without a model, however that ends."""


def roster_path(model_folder: Path, key: str) -> Path:
    return model_folder.absolute().parent.parent / ROSTERS / f"{key}.parquet"


def read_roster(file: Path, model: str, columns: list[str] | None = None) -> pd.DataFrame:
    try:
        return pd.read_parquet(file, columns=columns, page_checksum_verification=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"The list of the stays of the model '{model}' is damaged. Train it again, or remove {file}."
        ) from error


def add_roster(workspace: Workspace, key: str, roster: pd.DataFrame) -> None:
    """Call it inside `changing_model`."""
    file = workspace.folder(ROSTERS) / f"{key}.parquet"
    file.with_suffix(IN_DOUBT).touch()
    with workspace.replacing(file) as draft, draft.open("wb") as stream:
        roster.to_parquet(stream, compression="zstd", index=False, write_page_checksum=True)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def changing_model(workspace: Workspace, name: str) -> Iterator[None]:
    """For a block that adds, replaces or deletes the model. A roster that it leaves without a model goes.

    So does one that a killed process left.
    """
    folder = workspace.folder(ROSTERS)
    with FileLock(workspace.folder("scratch") / "rosters.lock"):
        for key in _keys(folder.parent / "models" / name):
            (folder / f"{key}{IN_DOUBT}").touch()
        try:
            yield
        finally:
            models = [*folder.parent.glob("scratch/*/replaced/models/*"), *folder.parent.glob("models/*")]
            used = {key for model in models for key in _keys(model)}
            for note in list(folder.glob(f"*{IN_DOUBT}")):
                if note.stem not in used:
                    note.with_suffix(".parquet").unlink(missing_ok=True)
                note.unlink()


def _keys(model_folder: Path) -> list[str]:
    """Found in the text, so that a damaged model, or one of a newer version, keeps its roster too."""
    with suppress(FileNotFoundError, NotADirectoryError):
        text = (model_folder / "model.json").read_text(encoding="utf-8", errors="replace")
        return re.findall(rf'"roster":\s*"({KEY})"', text)
    return []
