"""Later files, read as the first ones were and added to their records."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from drift.errors import InputError, Option
from drift.progress import Progress, part, silent
from drift.text import some
from tee4ehr.analysis.importing.summary import kinds_of_visit
from tee4ehr.cohort import Cohort, Records, write_cohort
from tee4ehr.cohort.appending import joined, unchanged
from tee4ehr.readers import DEFAULTS, ImportOptions, opened, read, reader_for
from tee4ehr.workspace.store import Workspace

SETTLED = ("window", "events", "inputs", "merge", "outcome_label", "protocol", "stays", "visits")
"""The options that must be the same for all stays of the records."""


@dataclass(frozen=True)
class Appended:
    cohort: Cohort
    added: int
    updated: int
    unchanged: int
    """Of the files' stays."""
    dropped: dict[str, int]
    notes: list[str]
    repeated: bool
    """Whether the files had come before, and so were passed over."""

    def sentence(self) -> str:
        if self.repeated:
            return f"Nothing changed: '{self.cohort.name}' has had these files before."
        if not (self.added or self.updated):
            return f"Nothing changed: the records of '{self.cohort.name}' have had all that these files hold."
        return (
            f"Appended to the records of '{self.cohort.name}'. New stays: {self.added:,}. "
            f"Updated: {self.updated:,}. Unchanged: {self.unchanged:,}."
        )


def append_to_cohort(
    workspace: Workspace,
    path: str | Path,
    cohort: Cohort,
    options: ImportOptions = DEFAULTS,
    progress: Progress = silent,
    *,
    force: bool = False,
) -> Appended:
    """Every cohort on the same records gains the stays. `options` go over the mapping that is stored with them.

    Files that came before are passed over, lest they undo later corrections, unless `force` asks for that.
    """
    with workspace.extend(cohort) as (current, folder), workspace.scratch() as scratch:
        stored = current.records
        path = opened(Path(path).expanduser().resolve(), scratch)
        options = _options(stored, path, options)
        draft = read(path, part(progress, 0, 0.6), options, scratch, stored)
        if draft.settings.simulated != stored.settings.simulated:
            raise InputError("Simulated and real patients can't share their records.")
        if stored.manifest.zoned is False and draft.zoned:
            raise InputError(
                "The stored times have no time zone, and these have one, so the two can't be compared. "
                "Export the times as before, or import all files anew with ",
                Option("time_zone"),
                ".",
            )
        if stored.manifest.zoned and draft.zoned is False:
            raise InputError(
                "The stored times have a time zone, and these have none. Give it with ",
                Option("time_zone"),
                ".",
            )
        progress(0.6, "Joining with the stored stays")
        arrived, added, updated = write_cohort(draft, scratch / "arrived").records, 0, 0
        draft.notes[:0] = kinds_of_visit(draft.visits)
        known = {each.name for each in stored.settings.variables}
        if new := [each.name for each in arrived.settings.variables if each.name not in known]:
            draft.notes.append(f"Variables that the earlier files didn't have: {some(new)}.")
        delivery = arrived.manifest.delivery
        again = not force and any(each.manifest.delivery == delivery for each in stored.parts)
        whole = None if again else joined(stored, arrived, draft, options.look_back)
        if whole is not None:
            progress(0.8, "Storing the stays")
            mapping = _kept_mapping(stored, whole.mapping or {})
            settled = stored.manifest.settled | {key: mapping[key] for key in whole.settled if key in mapping}
            draft = replace(whole, mapping=mapping, settled=settled, delivery=delivery)
            draft = replace(draft, zoned=stored.manifest.zoned if draft.zoned is None else draft.zoned)
            written = write_cohort(draft, folder).records.table
            added = len(written) - int(stored.table["patient_id"].isin(written["patient_id"]).sum())
            updated = int((~unchanged(stored, written)).sum()) - added
            if not (added or updated):
                shutil.rmtree(folder)
        progress(1, "Storing the stays")  # The records change as this block ends.
    dropped = {reason: rows for reason, rows in draft.dropped.items() if rows}
    same = len(arrived) - added - updated
    return Appended(workspace.cohort(cohort.name), added, updated, same, dropped, draft.notes, again)


def stored_options(records: Records) -> ImportOptions:
    """How the records' files were read. Format 1 kept only the columns, the renaming and the conversions."""
    manifest = records.parts[-1].manifest
    if manifest.mapping is not None:
        return ImportOptions.of(**manifest.mapping)
    return ImportOptions.of(**manifest.settled, window=manifest.settings.window, merge=manifest.merge or None)


def _options(stored: Records, path: Path, given: ImportOptions) -> ImportOptions:
    first, saved = stored.manifest.reader, stored_options(stored)
    reader = reader_for(path, saved)
    if first not in (None, reader.name):
        raise InputError(f"The records were read from {first}, and '{path.name}' is {reader.name}.")
    for name in SETTLED:
        ours, theirs = getattr(saved, name), getattr(given, name)
        ours = stored.settings.window or "none" if name == "window" else ours
        if theirs not in (None, ours) and (first is not None or name in ("window", "merge")):
            raise InputError(
                "An append is read as the first files were, so ",
                Option(name),
                " can't change. For another window or outcome, define a cohort on the records.",
            )
    return ImportOptions.of(
        **{name: value for name, value in saved.given.items() if name in reader.takes}
    ).changed(**given.model_dump(exclude_defaults=True))


def _kept_mapping(stored: Records, now: dict) -> dict:
    """A month that lacks a table or a column doesn't make the mapping forget it."""
    before = stored_options(stored).mapping()
    kept = {"map": before.get("map", {}) | now.get("map", {}), "inputs": before.get("inputs")}
    return {name: value for name, value in (before | now | kept).items() if value not in (None, {})}
