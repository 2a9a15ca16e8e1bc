"""The model card: what a model learnt from, and how good its risk is on stays that it never saw."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from drift.errors import InputError
from drift.options import Frozen
from drift.text import listed
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.evaluation import scored_rows
from tee4ehr.analysis.evaluation.bootstrap import Curve, Interval, Sample
from tee4ehr.analysis.evaluation.strata import strata
from tee4ehr.analysis.paired_comparison import PairedComparison, compare_pairs, in_words
from tee4ehr.cohort import Cohort
from tee4ehr.training.minimum_events import TOO_FEW, too_few
from tee4ehr.training.models import Model, ModelMetadata
from tee4ehr.training.recipes import LOSSES


class Performance(Frozen):
    observed_expected: Interval | None
    brier: Interval | None
    auroc: Interval
    auprc: Interval
    roc: Curve
    precision_recall: Curve
    calibration: Curve | None
    """With the first two, None for a score that is no probability."""


class Gain(Frozen):
    """One risk's scores minus another's, on the same resamples."""

    auroc: Interval
    auprc: Interval


class Stratum(Frozen):
    fact: str
    level: str
    patients: int
    positives: int
    mean_risk: float
    auroc: Interval | None
    auprc: Interval | None


class RiskCard(Frozen):
    patients: int
    positives: int
    expected: float
    model: Performance | None = None
    trees: Performance | None = None
    gain: Gain | None = None
    verdict: str
    """Whether the network outperforms the baseline, or why that can't be said."""
    strata: tuple[Stratum, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def both(self) -> dict[str, Performance | None]:
        return {"Model": self.model, "Boosted trees": self.trees}


class Entry(Frozen):
    model: str
    hours: float | None
    auroc: Interval | None = None
    auprc: Interval | None = None
    gain: Gain | None = None
    """Over the first model. The interval of its AUROC is the pair's, and so agrees with the verdict."""
    cautions: tuple[str, ...] = ()


class SideBySide(Frozen):
    patients: int
    positives: int
    entries: list[Entry]
    pairs: tuple[PairedComparison, ...] = ()
    """Of each pair of the models that give a risk."""
    verdict: tuple[str, ...] = ()
    """Which is better and for whom, or why that can't be said."""


def description(model: Model, *, exact: bool = True) -> list[str]:
    """What the model reads, what it learnt from, and how. Exact counts would let a report's be subtracted."""
    card, config = model.card, model.card.recipe.architecture
    window = f"the first {card.window:g} hours" if card.window else "the whole"
    parts = {"the event encoder (TEE)": config.tee, "deep attention over the values (DAM)": config.dam}
    lessons = {
        f"the outcome ({card.outcome_label})": card.supervised,
        f"the next event, by the {LOSSES[config.loss] if config.loss else ''} loss": config.loss,
    }
    chosen = f" where {' and '.join(card.where)}" if card.where else ""
    made = "adapted" if card.adaptation and card.adaptation.method != "retrained" else "trained"
    stays = {role: f"{number:,}" if exact else _roughly(number) for role, number in card.stays.items()}
    sentences = [
        f"'{model.name}' reads {window} of a record. It was {made} on {stays['train']}"
        f"{' simulated' if card.simulated else ''} records of '{card.cohort}'{chosen}, with "
        f"{stays['val']} more for validation and {stays['test']} kept for the test.",
        f"It has {_those(parts)}, and learnt to predict {_those(lessons)}.",
    ]
    columns = [static.name for static in card.inputs.statics]
    sentences.append(f"The patient columns that it reads: {', '.join(columns) or 'none'}.")
    if card.test:
        sentences.append(f"The test stays are those where {' and '.join(card.test)}.")
    if card.short_stays and exact:
        sentences.append(
            f"Of all these, {card.short_stays:,} ended or reached the outcome inside the window, and count only "
            "at the hours before that."
        )
    sentences += card.caveats
    if card.pretrained:
        sentences.append(f"Its TEE is that of '{card.pretrained}', frozen.")
    if not card.has_risk:
        sentences.append("It saw no outcomes, so it gives no risk.")
    elif not card.supervised:
        sentences.append(
            "Its risk comes from a probe, which learnt the outcome without changing the embedding."
        )
    if card.has_risk and (card.supervised or card.tree_weight):
        sentences.append(f"The risk comes from {card.risk_source}.")
    return sentences


def _roughly(stays: int) -> str:
    return f"about {round(stays, min(2 - len(str(stays)), -1)):,}" if stays >= 10 else "under 10"


def risk_card(model: Model, cohort: Cohort, embedded: Embeddings) -> RiskCard | None:
    """On the stays that `evaluate` scores. None where the model has no risk, or the cohort no outcome."""
    if not model.card.has_risk or cohort.manifest.outcome_rate is None:
        return None
    rows = scored_rows(model, cohort)
    sample, scored = _sample(cohort, rows), np.searchsorted(embedded.rows, rows)
    risk, baseline = embedded.risk[scored], embedded.baseline[scored]
    patients, positives, cautions = len(rows), int(sample.outcome.sum()), tuple(model.cautions(cohort))
    expected = float(risk.sum(dtype=float))
    if not sample.enough:
        return RiskCard(
            expected=expected,
            patients=patients,
            positives=positives,
            verdict=too_few("these stays"),
            cautions=cautions,
        )

    areas, trees, gain = sample.areas(risk), None, None
    if np.isfinite(baseline).all():
        theirs = sample.areas(baseline)
        trees, gain = performance(sample, baseline, theirs), gain_of(areas, theirs)
    return RiskCard(
        patients=patients,
        positives=positives,
        expected=expected,
        model=performance(sample, risk, areas),
        trees=trees,
        gain=gain,
        cautions=cautions,
        verdict=verdict_on(model.card, gain),
        strata=tuple(
            _stratum(fact, level, sample[members], risk[members])
            for (fact, level), members in strata(cohort, rows).items()
        ),
    )


def verdict_on(card: ModelMetadata, gain: Gain | None) -> str:
    """By AUROC alone: to take the better of two measures would favour the network."""
    if gain is None:
        if card.recipe.baseline or card.recipe.tree_weight:
            return "The boosted trees need the model's whole window, which this cohort doesn't give."
        return "No boosted trees were fitted beside this model, so there is nothing to compare it with."
    if card.tree_weight == 1:
        return "The model's risk comes from the boosted trees, so it ranks the stays as they do."
    blend = "blend" if card.tree_weight else "network"
    if gain.auroc.low > 0:
        verdict = f"On these stays, the {blend} outperforms the baseline of boosted trees."
    elif gain.auroc.high < 0:
        verdict = f"On these stays, the baseline of boosted trees outperforms the {blend}."
    else:
        verdict = f"On these stays, neither the {blend} nor the baseline of boosted trees is clearly better."
    return f"{verdict} The model minus the trees: AUROC {gain.auroc.text('+.3f')}, AUPRC {gain.auprc.text('+.3f')}."


def shared_rows(models: Sequence[Model], cohort: Cohort) -> np.ndarray:
    """The stays that are scored for every one of the models, so that none of them saw any."""
    rows = reduce(np.intersect1d, (scored_rows(model, cohort) for model in models))
    if not len(rows):
        raise InputError("No stay is new to all of these models. Compare models of the same split.")
    return rows


def side_by_side(models: Sequence[Model], cohort: Cohort, embedded: Sequence[Embeddings]) -> SideBySide:
    rows = shared_rows(models, cohort)
    sample, first = _sample(cohort, rows), None
    entries: list[Entry] = []
    risks = {
        place: (model.name, each.risk[np.searchsorted(each.rows, rows)])
        for place, (model, each) in enumerate(zip(models, embedded, strict=True))
        if model.card.has_risk and sample.enough
    }
    found = tuple(compare_pairs(list(risks.values()), sample, strata(cohort, rows)))
    against_first = iter(found)
    for place, model in enumerate(models):
        entry = Entry(model=model.name, hours=model.horizon(cohort), cautions=tuple(model.cautions(cohort)))
        if place in risks:
            areas, gain = sample.areas(risks[place][1]), None
            if first:
                lead = next(against_first).overall.lead
                behind = Interval(value=-lead.value, low=-lead.high, high=-lead.low)
                gain = Gain(auroc=behind, auprc=Interval.of(areas[1] - first[1]))
            scores = {"auroc": Interval.of(areas[0]), "auprc": Interval.of(areas[1])}
            entry = entry.model_copy(update=scores | {"gain": gain})
            first = first if entries else areas
        entries.append(entry)
    return SideBySide(
        patients=len(rows),
        positives=int(np.nansum(sample.outcome)),
        entries=entries,
        pairs=found,
        verdict=(
            *map(in_words, found),
            *_unequal([entries[place] for place in risks]),
            *_not_compared(models, cohort, sample),
        ),
    )


def _unequal(compared: Sequence[Entry]) -> list[str]:
    """What else than the models can make one look better."""
    said = [
        f"'{entry.model}': {line}"
        for entry in compared
        for line in entry.cautions
        if not all(line in other.cautions for other in compared)
    ]
    if len({entry.hours for entry in compared}) > 1:
        read = [
            f"'{each.model}' reads " + (f"{each.hours:g} hours" if each.hours else "the whole record")
            for each in compared
        ]
        said.insert(0, f"{listed(read)}, so a lead may come from seeing more of each stay.")
    return said


def _not_compared(models: Sequence[Model], cohort: Cohort, sample: Sample) -> list[str]:
    if cohort.manifest.outcome_rate is None:
        return ["No outcome is known here, so no risks are compared."]
    if not sample.enough:
        return [f"These stays are too few to compare the risks on: {TOO_FEW}."]
    return [f"'{model.name}' gives no risk to compare." for model in models if not model.card.has_risk]


def _sample(cohort: Cohort, rows: np.ndarray) -> Sample:
    return Sample(cohort.outcomes[rows], cohort.persons[rows])


def performance(
    sample: Sample, risk: np.ndarray, areas: Sequence[np.ndarray], *, probability: bool = True
) -> Performance:
    roc, precision_recall = sample.curves(risk)
    ratio, brier = map(Interval.of, sample.errors(risk)) if probability else (None, None)
    return Performance(
        observed_expected=ratio,
        brier=brier,
        auroc=Interval.of(areas[0]),
        auprc=Interval.of(areas[1]),
        roc=roc,
        precision_recall=precision_recall,
        calibration=sample.calibration(risk) if probability else None,
    )


def gain_of(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> Gain:
    return Gain(auroc=Interval.of(ours[0] - theirs[0]), auprc=Interval.of(ours[1] - theirs[1]))


def _stratum(fact: str, level: str, sample: Sample, risk: np.ndarray) -> Stratum:
    auroc, auprc = map(Interval.of, sample.areas(risk)) if sample.enough else (None, None)
    return Stratum(
        fact=fact,
        level=level,
        patients=len(risk),
        positives=int(sample.outcome.sum()),
        mean_risk=float(risk.mean()),
        auroc=auroc,
        auprc=auprc,
    )


def _those(options: Mapping[str, object]) -> str:
    return " and ".join(name for name, present in options.items() if present)
