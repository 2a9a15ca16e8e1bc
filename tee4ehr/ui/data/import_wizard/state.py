"""What the import wizard holds for one user. It is kept in the server's memory, so that a reload finds it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Timer
from typing import Any

import streamlit as st

from tee4ehr.analysis.importing import Preview
from tee4ehr.cohort.settings import VisitKind
from tee4ehr.readers import ImportOptions, tables
from tee4ehr.ui.common import address
from tee4ehr.ui.common.sharing import kept
from tee4ehr.ui.common.signing_out import on_sign_out
from tee4ehr.ui.data.import_wizard.source import Source
from tee4ehr.workspace.store import Workspace

KEY, LATEST = "import", "import-latest"
IDLE_SECONDS = 3600
"""After this long without a look, a wizard and its uploads are let go."""


@dataclass
class Wizard:
    source: Source
    options: ImportOptions
    """Its `patients` is relative to the source's folder, unless it lies elsewhere."""
    owner: str | None = None
    takes: set[str] = field(default_factory=set)
    format: str = ""
    visits: tuple[VisitKind, ...] = ()
    """The kinds that the latest reading found, even if none of them counted."""
    layout: tuple[str, tables.Layout] | None = None
    """With the options that it came from."""
    last: Preview | None = None
    """The latest preview, whose variables the controls offer while the next is computed."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def choose(self, **changes: Any) -> None:
        self.options = ImportOptions.of(**self.options.model_dump() | changes)

    def widget(self, option: str, name: str = "") -> dict[str, Any]:
        """The key and the callback of a widget that sets one option."""
        key = f"{self.id}-{option}-{name}"

        def changed() -> None:
            value = st.session_state[key]
            self.choose(**{option: (value.strip() or None) if isinstance(value, str) else value})

        return {"key": key, "on_change": changed}

    def clearable(self, option: str) -> dict[str, Any]:
        """As `widget`, for one that starts from None, which is what lets the user empty it."""
        widget = self.widget(option)
        st.session_state[widget["key"]] = getattr(self.options, option)
        return widget

    @contextmanager
    def opened(self, workspace: Workspace, options: ImportOptions) -> Iterator[tuple[Path, ImportOptions]]:
        with workspace.scratch() as scratch:
            yield self.source.placed(scratch / "upload", options)


_open: dict[str, tuple[Wizard, Timer]] = {}


def hold(wizard: Wizard) -> None:
    """The address names it from now on."""
    if earlier := _open.get(wizard.id):
        earlier[1].cancel()
    timer = Timer(IDLE_SECONDS, _open.pop, (wizard.id, None))
    timer.daemon = True
    timer.start()
    _open[wizard.id] = wizard, timer
    st.session_state[LATEST] = wizard.id
    address.hold(KEY, wizard.id, wizard.id)


@on_sign_out
def _let_go(owner: str) -> None:
    for wizard, timer in list(_open.values()):
        if wizard.owner == owner:
            timer.cancel()
            wizard.source.files.clear()  # A preview that failed still refers to its wizard.
            _open.pop(wizard.id, None)


def held() -> Wizard | None:
    """That of the address."""
    return _find(kept(KEY))


def latest() -> Wizard | None:
    """The one that this tab last showed, though the user has gone elsewhere since."""
    return _find(st.session_state.get(LATEST))


def leave() -> bool:
    """Takes it out of the address, and says whether that had named one."""
    if named := bool(kept(KEY)):
        address.forget(KEY)
    return named


def close(wizard: Wizard) -> None:
    leave()
    if found := _open.pop(wizard.id, None):
        found[1].cancel()


def _find(name: str | None) -> Wizard | None:
    found = _open.get(name or "")
    return found[0] if found else None
