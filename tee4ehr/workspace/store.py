"""The folder where cohorts, models and derived results are kept."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeVar

from filelock import FileLock
from pydantic import ValidationError

from drift.errors import InputError, Option
from tee4ehr.cohort import Cohort, Draft, Task, write_cohort
from tee4ehr.cohort.leakage import without_leaks
from tee4ehr.cohort.records import Records
from tee4ehr.cohort.task import RECORDS, Definition, part_folders, part_name
from tee4ehr.locations import home_folder, shipped_folder
from tee4ehr.workspace import records
from tee4ehr.workspace.checksums import damaged_file, seal, written
from tee4ehr.workspace.scratch import PENDING, RENAME_LOCK, any_in_use, put_in_place, scratch_in, sweep

Kind = Literal["cohort", "model", "table", "derived", "study"]
FOLDERS: dict[Kind, str] = {
    "cohort": "cohorts",
    "model": "models",
    "table": "tables",
    "derived": "derived",
    "study": "studies",
}
ROSTERS = "rosters"
SEALED = ("cohort", "model", "derived")
"""The kinds whose files never change once written."""
SOURCES = "sources.json"
"""In a derived result, the names of what it came from, by kind."""
NAME = re.compile(r"\w([\w.-]{0,62}\w)?")
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)

Item = TypeVar("Item")
Sources = dict[Kind, str]


@dataclass(frozen=True)
class Workspace:
    """The user's folder, with the shipped one showing through wherever it has no such name.

    Without a `root` there is only the shipped folder, and nothing can be written.
    """

    root: Path | None
    shipped: Path | None = None

    @classmethod
    def open(cls, root: str | Path | None = None) -> Self:
        """The workspace in `root`, else in `TEE4EHR_HOME`, else in the platform's user data folder.

        What a killed process left half done is undone first.
        """
        folder = home_folder() if root is None else Path(root).resolve()
        with suppress(OSError):  # A workspace that can't be written to can still be read.
            sweep(folder / "scratch")
        return cls(folder, shipped_folder())

    @classmethod
    def demo(cls) -> Self:
        return cls(None, shipped_folder())

    @property
    def read_only(self) -> bool:
        """The demo is, and so is a folder that can't be written to."""
        return self.root is None or (self.root.exists() and not os.access(self.root, os.W_OK))

    @property
    def busy(self) -> bool:
        """Whether some process is writing to it."""
        return any_in_use(self.folder("scratch"))

    def names(self, kind: Kind) -> list[str]:
        found = (path for root in self._roots for path in (root / FOLDERS[kind]).glob("*"))
        return sorted({path.name for path in found if path.is_dir() and NAME.fullmatch(path.name)})

    def own_names(self, kind: Kind) -> list[str]:
        """Without the shipped ones."""
        return Workspace(self.root).names(kind)

    def find(self, kind: Kind, name: str) -> Path | None:
        """A damaged derived result counts as missing, so that it is computed again."""
        candidates = (root / FOLDERS[kind] / name for root in self._roots if NAME.fullmatch(name))
        found = filter(Path.is_dir, candidates)
        if kind == "derived":
            found = filter(lambda path: any(path.glob("*")) and not self._damaged_file(path), found)
        return next(found, None)

    def load(self, kind: Kind, name: str, opener: Callable[[Path], Item]) -> Item:
        folder = self.find(kind, name)
        if folder is None:
            names = ", ".join(self.names(kind)) or "none"
            raise InputError(f"There is no {kind} called '{name}'. The workspace has: {names}.")
        try:
            item = opener(folder)
        except (OSError, ValidationError) as error:
            raise InputError(f"The {kind} '{name}' is damaged, or comes from a newer version.") from error
        folders = dict.fromkeys([folder, *(part_folders(folder) if kind == "cohort" else ())])
        if file := next(filter(None, map(self._damaged_file, folders)), None):
            again = "Train" if kind == "model" else "Import"
            raise InputError(
                f"The {kind} '{name}' is damaged: {file} is missing or changed. {again} it again."
            )
        return item

    def version(self, kind: Kind, name: str) -> str:
        """Changes whenever what is stored under the name does."""
        folders = list(filter(None, [self.find(kind, name)]))
        with suppress(OSError, ValidationError):  # Loading it tells of the damage.
            folders += part_folders(folders[0]) if kind == "cohort" and folders else []
        return repr([(folder, written(folder)) for folder in folders])

    def cohort(self, name: str) -> Cohort:
        return self.load("cohort", name, Cohort)

    def add_cohort(self, name: str, draft: Draft, *, force: bool = False) -> Cohort:
        """New records, and a cohort of all their stays."""
        with self.create("cohort", name, force=force) as folder:
            key, staged = records.stage(folder)
            task = without_leaks(write_cohort(draft, staged / part_name(1)), draft.trusted)
            seal(staged / part_name(1), durable=True)
            Definition(records=key, task=task).write(folder)
        return self.cohort(name)

    def add_task(self, name: str, source: Cohort, task: Task, *, force: bool = False) -> Cohort:
        """A cohort on the records of `source`. Only shipped records are copied."""
        own = self.owns(source.folder) and self._records_of(source)
        with self.create("cohort", name, force=force) as folder:
            Definition(records=own or records.adopt(source, folder), task=task).write(folder)
        return self.cohort(name)

    @contextmanager
    def extend(self, held: Cohort) -> Iterator[tuple[Cohort, Path]]:
        """Yields the cohort as it is now, and a place for a part, which then joins its records."""
        if not self.owns(held.folder):
            raise InputError(f"'{held.name}' comes with the app, so nothing can be appended to it.")
        with FileLock(self.folder("scratch") / "append.lock"), self.scratch() as scratch:
            cohort, new = self.cohort(held.name), scratch / "part"
            yield cohort, new
            if new.exists():
                seal(new, durable=True)
                key = self._records_of(held)
                with FileLock(self.folder("scratch") / RENAME_LOCK):
                    if Cohort(cohort.folder).records.fingerprint != cohort.records.fingerprint:
                        raise InputError(f"'{cohort.name}' was replaced meanwhile, so nothing was appended.")
                    new.rename(self.folder(RECORDS) / key / part_name(len(cohort.records.parts) + 1))

    def rewrite(self, held: Cohort, write: Callable[[Records, Path], None]) -> None:
        """Replaces the cohort's records, in one step, with the parts that `write` makes of them."""
        with FileLock(self.folder("scratch") / "append.lock"), self.scratch() as scratch:
            key, new = self._records_of(held), scratch / "new"
            new.mkdir(mode=0o700)
            write(self.cohort(held.name).records, new)
            for part in new.iterdir():
                seal(part, durable=True)
            with FileLock(self.folder("scratch") / RENAME_LOCK):
                put_in_place(new, self.folder(RECORDS) / key, scratch)

    def remove(self, kind: Kind, *names: str) -> None:
        """Each goes in one step. Records go with their last cohort."""
        with self.scratch() as scratch, FileLock(self.folder("scratch") / RENAME_LOCK):
            if kind == "cohort":
                records.doubt_all(scratch)
            for name in names:
                (self.folder(FOLDERS[kind]) / name).rename(scratch / f"removed-{name}")

    def owns(self, folder: Path) -> bool:
        """Whether it is the user's, and not shipped."""
        return self.root in folder.parents[1:3] and self.shipped not in folder.parents

    def _records_of(self, cohort: Cohort) -> str:
        """Their key. A cohort that holds its stays itself, as those of format 1 do, first hands them over."""
        with FileLock(self.folder("scratch") / "migrate.lock"):
            if definition := Definition.read(cohort.folder):
                return definition.records
            current = self.cohort(cohort.name)
            with self.create("cohort", cohort.name, force=True) as folder:
                key = records.adopt(current, folder)
                Definition(records=key, task=current.task).write(folder)
            if cohort.fingerprint == current.fingerprint:  # The handle goes on working.
                cohort.records = self.cohort(cohort.name).records
            return key

    def folder(self, name: str) -> Path:
        """A subfolder to write in, readable by its owner alone."""
        if self.root is None:
            raise InputError("The demo is read-only.")
        if self.read_only:
            raise InputError(
                f"The workspace in {self.root} is read-only, so nothing can be stored or erased."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / name).mkdir(mode=0o700, exist_ok=True)
        return self.root / name

    def check_name(self, kind: Kind, name: str, *, force: bool = False) -> None:
        """Refuses a name that is unfit or taken. Call it before long work."""
        if not NAME.fullmatch(name) or WINDOWS_DEVICES.fullmatch(name):
            raise InputError(
                f"'{name}' can't name a {kind}. Use up to 64 letters, digits and underscores, "
                "with dots or hyphens between them."
            )
        if not force and self.find(kind, name):
            raise InputError(
                f"A {kind} called '{name}' exists. Choose another name, or replace it with ",
                Option("force"),
                ".",
            )

    @contextmanager
    def create(self, kind: Kind, name: str, *, force: bool = False) -> Iterator[Path]:
        """Yields an empty folder that takes the name once the block ends well, and vanishes otherwise."""
        self.check_name(kind, name, force=force)
        target = self.folder(FOLDERS[kind]) / name
        with self.scratch() as scratch:
            new = scratch / "new"
            new.mkdir(mode=0o700)
            yield new
            if kind in SEALED:
                seal(new, durable=kind != "derived")
            with FileLock(self.folder("scratch") / RENAME_LOCK):
                self.check_name(kind, name, force=force)
                if kind == "cohort":
                    records.commit(new, target)
                put_in_place(new, target, scratch)

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder. If the process is killed, the next one to open the workspace removes it."""
        return scratch_in(self.folder("scratch"))

    @contextmanager
    def replacing(self, file: Path) -> Iterator[Path]:
        """Yields a place to write, which takes that of one of the workspace's files once the block ends well."""
        with self.scratch() as scratch:
            yield (draft := scratch / file.name)
            draft.replace(file)

    def derived(
        self, key: str, sources: Sources, compute: Callable[[Path], None], load: Callable[[Path], Item]
    ) -> Item:
        """A derived result. Where none is stored under `key`, `compute` fills a folder, which `load` reads."""
        if self.find("derived", key) is None:
            if self.root and self.read_only:
                with tempfile.TemporaryDirectory() as passing:
                    (folder := Path(passing) / key).mkdir()
                    compute(folder)
                    return load(folder)
            with self.new_result(key, sources) as folder:
                compute(folder)
        return load(self.load("derived", key, Path))

    @contextmanager
    def new_result(self, key: str, sources: Sources) -> Iterator[Path]:
        with self.create("derived", key, force=True) as folder:
            yield folder
            (folder / SOURCES).write_text(json.dumps(sources), encoding="utf-8")

    def results_of(self, kind: Kind, name: str) -> list[str]:
        """What was derived from it, the last link first. Results of format 1 don't tell, so they count too."""
        told = {key: _sources(self.folder("derived") / key) for key in self.own_names("derived")}
        first = [key for key, sources in told.items() if sources is None or sources.get(kind) == name]
        return [key for key, sources in told.items() if sources and sources.get("derived") in first] + first

    def _damaged_file(self, folder: Path) -> str | None:
        """Shipped files aren't checked, since a checkout may change their line ends."""
        own = any(Workspace(root, self.shipped).owns(folder) for root in self._roots)
        return damaged_file(folder) if own else None

    @property
    def _roots(self) -> list[Path]:
        """That of pending work is told by its place, so that a worker process needs no more than the path."""
        inner = self.root is not None and self.root.match(f"scratch/work-*/{PENDING}")
        outer = self.root.parents[2] if self.root and inner else None
        return [root for root in (self.root, outer, self.shipped) if root is not None]


def _sources(result: Path) -> Sources | None:
    with suppress(OSError, ValueError):
        return dict(json.loads((result / SOURCES).read_bytes()))
    return None


def content_key(what: str, *content: object) -> str:
    """The name of a derived result: what it is, and a hash of everything it came from."""
    return f"{what}-{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:24]}"
