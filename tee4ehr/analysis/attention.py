"""Attention aggregation (eq. 5 and 6): which earlier lab panels the model looks back at."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.analysis.embeddings import model_rows, result_key
from tee4ehr.analysis.patterns import Pattern, commonest_patterns, pattern_of
from tee4ehr.cohort import Cohort, Variable
from tee4ehr.cohort.splits import TRAIN
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace

PATTERNS, STAYS, PAIRS = "patterns.json", "stays.parquet", "pairs.parquet"
PATTERN_LIST = TypeAdapter(list[Pattern])
EPSILON = 1.0


@dataclass(frozen=True)
class Matrices:
    """Rows are the later event's pattern, columns the earlier one's."""

    patients: int
    frequency: np.ndarray  # C: pairs per patient
    interaction: (
        np.ndarray
    )  # I: the share of those pairs with more than even attention; NaN without pairs or a TEE
    coverage: float  # the share of these patients' events that are one of the patterns


@dataclass(frozen=True)
class Attention:
    """Counts per stay, so that any subgroup's matrices are a sum."""

    patterns: list[Pattern]
    stays: pd.DataFrame  # row, events, covered
    pairs: pd.DataFrame  # row, cell (later * patterns + earlier), pairs, strong

    @property
    def coverage(self) -> float:
        return _coverage(self.stays)

    def aggregate(self, rows: np.ndarray) -> Matrices:
        stays, cells = (table[table["row"].isin(rows)] for table in (self.stays, self.pairs))
        if stays.empty:
            raise InputError("That group holds no stay that the model reads.")
        size = len(self.patterns)
        pairs, strong = (
            np.bincount(cells["cell"], cells[name], size * size).reshape(size, size)
            for name in ("pairs", "strong")
        )
        with np.errstate(invalid="ignore"):
            return Matrices(len(stays), pairs / len(stays), strong / pairs, _coverage(stays))


def attention(
    workspace: Workspace,
    model: Model,
    cohort: Cohort,
    until: float | None = None,
    progress: Progress = silent,
) -> Attention:
    """The stored counts, computed first if need be, from the last layer and the mean of its heads."""

    def compute(folder: Path) -> None:
        counted = _count(model, cohort, until, progress)
        (folder / PATTERNS).write_bytes(PATTERN_LIST.dump_json(counted.patterns))
        counted.stays.to_parquet(folder / STAYS, compression="zstd", index=False)
        counted.pairs.to_parquet(folder / PAIRS, compression="zstd", index=False)

    return _load(workspace.derived(result_key("attention", model, cohort, until), compute))


def stored_attention(workspace: Workspace, model: Model, cohort: Cohort) -> Attention | None:
    folder = workspace.find("derived", result_key("attention", model, cohort, None))
    return _load(folder) if folder else None


def count_pairs(
    pattern: np.ndarray, weights: np.ndarray, patterns: int, mask_shift: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Each stay's pairs and strong pairs, (B, later, earlier), from (B, L) patterns and (B, L, L) attention."""
    length = pattern.shape[1]
    member = (pattern[..., None] == np.arange(patterns)).astype(np.float32)  # (B, L, patterns)
    earlier = np.tri(length, k=-1, dtype=np.float32)  # (L, L) key k < query j
    scaled = (
        weights * (np.arange(1, length + 1) - mask_shift)[:, None]
    )  # by the keys seen: 1 is even attention
    later = member.transpose(0, 2, 1)
    return later @ earlier @ member, later @ (earlier * (scaled > EPSILON)) @ member


def _count(model: Model, cohort: Cohort, until: float | None, progress: Progress) -> Attention:
    from tee4ehr.training.readout import model_passes

    rows, names = model_rows(cohort), model.card.inputs.marks
    patterns, config = _patterns(model, cohort, rows), model.card.recipe.architecture
    stays, cells = [], []
    for batch_rows, batch, output in model_passes(model, cohort, rows, until, progress):
        marks = batch.marks.bool().numpy()
        pattern = pattern_of(marks.reshape(-1, len(names)), names, patterns).reshape(marks.shape[:2])
        weights = output.attention[-1].mean(dim=1).numpy() if config.tee else np.zeros(())
        counts = count_pairs(pattern, weights, len(patterns), config.mask_shift)
        pairs, strong = (count.reshape(len(batch_rows), -1).astype(np.int32) for count in counts)
        stay, cell = np.nonzero(pairs)
        stays.append(np.column_stack([batch_rows, batch.events, (pattern >= 0).sum(axis=1)]))
        cells.append(np.column_stack([batch_rows[stay], cell, pairs[stay, cell], strong[stay, cell]]))
    table = pd.DataFrame(np.concatenate(cells, dtype=np.int32), columns=["row", "cell", "pairs", "strong"])
    return Attention(
        patterns,
        pd.DataFrame(np.concatenate(stays, dtype=np.int32), columns=["row", "events", "covered"]),
        table if config.tee else table.assign(strong=np.nan),
    )


def _patterns(model: Model, cohort: Cohort, rows: np.ndarray) -> list[Pattern]:
    """Chosen on the model's training stays or, in another cohort, on all."""
    names, known = (
        model.card.inputs.marks,
        {variable.name: variable for variable in cohort.settings.variables},
    )
    mark_of, until = (
        model.card.inputs.mark_positions(cohort.settings.variables),
        cohort.readout_hours(model.horizon(cohort)),
    )
    own = cohort.fingerprint == model.card.cohort_fingerprint
    blocks = cohort.blocks(rows[model.roles(cohort)[rows] == TRAIN] if own else rows)
    patterns = commonest_patterns(
        (stays.events(mark_of, len(names), until[stays.rows]).marks for stays in blocks),
        [known.get(name, Variable(name=name)) for name in names],
    )
    if not patterns:
        raise InputError(f"The cohort '{cohort.name}' has no events that the model reads.")
    return patterns


def _coverage(stays: pd.DataFrame) -> float:
    events = stays["events"].sum()
    return float(stays["covered"].sum() / events) if events else np.nan


def _load(folder: Path) -> Attention:
    patterns = PATTERN_LIST.validate_json((folder / PATTERNS).read_bytes())
    return Attention(patterns, pd.read_parquet(folder / STAYS), pd.read_parquet(folder / PAIRS))
