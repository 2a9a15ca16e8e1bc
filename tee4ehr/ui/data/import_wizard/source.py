"""The files of an import or an append. Uploads stay in memory, and reach the disk only while read."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from drift.errors import InputError
from tee4ehr.readers import ImportOptions, opened, tables
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.uploads import save_upload


@dataclass(frozen=True)
class Source:
    path: Path | None
    files: list[UploadedFile]
    uploads_only: bool = False
    patients: Path | None = None
    mapping: UploadedFile | None = None

    @property
    def title(self) -> str:
        return ", ".join(file.name for file in self.files)

    def check(self) -> None:
        if bool(self.path) == bool(self.files):
            raise InputError(
                "Choose the files first."
                if self.uploads_only
                else "Either choose files, or give a path on this computer."
            )

    def options(self) -> ImportOptions:
        saved = ImportOptions.from_mapping(self.mapping.getvalue()) if self.mapping else ImportOptions()
        return saved.changed(patients=self.patients)

    def placed(self, folder: Path, options: ImportOptions) -> tuple[Path, ImportOptions]:
        """The path to read and the options for it, with the uploads saved in `folder`."""
        folder.mkdir()
        saved = [save_upload(file, folder) for file in self.files]
        alone = len(saved) == 1 and (tables.recognises(saved[0]) or saved[0].suffix.lower() == ".zip")
        path = opened(self.path or (saved[0] if alone else folder), folder)
        beside = path if path.is_dir() else path.parent
        options = options.model_copy(update={"patients": options.patients and beside / options.patients})
        named = filter(None, (path, options.patients, options.labels))
        if self.uploads_only and not all(each.resolve().is_relative_to(folder.resolve()) for each in named):
            raise InputError("This server reads only the files that you upload.")
        return path, options


def source_fields(page: Page, label: str) -> Source:
    """A shared server takes uploads alone: a path would let one user read whatever its account can."""
    shared, path, patients = page.user is not None, None, None
    files = st.file_uploader(label, accept_multiple_files=True)
    if not shared:
        path = typed_path(st.text_input("Or a file, folder or archive on this computer"))
    with st.expander("A saved mapping" if shared else "A saved mapping, or a patient table elsewhere"):
        mapping = st.file_uploader("The mapping saved from an earlier export", type="json", max_upload_size=5)
        if not shared:
            patients = typed_path(st.text_input("The patient table on this computer"))
    return Source(path, files, shared, patients, mapping)


def typed_path(text: str) -> Path | None:
    """File managers copy a path with quotes around it."""
    return Path(text.strip().strip("\"'")).expanduser().resolve() if text.strip() else None
