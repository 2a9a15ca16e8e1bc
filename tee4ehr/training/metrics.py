"""Scores of predictions. Each is None where it is undefined."""

import numpy as np
from sklearn import metrics


def auroc(truth: np.ndarray, score: np.ndarray) -> float | None:
    return float(metrics.roc_auc_score(truth, score)) if _both_classes(truth) else None


def auprc(truth: np.ndarray, score: np.ndarray) -> float | None:
    return float(metrics.average_precision_score(truth, score)) if _both_classes(truth) else None


def f1(truth: np.ndarray, risk: np.ndarray, threshold: float) -> float | None:
    return float(metrics.f1_score(truth, risk >= threshold)) if _both_classes(truth) else None


def best_f1_threshold(truth: np.ndarray, risk: np.ndarray) -> float:
    if not _both_classes(truth):
        return 0.5
    precision, recall, thresholds = metrics.precision_recall_curve(truth, risk)
    return float(thresholds[np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])])


def mean_auroc(marks: np.ndarray, scores: np.ndarray) -> float | None:
    """The unweighted mean over the marks that both fire and don't."""
    each = [auroc(truth, score) for truth, score in zip(marks.T, scores.T, strict=True)]
    defined = [value for value in each if value is not None]
    return float(np.mean(defined)) if defined else None


def _both_classes(truth: np.ndarray) -> bool:
    return 0 < int(np.count_nonzero(truth)) < len(truth)
