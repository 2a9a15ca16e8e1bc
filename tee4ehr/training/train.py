"""From a cohort to a stored model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import ROUND_DOWN, Context
from functools import partial
from itertools import chain

import numpy as np

from drift.progress import Progress, part, silent
from tee4ehr.cohort import Cohort, splits
from tee4ehr.model.batch import Batch
from tee4ehr.model.network import Network
from tee4ehr.training.inputs.batching import READING_BATCH, Batcher, similar_lengths
from tee4ehr.training.inputs.knots import FEWEST_PEOPLE
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.fit import repeatable
from tee4ehr.training.loop.run import Run
from tee4ehr.training.metrics import best_f1_threshold
from tee4ehr.training.models import Model, ModelMetadata, Scaler, calibration, load_model, save_model
from tee4ehr.training.models.blending import BLEND, choose_tree_weight
from tee4ehr.training.models.calibration import Calibration
from tee4ehr.training.models.readout import in_row_order, passes
from tee4ehr.training.models.risk import Risk
from tee4ehr.training.models.trees import Trees, training_table
from tee4ehr.training.models.wording import kept_cautions, kept_conditions
from tee4ehr.training.options import Options
from tee4ehr.training.recognition.roster import roster_of
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.threads import in_background

SCALED_ON = 40_000
"""Training stays that are enough to centre and scale the embedding."""
EARLIEST = 0.25
"""The share of the window from which the trees learn degraded stays."""


def train(
    workspace: Workspace,
    cohort: Cohort,
    name: str,
    options: Options | None = None,
    *,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    options = options or Options()
    workspace.check_name("model", name, force=force)
    progress(0, "Reading the stays")
    run = Run(workspace, cohort, options)
    trees = _started_trees(run)
    steps = np.linspace(0.04, 0.88, run.recipe.networks + 1).tolist()
    trained = [
        run.network(run.recipe, options.seed + index, part(progress, *steps[index : index + 2]))
        for index in range(run.recipe.networks)
    ]
    first, settings = trained[0], cohort.settings

    chooses = trees is not None and first.recipe.tree_weight is None
    with repeatable(options.seed) as rng:
        risk, threshold = (
            Risk([each.network for each in trained], None, first.recipe.tree_weight or 0, settings.window),
            0.5,
        )
        if trees:
            progress(0.88, "Fitting boosted trees")
            risk = replace(risk, trees=trees())
        progress(0.95, "Calibrating")
        if chooses:
            risk = _with_chosen_blend(risk, run.val)
        if run.has_outcomes:
            risk, threshold = _calibrated(risk, run.val, cohort, rng if first.recipe.degraded else None)
        scalers = embedding_scalers(first.network, run.train)
        agreement = run.guide.agreement(first.network, run.train) if first.recipe.guided else None

    variant, cautions = options.chosen_variant, kept_cautions(cohort, cohort.cautions, run.inputs.variables)
    card = ModelMetadata(
        format_version=2,
        cohort=cohort.name,
        cohort_fingerprint=cohort.fingerprint,
        credit=settings.credit,
        simulated=settings.simulated,
        window=settings.window,
        outcome_label=settings.outcome_label,
        preset=options.preset,
        variant=variant.title if variant else None,
        pretrained=options.pretrained,
        seed=options.seed,
        where=kept_conditions(cohort, options.where),
        test=kept_conditions(cohort, options.test),
        recipe=first.recipe,
        stays={role: int((run.roles == role).sum()) for role in splits.ROLES},
        short_stays=int(((run.roles != splits.UNUSED) & ~cohort.eligible).sum()),
        left_out=run.left_out,
        history=tuple(first.history),
        chosen_epoch=first.chosen_epoch,
        guide_agreement=agreement,
        chosen_tree_weight=risk.tree_weight if chooses else None,
        calibration=risk.calibration,
        threshold=threshold,
        pattern=scalers["pattern"],
        physiology=scalers["physiology"],
        inputs=run.inputs,
        cautions=tuple(dict.fromkeys([*cautions, *(run.pretrained.card.cautions if run.pretrained else ())])),
    )
    save_model(workspace, name, card, risk, roster_of(cohort, run.roles), force=force)
    return load_model(workspace, name)


def _started_trees(run: Run) -> Callable[[], Trees] | None:
    """They grow beside the network, if they are wanted. Where it learns from degraded stays, so do they."""
    if not (run.has_outcomes and (run.recipe.baseline or run.recipe.tree_weight)):
        return None
    batches: Iterator[Batch] = (batch for shard in run.train.shards() for _, batch in shard.in_order())
    if run.recipe.degraded:
        batches = chain(batches, _degraded_batches(run.train, np.random.default_rng(run.options.seed)))
    table = training_table(batches, len(run.train.lasting) * (2 if run.recipe.degraded else 1))
    return in_background(partial(Trees.fit, *table, run.options.seed), ["sklearn.ensemble"])


def _degraded_batches(train: Loader, rng: np.random.Generator) -> Iterator[Batch]:
    """Each stay is read out at a random hour, since another hospital's window may be shorter."""
    for shard in train.elsewhere(rng):
        for group in similar_lengths(shard.stays, READING_BATCH):
            hours = shard.stays.span[group] * rng.uniform(EARLIEST, 1, len(group))
            yield shard.batch(group, hours[:, None])


def _with_chosen_blend(risk: Risk, val: Loader) -> Risk:
    """Chosen at the window's end, which the trees know. Too few outcomes leave the blend."""
    risk = replace(risk, tree_weight=0, ended=val.inputs.ended)
    if not val.judges:
        return replace(risk, tree_weight=BLEND)
    _, network, trees, at_risk, outcome = in_row_order(
        (rows, risk.log_odds(batch, output), risk.baseline(batch), batch.at_risk, batch.outcome)
        for rows, batch, output in passes(risk.networks[0], val.shards())
    )
    known = at_risk[:, 0] & ~np.isnan(outcome)
    return replace(risk, tree_weight=choose_tree_weight(network[known, 0], trees[known, 0], outcome[known]))


def _calibrated(
    risk: Risk, val: Loader, cohort: Cohort, degrading: np.random.Generator | None = None
) -> tuple[Risk, float]:
    """The risk calibrated on the validation stays, and the threshold with their best F1.

    That is one stay's risk, so it is cut to three digits. Too few people settle neither.
    Given `degrading`, half of each stay's read-outs are of a degraded copy.
    """

    def read_out(shards: Iterator[Batcher]) -> list[np.ndarray]:
        return in_row_order(
            (rows, risk.log_odds(batch, output), batch.readout_hour, batch.at_risk, batch.outcome)
            for rows, batch, output in passes(risk.networks[0], shards, calibration.HOURS)
        )

    read, *columns = read_out(val.shards())
    if degrading:
        columns[:3] = map(np.hstack, zip(columns[:3], read_out(val.elsewhere(degrading))[1:4], strict=True))
    read, log_odds, hour, at_risk, outcome = (column[~np.isnan(columns[-1])] for column in (read, *columns))
    if len(np.unique(cohort.persons[read[at_risk[:, 0]]])) < FEWEST_PEOPLE:
        return replace(risk, calibration=Calibration()), 0.5
    fitted, lasts = Calibration.fit(log_odds, hour, outcome, at_risk), at_risk[:, 0]
    threshold = kept_threshold(outcome[lasts], fitted(log_odds[lasts, 0], hour[lasts, 0]))
    return replace(risk, calibration=fitted), threshold


def kept_threshold(outcome: np.ndarray, risk: np.ndarray) -> float:
    """The one with the best F1, cut to three digits."""
    return float(Context(3, ROUND_DOWN).create_decimal(str(best_f1_threshold(outcome, risk))))


def embedding_scalers(network: Network, stays: Loader) -> dict[str, Scaler]:
    _, pattern, physiology = in_row_order(
        (rows, output.pattern[:, 0], output.physiology[:, 0])
        for rows, _, output in passes(network, stays.sample(SCALED_ON).shards())
    )
    return {"pattern": Scaler.fit(pattern), "physiology": Scaler.fit(physiology)}
