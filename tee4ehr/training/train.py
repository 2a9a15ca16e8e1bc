"""From a cohort to a stored model."""

import numpy as np

from drift.errors import InputError
from drift.progress import Progress, part, silent
from drift.tables import filter_rows
from tee4ehr.cohort import Cohort, splits
from tee4ehr.model.network import Network
from tee4ehr.training.feed import Feed
from tee4ehr.training.fit import fit, repeatable
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.metrics import best_f1_threshold
from tee4ehr.training.models import Block, Card, Model, load_model, write_model
from tee4ehr.training.options import Options
from tee4ehr.training.readout import collect, passes
from tee4ehr.workspace import Workspace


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
    recipe = options.recipe()
    workspace.check_name("model", name, force=force)
    roles, left_out = assign_roles(cohort, options)
    train_rows, val_rows = (np.flatnonzero(roles == role) for role in (splits.TRAIN, splits.VAL))
    if not {0, 1} <= set(cohort.outcomes[train_rows]):
        raise InputError("Training needs stays with the outcome and stays without it.")

    progress(0, "Reading the stays")
    inputs = Inputs.fit(cohort, train_rows)
    training, validation = Feed(inputs, cohort, train_rows), Feed(inputs, cohort, val_rows)
    with repeatable(options.seed) as rng:
        network = Network(recipe.architecture, inputs.sizes)
        history, chosen = fit(network, recipe, training, validation, rng, part(progress, 0.04, 0.96))
        on_train, on_val = (collect(passes(network, feed.shards())) for feed in (training, validation))

    known = ~np.isnan(cohort.outcomes[val_rows])
    card = Card(
        cohort=cohort.name,
        cohort_fingerprint=cohort.fingerprint,
        credit=cohort.settings.credit,
        simulated=cohort.settings.simulated,
        window=cohort.settings.window,
        outcome_label=cohort.settings.outcome_label,
        supervised=True,
        preset=options.preset,
        seed=options.seed,
        where=options.where,
        recipe=recipe,
        stays={role: int((roles == role).sum()) for role in splits.ROLES},
        left_out=left_out,
        history=tuple(history),
        chosen_epoch=chosen,
        threshold=best_f1_threshold(cohort.outcomes[val_rows][known], on_val.risk[known]),
        pattern=Block.fit(on_train.pattern),
        physiology=Block.fit(on_train.physiology),
        inputs=inputs,
    )
    with workspace.create("model", name, force=force) as folder:
        write_model(folder, card, network, cohort, roles)
    return load_model(workspace, name)


def assign_roles(cohort: Cohort, options: Options) -> tuple[np.ndarray, dict[str, int]]:
    """Each stay's role, and how many stays got none, by reason."""
    chosen = filter_rows(cohort.patients, list(options.where))
    usable = chosen & cohort.eligible
    if options.splits:
        roles = np.where(usable, splits.read_split(cohort, options.splits, options.split), splits.UNUSED)
        splits.check_people_stay_together(cohort, roles)
    else:
        roles = splits.stratified_split(cohort, usable, options.seed)
    for role, purpose in ((splits.TRAIN, "train on"), (splits.VAL, "validate on")):
        if role not in roles:
            raise InputError(f"The split leaves no stays to {purpose}: {usable.sum():,} are usable in all.")
    left_out = {
        "not chosen by --where": ~chosen,
        "ended or reached the outcome inside the window": chosen & ~usable,
        "missing from the splits file": usable & (roles == splits.UNUSED),
    }
    return roles, {reason: int(stays.sum()) for reason, stays in left_out.items() if stays.any()}
