"""From a model and another hospital's cohort to a stored model that suits it."""

from dataclasses import replace
from typing import Any

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.cautions import OTHER_OUTCOME
from tee4ehr.cohort.splits import ROLES, UNUSED
from tee4ehr.training.adapting.comparison import Comparison, cross_validate, saying
from tee4ehr.training.adapting.methods import FINE_TUNING, Methods
from tee4ehr.training.adapting.readouts import Readouts
from tee4ehr.training.adapting.rule import Judge
from tee4ehr.training.adapting.stays import FOLDS, LocalStays
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.fit import repeatable
from tee4ehr.training.loop.guide import Guide
from tee4ehr.training.minimum_events import enough
from tee4ehr.training.models import Model, ModelMetadata, load_model, save_model
from tee4ehr.training.models.adaptation import Adaptation, HeldOut, Method
from tee4ehr.training.models.risk import Risk
from tee4ehr.training.models.wording import kept_cautions, kept_conditions
from tee4ehr.training.options import Options
from tee4ehr.training.recognition.roster import roster_of
from tee4ehr.training.train import embedding_scalers, kept_threshold
from tee4ehr.workspace import Workspace

WATCHED = 32
"""The loop asks for validation stays. The last fine-tuning has none left, and shows it this many of its own."""


def adapt(
    workspace: Workspace,
    parent: Model,
    cohort: Cohort,
    name: str,
    options: Options | None = None,
    *,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    """Of the `options`, it takes the seed and those that settle the split."""
    options = options or Options()
    options.recipe()
    workspace.check_name("model", name, force=force)
    if reason := parent.why_not_adaptable(cohort):
        raise InputError(reason)
    if name == parent.name:
        raise InputError(f"The adapted model needs another name than its parent's, '{name}'.")
    progress(0, "Reading the stays")
    parent.match(cohort)
    local = LocalStays.of(parent, cohort, options)
    with workspace.scratch() as scratch, repeatable(options.seed):
        methods = Methods(parent, local, cohort, options.seed, scratch)
        stays = methods.loader(local.training)
        untouched = Readouts.of(parent.risk, stays)
        compared = cross_validate(methods, untouched, part(progress, 0.05, 0.75))
        candidates = compared.candidates
        method = next(each.method for each in candidates if each.adequate)
        fitting = saying(part(progress, 0.75, 0.95), "Fitting on all the training stays")
        card, risk = _fitted(method, methods, stays, untouched, compared, fitting)
        progress(0.95, "Scoring the held-out stays")
        adaptation = Adaptation(
            parent=parent.name,
            method=method,
            window=cohort.settings.window,
            compared=len(compared.judge.outcome),
            folds=FOLDS,
            candidates=candidates,
            held_out=_held_out(methods, card, risk, method),
        )
    origin = _origin(parent, cohort, local, options, card)
    if method != "retrained" and parent.card.outcome_label != cohort.settings.outcome_label:
        origin["cautions"] += (f"{OTHER_OUTCOME} '{parent.card.outcome_label}'.",)
    card = card.model_copy(update=origin | {"adaptation": adaptation})
    roster = roster_of(cohort, local.roles)
    save_model(workspace, name, card, risk, roster, force=force, ancestors=[parent, *parent.ancestors])
    return load_model(workspace, name)


def _fitted(
    method: Method,
    methods: Methods,
    stays: Loader,
    untouched: Readouts,
    compared: Comparison,
    progress: Progress,
) -> tuple[ModelMetadata, Risk]:
    """The method on all the training stays. The card is still to be told where it comes from."""
    card, risk = methods.parent.card, methods.parent.risk
    if method == "none":
        return card, risk
    if method == "retrained":
        fresh = methods.retrained(stays.rows, progress, guided=True)
        return fresh.card, fresh.risk
    changes: dict[str, Any] = {"threshold": kept_threshold(compared.judge.outcome, compared.risks[method])}
    if method == "fine-tuned":
        risk, _ = methods.fine_tuned(stays, stays.sample(WATCHED), progress)
        changes |= embedding_scalers(risk.networks[0], stays) | {
            "recipe": card.recipe.changed(FINE_TUNING),
            "history": compared.history,
            "chosen_epoch": len(compared.history),
            "guide_agreement": Guide.fit(stays).agreement(risk.networks[0], stays) if card.guided else None,
        }
    fitted = (compared.fine_tuned if method == "fine-tuned" else untouched).calibration()
    return card.model_copy(update=changes | {"calibration": fitted}), replace(risk, calibration=fitted)


def _held_out(methods: Methods, card: ModelMetadata, risk: Risk, method: Method) -> HeldOut | None:
    cohort, rows, parent = methods.local.cohort, methods.local.held_out, methods.parent.risk
    if not enough(cohort.outcomes[rows], cohort.persons[rows]):
        return None
    theirs = methods.loader(rows)
    ours = Loader(card.inputs, cohort, rows) if method == "retrained" else theirs
    return Judge(cohort.outcomes[rows], cohort.persons[rows]).held_out(
        Readouts.of(risk, ours, (1,)).risks(risk.calibration, rows),
        Readouts.of(parent, theirs, (1,)).risks(parent.calibration, rows),
    )


def _origin(
    parent: Model, cohort: Cohort, local: LocalStays, options: Options, card: ModelMetadata
) -> dict[str, Any]:
    """The fields of the card that tell of the local stays, with the parent's credit and cautions."""
    settings, roles, theirs = cohort.settings, local.roles, parent.card
    cautions = kept_cautions(cohort, cohort.cautions, card.inputs.variables)
    credit = theirs.credit if settings.credit in theirs.credit else f"{settings.credit} {theirs.credit}"
    return {
        "cohort": cohort.name,
        "cohort_fingerprint": cohort.fingerprint,
        "credit": credit.strip(),
        "simulated": settings.simulated,
        "outcome_label": settings.outcome_label,
        "where": kept_conditions(cohort, options.where),
        "test": kept_conditions(cohort, options.test),
        "stays": {role: int((roles == role).sum()) for role in ROLES},
        "short_stays": int(((roles != UNUSED) & ~local.cohort.eligible).sum()),
        "left_out": local.left_out,
        "cautions": tuple(dict.fromkeys([*cautions, *theirs.cautions])),
    }
