"""Step 1 in words."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from drift.options import Options
from drift.result import Detection, Period, Signal


class Metric(NamedTuple):
    title: str
    method: str
    unit: str
    meaning: str


METRICS = {
    "jensen_shannon": Metric(
        "Mix of values",
        "Jensen–Shannon divergence",
        "bits",
        "How differently each column's values are distributed, averaged over the columns.",
    ),
    "centroid": Metric(
        "The average patient", "Centroid cosine distance", "1 − cosine", "How far the average row has moved."
    ),
    "pca": Metric(
        "Unfamiliar patients",
        "PCA reconstruction error",
        "squared error",
        "How badly the reference's usual patterns, taken as straight lines, describe the period's rows.",
    ),
    "autoencoder": Metric(
        "Unfamiliar patients, neural",
        "Autoencoder reconstruction error",
        "squared error",
        "The same, with a small neural network that can learn curved patterns.",
    ),
    "classifier": Metric(
        "Telling the periods apart",
        "Classifier on unseen rows",
        "AUROC",
        "How well a model can tell which of the two periods a row is from: 0.5 is a coin toss, 1 is always.",
    ),
}
NAMED_FEATURES, NAMED_STRETCHES = 3, 4


def describe(detection: Detection, periods: Sequence[Period], options: Options) -> tuple[str, ...]:
    """Whether any period stands out and, only if so, in which features."""
    compared = [place for place, reference in enumerate(detection.references) if reference is not None]
    if not compared:
        return ("Nothing could be compared: that takes a feature, and two periods of 30 rows or more.",)
    against = reference_name(detection, options)
    beyond = "by more than chance" if options.rule == "shuffle" else "by the 2 SD rule"
    above = drifted(detection)
    if not any(above):
        return (f"No period differs from {against} {beyond}, on any of the five metrics.",)

    differ = "differs" if sum(above) == 1 else "differ"
    lines = [
        f"{sum(above)} of {len(compared)} periods {differ} from {against} {beyond}: "
        f"{_stretches([period.label for period in periods], above)}."
    ]
    if moved := moved_features(detection):
        named = [
            f"{options.title(name)} (first in {periods[detection.by_feature[name].above.index(True)].label})"
            for name in moved[:NAMED_FEATURES]
        ]
        lines.append(
            f"The largest {'differences are' if len(named) > 1 else 'difference is'} in {_joined(named)}."
        )
    return tuple(lines)


def reference_name(detection: Detection, options: Options) -> str:
    if options.reference.strip().lower() == "previous":
        return "the period before"
    return next(filter(None, detection.references), "the reference")


def drifted(detection: Detection) -> list[bool]:
    """The periods in which any metric is above its band."""
    return [
        any(flags) for flags in zip(*(signal.above for signal in detection.metrics.values()), strict=True)
    ]


def moved_features(detection: Detection) -> list[str]:
    """The features that rise above their band, furthest first."""
    moved = [name for name, signal in detection.by_feature.items() if any(signal.above)]
    return sorted(moved, key=lambda name: -max(excess(detection.by_feature[name])))


def excess(signal: Signal) -> list[float]:
    """How far each value is above its band, or 0."""
    return [
        max((value or 0) - (edge or 0), 0) for value, edge in zip(signal.values, signal.band, strict=True)
    ]


def _stretches(labels: Sequence[str], marked: Sequence[bool]) -> str:
    runs = [list(places) for flag, places in groupby(range(len(labels)), marked.__getitem__) if flag]
    names = [labels[run[0]] if len(run) == 1 else f"{labels[run[0]]} to {labels[run[-1]]}" for run in runs]
    if rest := sum(map(len, runs[NAMED_STRETCHES:])):
        names[NAMED_STRETCHES:] = [f"{rest} more"]
    return _joined(names)


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
